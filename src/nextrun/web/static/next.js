// The first page: get a batch, and record what came of it.

import { watchBatch } from "./batch.js";
import {
  SETTLEMENTS, attempt, changed, filled, loadPart, named, onSheet, onSubmit, recordOf, send, sendSheet, showAsRead, showCarried,
  showReceipt, tell, values, withdrawOnInput,
} from "./common.js";
import { controlOf, edits, facts, fitGrid, forget, rowsOf, showEdits, watchGrid } from "./grid.js";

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
  const sent = edits(pending);
  if (!sent.length) return tell(pending, "warning", ["Type a result or choose a status first."]);
  const action = async () => {
    const receipt = await send("api/record", { ...recordOf(sent), units: JSON.parse(facts(pending).units), confirm });
    forget(pending, sent);
    await recorded(pending, receipt);
  };
  const keepStored = async ({ faults }) => {
    forget(pending, faults.map(({ row, field }) => (field === "status" ? sent[row - 1] : only(sent[row - 1], field))));
    await showPending();
    tell(pending, "warning", edits(pending).length ? ["The rest of what you typed is not saved yet."] : []);
  };
  return attempt(pending, action, {
    locate: ({ row, field }) => sent[row - 1] && controlOf(pending, sent[row - 1].seen.run, field),
    name: ({ row }) => sent[row - 1] && `Run ${sent[row - 1].seen.run}`,
    settle: (failure) =>
      failure.confirm && { "Keep the stored values": () => keepStored(failure), "Mine are right: save them": () => saveResults(failure.confirm) },
  });
}

const only = ({ seen, typed }, name) => ({ seen, typed: { [name]: typed[name] } });

let chosen;

// A sheet is first tried without writing, so that the wrong file does no harm.
function recordSheet(options = { dry_run: true }) {
  const query = [["sheet", sheet.elements.pattern.value], ...Object.entries(options)];
  const settle = ({ options: offered, confirm }) => {
    const answers = { correct: { new: options.new, confirm }, new: { new: true, dry_run: true } };
    return Object.fromEntries(offered.map((option) => [SETTLEMENTS[option], () => recordSheet(answers[option])]));
  };
  const action = async () => {
    const receipt = await sendSheet("api/record/sheet", chosen, query);
    if (!options.dry_run) return recorded(sheet, receipt);
    const plain = receipt.changed ? { "Record the sheet": () => recordSheet({ new: options.new }) } : {};
    tell(sheet, "preview", receipt.messages, { ...plain, ...settle(receipt) });
    return showAsRead(sheet, receipt.rows);
  };
  return attempt(sheet, action, { settle });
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
[pending, sheet].forEach(withdrawOnInput);
onSubmit(sheet, () => {
  if (sheet.ariaBusy) return;
  if (filled(sheet.elements.pasted)) chosen = new File([sheet.elements.pasted.value], "pasted.tsv");
  if (chosen) recordSheet();
  else tell(sheet, "warning", ["Choose a sheet or paste a table first."]);
});
onSubmit(earlier, () => attempt(earlier, addRun, { locate: ({ field }) => named(earlier).get(field) }));

showCarried(batch);
// A repeat has its settings filled in, so its first result is next.
showPending().then(() => new URLSearchParams(location.search).has("repeat") && earlier.querySelector(".fields + .fields [name]").focus());
watchBatch(batch, showPending);
