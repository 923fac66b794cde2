// The table of pending runs, which behaves like a spreadsheet: Enter moves down, and a block can be pasted.

import { changed, clearFaults, element, named, tell } from "./common.js";

// What was typed is kept until it is saved or discarded: by run, with the run as it was seen then.
export const facts = (form) => form.querySelector("[data-campaign]")?.dataset ?? {};
const prefix = (form) => `typed ${facts(form).campaign} `;
const editOf = (form, run) => JSON.parse(sessionStorage.getItem(prefix(form) + run));

export function edits(form) {
  const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(prefix(form)));
  return keys.map((key) => JSON.parse(sessionStorage[key])).sort((a, b) => a.seen.run - b.seen.run);
}

// An edit that has changed since it was sent stays.
export function forget(form, sent) {
  for (const { seen, typed } of sent) {
    const edit = editOf(form, seen.run);
    for (const name in typed) if (edit?.typed[name] === typed[name]) delete edit.typed[name];
    if (edit) keep(form, edit);
  }
}

function keep(form, edit) {
  const key = prefix(form) + edit.seen.run;
  if (Object.keys(edit.typed).length) sessionStorage.setItem(key, JSON.stringify(edit));
  else sessionStorage.removeItem(key);
}

function remember(control) {
  const row = control.closest("tr");
  const edit = editOf(control.form, row.dataset.run) ?? { seen: JSON.parse(row.dataset.seen), typed: {} };
  control.classList.toggle("changed", changed(control));
  if (changed(control)) edit.typed[control.name] = control.value;
  else delete edit.typed[control.name];
  keep(control.form, edit);
}

export const controlOf = (form, run, name) => [...form.querySelectorAll(`[data-run="${run}"] [name]`)].find((each) => each.name === name);

// Puts what was typed back in its cells, and lists what has no cell on this page.
export function showEdits(form) {
  const pending = new Set(JSON.parse(facts(form).pending ?? "[]"));
  const lines = [];
  let onOtherPages = 0;
  for (const edit of edits(form)) {
    const { run } = edit.seen;
    const homeless = Object.entries(edit.typed).filter(([name, text]) => {
      const control = controlOf(form, run, name);
      if (control) Object.assign(control, { value: text }).classList.add("changed");
      return !control;
    });
    if (!homeless.length) continue;
    if (pending.has(run) && !form.querySelector(`[data-run="${run}"]`)) {
      onOtherPages++;
      continue;
    }
    const discard = () => {
      forget(form, [{ ...edit, typed: Object.fromEntries(homeless) }]);
      tell(form, "", []);
      showEdits(form);
    };
    const typed = homeless.map(([name, text]) => `${name} = ${text}`).join(", ");
    const why = pending.has(run) ? "has no such column now" : "is no longer pending";
    lines.push(element("p", {}, element("a", { href: `run?number=${run}` }, `Run ${run}`), ` ${why}. You typed ${typed}, which is not saved. `,
      element("button", { type: "button", className: "quiet", onclick: discard }, "Discard")));
  }
  if (lines.length && !pending.size) lines.push(element("button", { type: "submit" }, "Save the results"));
  if (onOtherPages) lines.push(element("p", {}, `Saving also covers what you typed for ${onOtherPages} run${onOtherPages > 1 ? "s" : ""} on other pages.`));
  form.querySelector(".elsewhere").replaceChildren(...(lines.length ? [element("div", { className: "message warning" }, ...lines)] : []));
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

// Where the table is wider than the screen, each run becomes a card, so that no field is out of sight.
export function fitGrid(form) {
  const grid = form.querySelector(".grid");
  grid?.classList.remove("cards");
  grid?.classList.toggle("cards", grid.offsetWidth > grid.parentNode.clientWidth + 1);
}

export function watchGrid(form) {
  addEventListener("resize", () => fitGrid(form));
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
