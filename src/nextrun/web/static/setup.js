// A new campaign, from the form alone or from a sheet of earlier runs.

import { attempt, carry, onSubmit, storeKey } from "./common.js";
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
  survey.hidden = record.hidden = !fromSheet();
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
    markOddCells(failure);
    throw failure;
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
