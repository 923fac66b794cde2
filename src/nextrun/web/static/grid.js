// The table of pending runs, which behaves like a spreadsheet: Enter moves down, and a block can be pasted.

import { changed, clearFaults, named, tell } from "./common.js";

// With the run's settings in the key, typed results cannot land on another campaign's run of the same number.
function draftKey(control) {
  const row = control.closest("tr");
  const settings = [...row.querySelectorAll(".setting [name]")].map((each) => each.dataset.suggested);
  return JSON.stringify([document.title, row.dataset.run, settings, control.name]);
}

function remember(control) {
  control.classList.toggle("changed", changed(control));
  if (changed(control)) sessionStorage.setItem(draftKey(control), control.value);
  else sessionStorage.removeItem(draftKey(control));
}

export function restoreDrafts(form) {
  const runs = new Set(Object.keys(sessionStorage).map((key) => key.startsWith("[") && JSON.parse(key)[1]));
  for (const row of rowsOf(form).filter((each) => runs.has(each.dataset.run))) {
    for (const control of named(row).values()) {
      control.value = sessionStorage.getItem(draftKey(control)) ?? control.value;
      control.classList.toggle("changed", changed(control));
    }
  }
}

export const rowsOf = (form) => [...form.querySelectorAll("tr[data-run]")];

function placeOf(form, control) {
  const rows = rowsOf(form);
  const row = control.closest("tr");
  return { rows, top: rows.indexOf(row), left: [...named(row).values()].indexOf(control) };
}

function optionFor(select, text) {
  return [...select.options].find((option) => option.value.toLowerCase() === text.toLowerCase())?.value;
}

// Nothing is pasted unless all of it fits: a block that slipped by a row would be a silent mistake.
function pasteBlock(form, start, block) {
  const { rows, top, left } = placeOf(form, start);
  const cells = block.flatMap((line, i) => {
    const controls = rows[top + i] ? [...named(rows[top + i]).values()] : [];
    return line.map((text, j) => {
      const control = controls[left + j];
      return [control, control?.options ? optionFor(control, text.trim()) : text.trim()];
    });
  });
  if (cells.some(([control, value]) => !control || value === undefined)) {
    return tell(form, "error", [
      `The copied block (${block.length} × ${block[0].length} cells) does not fit the table from that cell on, so nothing was pasted. ` +
        "Copy only the values, or paste the table with its headers under “Record a sheet”.",
    ]);
  }
  for (const [control, value] of cells) {
    control.value = value;
    remember(control);
  }
  clearFaults(form);
  tell(form, "", []);
}

export function watchGrid(form) {
  form.addEventListener("input", ({ target }) => remember(target));
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("td input")) return;
    event.preventDefault();
    const { rows, top, left } = placeOf(form, event.target);
    const next = rows[top + (event.shiftKey ? -1 : 1)];
    (next ? [...named(next).values()][left] : form.querySelector("[type=submit]")).focus();
  });
  form.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text").replace(/\r?\n$/, "");
    if (!/[\t\n]/.test(text) || !event.target.matches("td [name]")) return;
    event.preventDefault();
    pasteBlock(form, event.target, text.split(/\r?\n/).map((line) => line.split("\t")));
  });
}
