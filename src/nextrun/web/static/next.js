// The first page: get a batch, and record what came of it.

import { watchBatch } from "./batch.js";
import {
  SETTLEMENTS, attempt, changed, filled, get, loadPart, named, onSheet, onSubmit, recordOf, send, sendSheet, showAsRead, showCarried,
  showReceipt, tell, values, withdrawOnInput,
} from "./common.js";
import { facts, forget, giveWay, remember, savable } from "./edits.js";
import { controlOf, fitGrid, rowsOf, showEdits, watchGrid } from "./grid.js";
import { pasteCurve } from "./paste.js";

const { batch, pending, sheet, earlier } = document.forms;

async function showPending() {
  const typingIn = document.activeElement.ariaLabel; // a batch may arrive while results are being typed
  await loadPart(pending.querySelector("[data-part]"));
  showEdits(pending);
  fitGrid(pending);
  if (typingIn) pending.querySelector(`[aria-label="${CSS.escape(typingIn)}"]`)?.focus();
}

async function recorded(form, receipt) {
  await showPending();
  tell(batch, "", []);
  showReceipt(form, receipt);
  // The button that was pressed has gone with the old table or message.
  if (document.activeElement === document.body) Object.assign(form.querySelector(".messages"), { tabIndex: -1 }).focus();
}

function saveResults(confirm) {
  const sent = savable(pending);
  if (!sent.length) return tell(pending, "warning", ["Type a result or choose a status first."]);
  const action = async () => {
    const receipt = await send("api/record", { ...recordOf(sent), units: JSON.parse(facts(pending).units), confirm });
    forget(pending, sent);
    await recorded(pending, receipt);
  };
  const keepStored = ({ faults }) =>
    attempt(pending, async () => {
      const [first, last] = [sent.at(0).seen.run, sent.at(-1).seen.run];
      const { rows } = await get(`api/runs?offset=${first - 1}&limit=${last - first + 1}`);
      for (const { row, field } of faults) giveWay(pending, rows[sent[row - 1].seen.run - first], field);
      await showPending();
      tell(pending, "warning", savable(pending).length ? ["The rest of what you typed is not saved yet."] : []);
    });
  return attempt(pending, action, {
    locate: ({ row, field }) => sent[row - 1] && controlOf(pending, sent[row - 1].seen.run, field),
    name: ({ row }) => sent[row - 1] && `Run ${sent[row - 1].seen.run}`,
    settle: (failure) =>
      failure.confirm && { "Keep the stored values": () => keepStored(failure), "Mine are right: save them": () => saveResults(failure.confirm) },
  });
}

let chosen;

// A sheet is first tried without writing, so that the wrong file does no harm.
function recordSheet(options = { dry_run: true }) {
  const query = [["sheet", sheet.elements.pattern.value], ...Object.entries(options)];
  const answered = { new: options.new, skip_unknown: options.skip_unknown };
  const settle = ({ options: offered, confirm, faults = [] }) => {
    const proposed = faults.flatMap(({ remedies }) => remedies).filter(({ key }) => key.startsWith("sheet."));
    if (proposed.length) return { "Change the plan, and read it so": () => adoptKeys(proposed) };
    const again = (option) => ({ ...answered, [option]: true, dry_run: true });
    const answers = { correct: { ...answered, confirm }, new: again("new"), skip_unknown: again("skip_unknown") };
    return Object.fromEntries(offered.map((option) => [SETTLEMENTS[option], () => recordSheet(answers[option])]));
  };
  const action = async () => {
    const receipt = await sendSheet("api/record/sheet", chosen, query);
    if (!options.dry_run) return recorded(sheet, receipt);
    const plain = receipt.changed ? { "Record the sheet": () => recordSheet(answered) } : {};
    tell(sheet, "preview", receipt.messages, { ...plain, ...settle(receipt) });
    return showAsRead(sheet, receipt.rows);
  };
  return attempt(sheet, action, { settle });
}

// Puts the proposed headers of samples and analytes into the plan, and tries the sheet again.
async function adoptKeys(remedies) {
  const fields = Object.fromEntries(remedies.map(({ key, about }) => [key.replace("sheet.", "").replace(".", "_"), about]));
  let saved = false;
  await attempt(sheet, async () => {
    const { text, form } = await get("api/plan");
    await send("api/plan", { text, form: { ...form, ...(fields.long_value && { long_name: "", long_unit: "", long_at: "" }), ...fields } }, "PUT");
    await showPending();
    saved = true;
  });
  if (saved) await recordSheet();
}

async function addRun() {
  const units = JSON.parse(earlier.getAttribute("data-units"));
  const receipt = await send("api/record", { rows: [values(named(earlier), filled)], units });
  if (receipt.changed) HTMLFormElement.prototype.reset.call(earlier); // a field may be named “reset”
  await recorded(earlier, receipt);
}

onSubmit(pending, () => saveResults());
watchGrid(pending);
pending.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-cancel-rest]")) return;
  const empty = rowsOf(pending).filter((row) => ![...named(row).values()].some(changed));
  remember(pending, empty.map((row) => Object.assign(named(row).get("status"), { value: "cancelled" })));
  tell(pending, "", []);
});
onSheet(sheet.querySelector("[type=file]"), (file) => {
  chosen = file;
  sheet.elements.pasted.value = "";
  recordSheet();
});
[pending, sheet].forEach(withdrawOnInput);
onSubmit(sheet, () => {
  if (sheet.ariaBusy) return;
  if (filled(sheet.elements.pasted)) chosen = new File([sheet.elements.pasted.value], "pasted.tsv");
  if (chosen) recordSheet();
  else tell(sheet, "warning", ["Choose a sheet or paste a table first."]);
});
earlier.addEventListener("paste", pasteCurve);
onSubmit(earlier, () => attempt(earlier, addRun, { locate: ({ field }) => named(earlier).get(field) }));

showCarried(batch);
// A repeat has its settings filled in, so its first result is next.
showPending().then(() => new URLSearchParams(location.search).has("repeat") && earlier.querySelector(".fields + .fields [name]").focus());
watchBatch(batch, showPending);
