// The first page: get a batch, and record what came of it.

import {
  SETTLEMENTS, attempt, changed, filled, get, loadPart, named, onSheet, onSubmit, send, sendSheet, showCarried, showReceipt, tell, values,
} from "./common.js";
import { restoreDrafts, rowsOf, watchGrid } from "./grid.js";

const { batch, pending, sheet, earlier } = document.forms;
const meter = batch.querySelector(".planning");

async function showPending() {
  const typingIn = document.activeElement.ariaLabel; // a batch may arrive while results are being typed
  await loadPart(pending.querySelector("[data-part]"));
  restoreDrafts(pending);
  if (typingIn) pending.querySelector(`[aria-label="${CSS.escape(typingIn)}"]`)?.focus();
}

async function recorded(form, receipt) {
  await showPending();
  tell(batch, "", []);
  showReceipt(form, receipt);
}

function showPlanning({ active, done, total }) {
  meter.hidden = !active;
  Object.assign(meter.querySelector("progress"), { max: total, value: done });
  meter.querySelector("label span").textContent = `Planning: ${done} of ${total}`;
}

const pause = () => new Promise((wake) => setTimeout(wake, 400));

// Shows progress for as long as the condition holds, and gives the last state.
async function followPlanning(goesOn) {
  let planning;
  do {
    await pause();
    planning = await get("/api/planning").catch(() => ({ active: false, done: 0, total: 1, notes: [] }));
    showPlanning(planning);
  } while (goesOn(planning));
  meter.hidden = true;
  return planning;
}

async function suggest() {
  const n = batch.elements.n.valueAsNumber;
  followPlanning(() => batch.ariaBusy);
  const { rows: runs, notes } = await send("/api/suggest", { n, fixed: values(named(batch, "fix."), filled) });
  meter.hidden = true;
  await showPending();
  const [first, last] = [runs.at(0)?.run, runs.at(-1)?.run];
  const added = first === last ? `Run ${first} is in the table below.` : `Runs ${first} to ${last} are in the table below.`;
  tell(batch, notes.length ? "warning" : "success", runs.length ? [added, ...notes] : notes);
}

async function resumePlanning() {
  const { notes } = await followPlanning(({ active }) => active);
  await showPending();
  tell(batch, "warning", notes);
}

function saveResults(options) {
  const edited = rowsOf(pending).filter((row) => [...named(row).values()].some(changed));
  if (!edited.length) return tell(pending, "warning", ["Type a result or choose a status first."]);
  const rows = edited.map((row) => ({ run: Number(row.dataset.run), ...values(named(row), changed) }));
  return attempt(pending, async () => recorded(pending, await send("/api/record", { rows, ...options })), {
    locate: ({ row, field }) => edited[row - 1] && named(edited[row - 1]).get(field),
    settle: (offered) => offered.includes("correct") && { "They are right: save them": () => saveResults({ correct: true }) },
  });
}

let chosen;

// A sheet is first tried without writing, so that the wrong file does no harm.
function recordSheet(options = { dry_run: true }) {
  const query = [["sheet", sheet.elements.pattern.value], ...Object.entries(options)];
  const action = async () => {
    const receipt = await sendSheet("/api/record/sheet", chosen, query);
    if (!options.dry_run) return recorded(sheet, receipt);
    const plain = receipt.changed ? { "Record the sheet": () => recordSheet({}) } : {};
    const offered = Object.keys(SETTLEMENTS).filter((option) => receipt.messages.join().includes(`--${option}`));
    return tell(sheet, "preview", receipt.messages, { ...plain, ...settleSheet(offered) });
  };
  return attempt(sheet, action, { settle: settleSheet });
}

function settleSheet(options) {
  return Object.fromEntries(options.map((option) => [SETTLEMENTS[option], () => recordSheet({ [option]: true })]));
}

async function addRun() {
  const receipt = await send("/api/record", { rows: [values(named(earlier), filled)] });
  if (receipt.changed) HTMLFormElement.prototype.reset.call(earlier); // a field may be named “reset”
  await recorded(earlier, receipt);
}

onSubmit(batch, () => attempt(batch, suggest, { locate: ({ field }) => named(batch, "fix.").get(field) }));
meter.querySelector("button").onclick = () => send("/api/planning", undefined, "DELETE");
onSubmit(pending, () => saveResults());
watchGrid(pending);
pending.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-cancel-rest]")) return;
  for (const row of rowsOf(pending).filter((each) => ![...named(each).values()].some(changed))) {
    const status = named(row).get("status");
    status.value = "cancelled";
    status.dispatchEvent(new Event("input", { bubbles: true }));
  }
});
onSheet(sheet.querySelector("[type=file]"), (file) => {
  chosen = file;
  sheet.elements.pasted.value = "";
  recordSheet();
});
for (const form of [pending, sheet]) {
  // A button that was offered for the old values must not act on the new ones.
  form.addEventListener("input", () => form.querySelector(".messages button") && tell(form, "", []));
}
onSubmit(sheet, () => {
  if (sheet.ariaBusy) return;
  if (filled(sheet.elements.pasted)) chosen = new File([sheet.elements.pasted.value], "pasted.tsv");
  if (chosen) recordSheet();
  else tell(sheet, "warning", ["Choose a sheet or paste a table first."]);
});
onSubmit(earlier, () => attempt(earlier, addRun, { locate: ({ field }) => named(earlier).get(field) }));

showCarried(batch);
showPending();
if (!meter.hidden) attempt(batch, resumePlanning);
