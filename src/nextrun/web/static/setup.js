// A new campaign, from the form alone or from a sheet of earlier runs.

import { attempt, carry, onSubmit, storeKey, tell } from "./common.js";
import { read } from "./form-tree.js";
import { forget, form, offerToDiscard, open, save, untype } from "./plan-form.js";
import { chooseKind, forgetSheet, markOddCells, readSheet, settled, sheet, survey, watch } from "./survey.js";

const starts = document.querySelector(".starts");
const record = form.querySelector(".record");
const blank = JSON.parse(starts.dataset.plan);
const [FORM, DRAFT, START] = [`form${location.search}`, "draft", storeKey("start")];
const fromSheet = () => starts.querySelector(":checked").value === "sheet";
const UNNAMED = [{ key: "first" }, { key: "second" }];
const HOLDS_NUMBERS = { range: true, numbers: true, number: true, categories: false, grade: false, pass: false };

// What was said above of odd cells and rows. The form's own lists start empty, and add to it.
let answered;

if (!blank.text) Object.assign(blank.form, { parameters: UNNAMED, outcomes: [{ key: "result" }] });

function start(way) {
  starts.querySelector(`[value=${way}]`).checked = true;
  sessionStorage.setItem(START, way);
  survey.hidden = record.hidden = form.querySelector(".drafted").hidden = !fromSheet();
  form.hidden = true;
  if (fromSheet()) return readSheet();
  open(FORM, blank);
  return offerToDiscard(FORM, () => start(way));
}

function showDraft(plan, canRecord) {
  if (!fromSheet()) return;
  answered = plan?.form;
  form.hidden = form.hidden || !plan;
  if (!plan) return;
  record.hidden = !canRecord;
  const parameters = plan.form.parameters.length ? plan.form.parameters : UNNAMED;
  open(DRAFT, { ...plan, form: { ...plan.form, parameters, cells: [], rows: [] } });
}

function draftedAs(name) {
  const { parameters, outcomes } = read(form);
  const key = [...parameters, ...outcomes].find((row) => row.name.trim() === name)?.key;
  return [...answered.parameters, ...answered.outcomes].some((row) => row.key === key) ? key : name;
}

function withAnswers() {
  const fields = read(form);
  const cells = fields.cells.map((each) => ({ ...each, column: draftedAs(each.column.trim()) }));
  const others = answered.cells.filter(({ column, cell }) => !cells.some((each) => each.column === column && each.cell.trim() === cell));
  return { ...fields, cells: [...cells, ...others], rows: [...answered.rows, ...fields.rows] };
}

async function create() {
  if (fromSheet() && !(await settled())) return;
  const ofSheet = fromSheet() && { form: withAnswers(), sheet: record.control.checked && !record.hidden ? sheet() : null };
  const saved = await save({ is_draft: true, ...ofSheet }).catch((failure) => {
    if (!fromSheet() || !markOddCells(failure, draftedAs)) throw failure;
    tell(form, "error", ["Nothing was made yet. Say what the marked cells of the sheet stand for."]);
  });
  if (!saved) return;
  if (saved.answer) carry(saved.answer);
  form.hidden = true;
  [FORM, DRAFT].forEach(forget);
  forgetSheet();
  location.replace("./");
}

watch({ onChosen: () => start("sheet"), onDraft: showDraft, onRole: (name) => untype(name, "goal") });
starts.addEventListener("change", ({ target }) => start(target.value));
form.addEventListener("change", ({ target }) => {
  const row = target.closest(".column");
  if (fromSheet() && row && target.name === "kind") chooseKind(read(row).key, HOLDS_NUMBERS[target.value]);
});
onSubmit(form, () => attempt(form, create));
start((!starts.hidden && sessionStorage.getItem(START)) || "form");
