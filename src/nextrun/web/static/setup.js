// A new campaign, from the form or from a sheet of earlier data.

import { attempt, carry, element, filled, named, onSheet, onSubmit, send, sendSheet, tell, values, warnOnLeaving } from "./common.js";

const { describe, survey, review } = document.forms;
let created = false;

const allRows = (section) => [...describe.querySelectorAll(`[data-section=${section}] .entry`)];
const inUse = (row) => [...row.querySelectorAll("input[type=text], textarea")].some(filled);
const usedRows = (section) => allRows(section).filter((row, i, rows) => inUse(row) || (i === 0 && !rows.some(inUse)));

// A field with data-when="kind:range" is shown only while its row's `kind` is `range`.
function showRelevant(row) {
  for (const field of row.querySelectorAll("[data-when]")) {
    const [name, choices] = field.dataset.when.split(":");
    field.hidden = !choices.split(",").includes(named(row).get(name).value);
  }
}

function addRow(section) {
  const row = section.querySelector("template").content.firstElementChild.cloneNode(true);
  const add = section.querySelector(".add");
  row.addEventListener("change", () => showRelevant(row));
  row.querySelector(".remove").onclick = () => {
    row.remove();
    add.focus();
  };
  showRelevant(row);
  add.before(row);
  return row;
}

const FIELD_OF_KEY = { range: "low", values: "levels", per_batch: "role", context: "role" };

// The form's own faults give a row's number. The loader's give a key such as parameters.time.range.
function locate({ field, row }) {
  const [section] = (field ?? "").split(/[.[]/);
  if (section === "rules") return describe.elements.rules;
  if (!["parameters", "outcomes"].includes(section)) return null;
  const key = field.split(".").at(-1);
  const isNamed = (each) => `${field}.`.startsWith(`${section}.${named(each).get("name").value.trim()}.`);
  const found = row ? usedRows(section)[row - 1] : usedRows(section).find(isNamed);
  return found && (named(found).get(FIELD_OF_KEY[key] ?? key) ?? named(found).get("name"));
}

function begin() {
  created = true;
  location.assign("./");
}

async function createFromForm() {
  const read = (section) => usedRows(section).map((row) => values(named(row), (control) => !control.closest("[hidden]")));
  await send("api/setup/form", { parameters: read("parameters"), outcomes: read("outcomes"), rules: describe.elements.rules.value });
  begin();
}

let chosen;
const reading = () => [["sheet", survey.elements.pattern.value], ["decimal", survey.elements.decimal.value]];
const columns = survey.querySelector(".columns");

async function listColumns() {
  columns.hidden = review.hidden = true;
  if (!chosen) return tell(survey, "warning", ["Choose a sheet first."]);
  const fields = (await sendSheet("api/setup/roles", chosen, reading())).map(({ header, role, reason }) => {
    const select = survey.querySelector("template").content.firstElementChild.cloneNode(true);
    const why = element("small", { className: "note" }, reason && `It ${reason}.`);
    select.dataset.header = header;
    select.value = role;
    select.onchange = () => (why.hidden = select.value !== role);
    return element("div", { className: "field" }, element("label", {}, element("span", {}, header), select), why);
  });
  columns.querySelector(".fields").replaceChildren(...fields);
  columns.hidden = false;
  return undefined;
}

async function draftFile() {
  const roles = [...columns.querySelectorAll("select")].map((each) => [each.value, each.dataset.header]);
  const { text, notes } = await sendSheet("api/setup/draft", chosen, [...reading(), ...roles]);
  review.elements.text.value = text;
  review.hidden = false;
  tell(survey, "preview", notes);
  survey.querySelector(".messages").scrollIntoView();
  review.elements.text.focus({ preventScroll: true });
}

const inBase64 = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result?.split(",").at(-1));
    reader.readAsDataURL(file);
  });

// If the rows are refused, nothing is made. The draft stays open here, since a line in it is often the cure.
async function createFromDraft() {
  const text = review.elements.text.value;
  if (review.elements.record.checked) {
    const data = await inBase64(chosen);
    if (!data) return tell(review, "error", ["The sheet could not be read. If it has changed, choose it again."]);
    carry(await send("api/setup/create", { text, name: chosen.name, data }));
  } else await send("api/file", { text }, "PUT");
  return begin();
}

for (const section of describe.querySelectorAll("[data-section]")) {
  section.querySelector(".add").onclick = () => addRow(section).querySelector("input").focus();
  for (let i = 0; i < Number(section.dataset.rows); i++) addRow(section);
}
onSubmit(describe, () => attempt(describe, createFromForm, { locate }));
onSheet(survey.querySelector("[type=file]"), (file) => {
  chosen = file;
  document.querySelector("#from-sheet").checked = true;
  attempt(survey, listColumns);
});
onSubmit(survey, ({ submitter }) => attempt(survey, submitter.value === "draft" ? draftFile : listColumns));
// A draft from other roles than those on show must not be created.
columns.addEventListener("change", () => (review.hidden = true));
onSubmit(review, () => attempt(review, createFromDraft));
warnOnLeaving(() => !created && (!review.hidden || allRows("parameters").some(inUse)));
