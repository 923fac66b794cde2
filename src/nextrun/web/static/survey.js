// A sheet of earlier runs: its first rows, a role for each column and a meaning for each odd cell.
// Every choice drafts the plan anew, and is kept until the campaign is made or the tab is closed.

import { element, onSheet, onSubmit, send, storeKey, tell } from "./common.js";

export const survey = document.forms.survey;

const { pattern, decimal, wide } = survey.elements;
const [table, odd] = [".table", ".odd"].map((name) => survey.querySelector(name));
const [CHOICES, SHEET] = [storeKey("choices"), storeKey("sheet")];

const choices = { sheet: "", decimal: "", wide: false, roles: {}, numeric: {}, cells: [], rows: {}, ...JSON.parse(sessionStorage.getItem(CHOICES)) };
let chosen = JSON.parse(sessionStorage.getItem(SHEET));
let listeners, latest;

export const sheet = () => chosen;

export function forgetSheet() {
  for (const key of [CHOICES, SHEET]) sessionStorage.removeItem(key);
}

// Whether the plan on show is drafted from the choices on show.
export async function settled() {
  let awaited;
  while (awaited !== latest) await (awaited = latest);
  const isSound = await latest;
  if (!isSound) survey.querySelector("[aria-invalid], [type=file]").focus();
  return isSound;
}

export function readSheet() {
  sessionStorage.setItem(CHOICES, JSON.stringify(choices));
  if (!chosen) return;
  survey.querySelector(".drop output").textContent = chosen.name;
  const asked = send("api/setup/sheet", { ...chosen, choices });
  const own = asked.then(
    (answer) => own === latest && show(answer),
    (failure) => own === latest && showRefusal(failure),
  );
  latest = own;
}

// Whether the parameter or outcome of that name holds numbers. It decides which cells are odd.
export function chooseKind(name, isNumeric) {
  const columns = [...table.querySelectorAll("th select")].filter(({ dataset }) => dataset.name === name);
  for (const { dataset } of columns) choices.numeric[dataset.header] = isNumeric;
  if (columns.length) readSheet();
}

function showRefusal({ message, faults = [] }) {
  table.hidden = odd.hidden = true;
  showObstacle({ message, remedies: faults.flatMap(({ remedies }) => remedies) });
  listeners.onDraft(null);
  return false;
}

function showObstacle({ message, remedies }) {
  tell(survey, "error", [message]);
  if (remedies.length || pattern.value) pattern.closest("details").open = true;
}

function show({ reading, plan }) {
  showTable(reading);
  showOddities(reading);
  if (reading.obstacle) showObstacle(reading.obstacle);
  else tell(survey, "preview", reading.notes);
  listeners.onDraft(plan, reading.can_record);
  return Boolean(plan) && !reading.odd_cells.some(({ fault }) => fault);
}

// Controls are kept from one draft to the next, since the user may be in one by then.
function arrange(place, wanted, make) {
  const present = new Map([...place.children].map((child) => [child.dataset.id, child]));
  const children = wanted.map(([id, value]) => {
    const child = present.get(id) ?? make(value);
    child.dataset.id = id;
    return child;
  });
  for (const child of present.values()) if (!children.includes(child)) child.remove();
  children.forEach((child, i) => place.children[i] === child || place.insertBefore(child, place.children[i] ?? null));
  return children;
}

function heading({ header }) {
  const select = table.querySelector("template").content.firstElementChild.cloneNode(true);
  select.ariaLabel = `Role of ${header}`;
  select.dataset.header = header;
  select.onchange = () => {
    delete choices.numeric[header];
    delete choices.roles[header]; // the latest choice comes last, since replicates follow it
    choices.roles[header] = select.value;
    listeners.onRole(select.dataset.name);
  };
  return element("th", { scope: "col" }, element("div", {}, header), select, element("small"));
}

function showTable({ columns, names, first_rows: rows, row_count: count }) {
  const grid = table.querySelector("table");
  const head = grid.createTHead().rows[0] ?? grid.tHead.insertRow();
  const cells = arrange(head, columns.map((column, j) => [`${j} ${column.header}`, column]), heading);
  columns.forEach(({ role, reason }, j) => {
    Object.assign(cells[j].querySelector("select"), { value: role }).dataset.name = names[j];
    cells[j].querySelector("small").textContent = reason && `It ${reason}.`;
  });
  const line = (row) => element("tr", {}, ...row.map((cell, j) => element("td", { className: columns[j].role }, cell)));
  (grid.tBodies[0] ?? grid.createTBody()).replaceChildren(...rows.map(line));
  table.querySelector("output").textContent = `There are ${columns.length} columns${count > rows.length ? `, and these are the first ${rows.length} of ${count} rows` : ""}.`;
  table.hidden = false;
}

const field = (label, control) => element("div", { className: "field" }, element("label", {}, element("span", {}, label), control));

function cellField({ column, cell, count, is_result: isResult }) {
  const isOwn = (each) => each.column === column && each.cell === cell;
  const input = element("input", { type: "text", value: choices.cells.find(isOwn)?.meaning ?? "" });
  if (isResult) Object.assign(input, { placeholder: "e.g. <0.1, not measured, failed" }).setAttribute("list", "meanings");
  input.onchange = () => (choices.cells = [...choices.cells.filter((each) => !isOwn(each)), { column, cell, meaning: input.value }]);
  return field(`${cell ? `“${cell}”` : "An empty cell"} under ${column}, in ${count} ${count === 1 ? "row" : "rows"}`, input);
}

function rowField(label) {
  const kinds = { "": "Choose…", run: "A run", skip: "No run: leave it out" };
  const select = element("select", {}, ...Object.entries(kinds).map(([value, text]) => element("option", { value }, text)));
  select.value = choices.rows[label] ?? "";
  select.onchange = () => (choices.rows[label] = select.value || undefined);
  return field(`The row “${label}”`, select);
}

function showOddities({ odd_cells: cells, odd_rows: rows }) {
  const wanted = [...cells.map((cell) => [JSON.stringify([cell.column, cell.cell]), cell]), ...rows.map((label) => [`row ${label}`, label])];
  const fields = arrange(odd.querySelector(".fields"), wanted, (each) => (typeof each === "string" ? rowField(each) : cellField(each)));
  fields.forEach((each, i) => {
    each.dataset.name = cells[i]?.name ?? "";
    markField(each, cells[i]?.fault);
  });
  odd.hidden = !wanted.length;
}

let faultCount = 0;

function markField(place, message) {
  const control = place.querySelector("input, select");
  place.querySelector(".fault")?.remove();
  control.ariaInvalid = message ? "true" : null;
  if (!message) return;
  place.append(element("p", { className: "fault", id: `odd-fault-${++faultCount}` }, message));
  control.setAttribute("aria-describedby", place.lastChild.id);
}

// Marks what is unanswered in the columns that were refused, and says whether that explains every fault.
// `draftedAs` gives the name that a column had before the user typed over it.
export function markOddCells({ faults = [] }, draftedAs) {
  const unanswered = [...odd.querySelectorAll(".field")].filter((each) => !each.querySelector("input, select").value.trim());
  const causes = faults.map(({ field, row }) => unanswered.filter((each) => row && each.dataset.name === draftedAs(field)));
  for (const each of new Set(causes.flat())) markField(each, "Say what it stands for.");
  odd.querySelector("[aria-invalid]")?.focus();
  return causes.length > 0 && causes.every((some) => some.length);
}

const inBase64 = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result?.split(",")[1] ?? "");
    reader.readAsDataURL(file);
  });

export function watch(given) {
  listeners = given;
  onSheet(survey.querySelector("[type=file]"), async (file) => {
    chosen = { name: file.name, data: await inBase64(file) };
    try {
      sessionStorage.setItem(SHEET, JSON.stringify(chosen));
    } catch {
      sessionStorage.removeItem(SHEET); // too large to keep: after a reload the choices wait for it
    }
    listeners.onChosen();
  });
  [pattern.value, decimal.value, wide.checked] = [choices.sheet, choices.decimal, choices.wide];
  survey.addEventListener("change", ({ target }) => {
    Object.assign(choices, { sheet: pattern.value.trim(), decimal: decimal.value, wide: wide.checked });
    if (target.type !== "file") readSheet();
  });
  onSubmit(survey, () => {});
}
