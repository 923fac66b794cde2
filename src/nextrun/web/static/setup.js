// A new campaign, from the form alone or from a sheet of earlier runs.

import { attempt, carry, onSubmit, storeKey, tell } from "./common.js";
import { forget, form, offerToDiscard, open, save, untype } from "./plan-form.js";
import { forgetSheet, markOddCells, readSheet, settled, sheet, survey, watch } from "./survey.js";

const starts = document.querySelector(".starts");
const record = form.querySelector(".record");
const blank = JSON.parse(starts.dataset.plan);
const [FORM, DRAFT, START] = [`form${location.search}`, "draft", storeKey("start")];
const fromSheet = () => starts.querySelector(":checked").value === "sheet";

if (!blank.text) Object.assign(blank.form, { parameters: [{ key: "first" }, { key: "second" }], outcomes: [{ key: "result" }] });

function start(way) {
  starts.querySelector(`[value=${way}]`).checked = true;
  sessionStorage.setItem(START, way);
  survey.hidden = record.hidden = form.querySelector(".drafted").hidden = !fromSheet();
  for (const name of ["cells", "rows"]) form.querySelector(`[data-list=${name}]`).hidden = fromSheet(); // asked above
  form.hidden = true;
  if (fromSheet()) return readSheet();
  open(FORM, blank);
  return offerToDiscard(FORM, () => start(way));
}

function showDraft(plan) {
  if (!fromSheet()) return;
  if (plan) open(DRAFT, plan);
  else form.hidden = true;
}

async function create() {
  if (fromSheet() && !(await settled())) return;
  const saved = await save({ is_draft: true, sheet: fromSheet() && record.control.checked ? sheet() : null }).catch((failure) => {
    if (!fromSheet() || !markOddCells(failure)) throw failure;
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
onSubmit(form, () => attempt(form, create));
start((!starts.hidden && sessionStorage.getItem(START)) || "form");
