// The form that sets up a campaign and changes it. What is typed is kept until it is saved, or the tab closed.

import { clearFaults, element, send, storeKey, tell } from "./common.js";
import { SECTIONS, changesOf, renamesOf, withChanges, withRenames } from "./form-changes.js";
import { isQuestion, mark } from "./form-faults.js";
import { addItem, isSet, itemsOf, labelOf, partOf, read, showRelevant, write } from "./form-tree.js";

export const form = document.forms.plan;

const unfilled = form.cloneNode(true);
const restored = form.querySelector(".restored");
const rowsOf = (section) => itemsOf(partOf(form, section));

// The plan that the form began from, what has been typed over it, and where both are kept.
let plan, changes, store;

function remember() {
  changes = changesOf(plan.form, read(form), changes);
  if (changes.length) sessionStorage.setItem(store, JSON.stringify({ plan, changes }));
  else sessionStorage.removeItem(store);
}

export const kept = (name) => JSON.parse(sessionStorage.getItem(storeKey(name)));

export function forget(name) {
  write(form, read(unfilled)); // with the questions that were asked
  sessionStorage.removeItem(storeKey(name));
}

// As the controls hold it, so that it can be compared.
function held(given) {
  const scratch = unfilled.cloneNode(true);
  write(scratch, given.form);
  const was = SECTIONS.flatMap((section) => given.form[section]).map(({ key, was = "" }) => [key, was.split("\n")]);
  return { text: given.text, form: read(scratch), was: Object.fromEntries(was) };
}

// Shows a plan, with the changes that are kept under that name laid over it.
export function open(name, given, typed = kept(name)?.changes ?? []) {
  [store, changes, plan] = [storeKey(name), typed, held(given)];
  write(form, withChanges(plan.form, changes));
  clearFaults(form);
  tell(form, "", []);
  form.hidden = false;
  refresh();
  restored.hidden = true;
  remember();
}

// Shows a plan that may have changed since the user began to type, and gives those changes in words.
export function openOver(name, given, earlier) {
  const renames = earlier ? renamesOf(earlier, held(given)) : [];
  open(name, given, withRenames(kept(name)?.changes ?? [], renames));
  if (!earlier) return [];
  const before = structuredClone(earlier.form);
  const rows = renames.map(({ section, from }) => before[section].find(({ key }) => key === from));
  rows.forEach((row, i) => (row.key = row.name = renames[i].to));
  return [...renames.map(({ from, to }) => `${from} is now called ${to}.`), ...differencesFrom(before)];
}

// Shows the plan that was saved, and says whether anything has been typed since the form was `sent`.
export function openSaved(name, given, sent) {
  const renames = SECTIONS.flatMap((section) => sent[section].map(({ key, name }) => ({ section, from: key, to: name.trim() })));
  const later = withRenames(changesOf(sent, read(form)), renames);
  forget(name);
  open(name, given, later);
  return changes.length > 0;
}

// Lets the user drop what was typed before this visit.
export function offerToDiscard(name, reopen) {
  restored.hidden = !changes.length;
  restored.querySelector("button").onclick = () => {
    forget(name);
    reopen();
  };
}

// A choice that is made elsewhere on the page replaces what was typed in a field.
export function untype(key, field) {
  const row = rowsOf("outcomes").find((each) => read(each).key === key);
  const shown = plan?.form.outcomes.find((each) => each.key === key);
  if (!row || !shown) return;
  write(row, { [field]: shown[field] });
  remember();
}

// Whether it was saved, and what the app answered. Otherwise the form shows why not.
export async function save(more = {}) {
  try {
    return { answer: await send("api/plan", { text: plan.text, form: read(form), ...more }, "PUT") };
  } catch (failure) {
    const unplaced = failure.faults?.filter((fault) => !mark(form, fault));
    if (!unplaced || unplaced.length === failure.faults.length) throw failure;
    refresh();
    remember();
    const asks = failure.faults.every(isQuestion);
    const summary = asks ? "Nothing is saved yet. Answer what is asked about the runs so far, and save again." : "Nothing was saved. Put the marked fields right.";
    tell(form, asks ? "warning" : "error", [summary, ...unplaced.map(({ message }) => message)]);
    form.querySelector("[aria-invalid]").focus();
    return null;
  }
}

// In words, how the plan that is shown differs from an earlier one.
function differencesFrom(earlier) {
  return changesOf(earlier, plan.form).flatMap(({ section, key, fields, added, removed }) => {
    if (added) return [`${key} was added.`];
    if (removed) return [`${key} was removed.${typedIn(section, key)}`];
    const scope = section ? rowsOf(section).find((row) => read(row).key === key) : form;
    if (!scope) return [`${key}, which you removed, was changed.`];
    return shownOf(scope, fields).map(([part, value, name]) => {
      const place = `${section ? `${key}, ` : ""}“${labelOf(part).split(",")[0]}”`;
      const isOverruled = JSON.stringify(read(scope)[name]) !== JSON.stringify(value);
      return `${place} ${inWords(part, value)}.${isOverruled ? " The form has your value, which would replace it." : ""}`;
    });
  });
}

function shownOf(scope, fields) {
  const parts = Object.entries(fields).map(([name, value]) => [partOf(scope, name), value, name]);
  return parts.filter(([part]) => part.type !== "hidden");
}

// In words, what was typed in a row that the form no longer has.
function typedIn(section, key) {
  const { fields = {} } = changes.find((each) => each.section === section && each.key === key) ?? {};
  const typed = shownOf(addItem(partOf(unfilled.cloneNode(true), section)), fields);
  const words = typed.map(([part, value]) => `“${labelOf(part).split(",")[0]}” ${inWords(part, value)}`);
  return words.length ? ` You had typed there: ${words.join(", ")}.` : "";
}

function inWords(part, value) {
  if (Array.isArray(value)) return `now has ${value.map((item) => Object.values(item).join(" ").trim()).join("; ") || "nothing"}`;
  const option = [...(part.options ?? [])].find((each) => each.value === value)?.text;
  return `is now ${option ?? { true: "on", false: "off", "": "empty" }[value] ?? value.replaceAll("\n", "; ")}`;
}

export const shownPlan = () => plan;

// All that follows from the values.
function refresh() {
  showRelevant(form);
  for (const row of SECTIONS.flatMap(rowsOf)) {
    row.ariaLabel = `${row.dataset.item} ${partOf(row, "name").value}`.trim();
    const identity = partOf(row, "identity");
    identity.closest(".fields").hidden = identity.length < 2;
    for (const option of [...identity.options].slice(1)) {
      option.text = option.value === "new" ? "Something new" : `${option.value.replace("was ", "")}, under a new name`;
    }
  }
  for (const mixture of rowsOf("mixtures")) showParts(mixture);
  for (const fold of form.querySelectorAll("details")) summarize(fold);
}

// A fold names what is set inside it, so that nothing is hidden without a sign.
function summarize(fold) {
  const parts = [...fold.querySelectorAll("[name]:not([type=hidden]), [data-list]")];
  const set = parts.filter((part) => !fold.contains(part.closest("[data-item]")) && !part.closest("[hidden]") && isSet(part));
  const words = set.map((part) => {
    const value = part.dataset.list ? itemsOf(part).length : (part.selectedOptions?.[0].text ?? part.value.trim().replaceAll("\n", "; "));
    return labelOf(part).split(/[,:.]/)[0] + (part.type === "checkbox" ? "" : `: ${value}`);
  });
  const summary = fold.querySelector("summary");
  const note = summary.querySelector(".note") ?? summary.appendChild(element("span", { className: "note" }));
  note.textContent = words.length ? ` ${words.join(" · ")}` : "";
}

function showParts(mixture) {
  const [field, place] = [partOf(mixture, "parts"), mixture.querySelector(".parts")];
  const numbers = rowsOf("parameters").map(read).filter(({ name, kind }) => name.trim() && kind !== "categories");
  const names = JSON.stringify(numbers.map(({ key, name }) => [key, name]));
  for (const box of place.querySelectorAll("input")) box.checked = field.value.split("\n").includes(box.value);
  if (place.dataset.names === names) return; // or the focus would be lost
  place.dataset.names = names;
  const oninput = () => (field.value = [...place.querySelectorAll(":checked")].map(({ value }) => value).join("\n"));
  const box = (key) => element("input", { type: "checkbox", value: key, checked: field.value.split("\n").includes(key), oninput });
  place.replaceChildren(...numbers.map(({ key, name }) => element("label", {}, box(key), ` ${name}`)));
}

function changed() {
  form.querySelector(".messages .success")?.remove();
  refresh();
  remember();
}

form.addEventListener("input", ({ target }) => {
  // A row that is pasted from a spreadsheet into a list has an item in each cell.
  const isList = target.matches("textarea:not([name=rules])");
  if (isList && target.value.split("\n").filter((line) => line.trim().includes("\t")).length === 1) {
    target.value = target.value.replace(/\t+/g, "\n");
  }
  changed();
});
form.addEventListener("change", ({ target }) => {
  // Each conversion leads to the unit that stood here. Saving carries those in the file over.
  if (target.name === "unit") {
    const row = target.closest("[data-item]");
    const shown = plan.form[row.parentElement.dataset.list].find(({ key }) => key === read(row).key);
    write(row, { convert: shown?.unit === target.value.trim() ? shown.convert : [] });
  }
  changed();
});
form.addEventListener("click", ({ target }) => {
  const list = target.closest("[data-list]");
  if (target.matches(".add")) {
    const item = addItem(list, { key: crypto.randomUUID() });
    changed();
    item.querySelector("input:not([type=hidden]), select").focus();
  } else if (target.matches(".remove")) {
    target.closest("[data-item]").remove();
    list.querySelector(":scope > .add").focus();
    changed();
  }
});
// Back may bring the page as it once was.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
