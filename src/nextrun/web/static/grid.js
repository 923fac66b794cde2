// The table of pending runs, which behaves like a spreadsheet: Enter moves down, and a block can be pasted.

import { element, named, tell } from "./common.js";
import { edits, facts, forget, remember, savable } from "./edits.js";
import { pasteBlock } from "./paste.js";

export const controlOf = (form, run, name) => [...form.querySelectorAll(`[data-run="${run}"] [name]`)].find((each) => each.name === name);

// A line on cells that have no place in the table, with a button to discard them.
function listed(form, { seen, units }, cells, why) {
  const discard = () => {
    forget(form, [{ seen, typed: cells }]);
    tell(form, "", []);
    showEdits(form);
  };
  const typed = Object.entries(cells).map(([name, text]) => `${name} = ${text} ${units[name] ?? ""}`.trim()).join(", ");
  return element("p", {}, element("a", { href: `run?number=${seen.run}` }, `Run ${seen.run}`), ` ${why}. You typed ${typed}, which is not saved. `,
    element("button", { type: "button", className: "quiet", onclick: discard }, "Discard"));
}

// Puts what was typed back in its cells, and lists what has no cell on this page.
export function showEdits(form) {
  const pending = new Set(JSON.parse(facts(form).pending ?? "[]"));
  const lines = [];
  let onOtherPages = 0;
  for (const edit of edits(form)) {
    const { run } = edit.seen;
    if (Object.keys(edit.outdated).length) lines.push(listed(form, edit, edit.outdated, "has another unit or name for a column now, so type it again"));
    const homeless = Object.entries(edit.typed).filter(([name, text]) => {
      const control = controlOf(form, run, name);
      if (control) Object.assign(control, { value: text }).classList.add("changed");
      return !control;
    });
    if (!homeless.length) continue;
    if (pending.has(run) && !form.querySelector(`[data-run="${run}"]`)) onOtherPages++;
    else lines.push(listed(form, edit, Object.fromEntries(homeless), pending.has(run) ? "has no such column now" : "is no longer pending"));
  }
  if (savable(form).length && !pending.size) lines.push(element("button", { type: "submit" }, "Save the results"));
  if (onOtherPages) lines.push(element("p", {}, `Saving also covers what you typed for ${onOtherPages} run${onOtherPages > 1 ? "s" : ""} on other pages.`));
  form.querySelector(".elsewhere").replaceChildren(...(lines.length ? [element("div", { className: "message warning" }, ...lines)] : []));
}

export const rowsOf = (form) => [...form.querySelectorAll("tr[data-run]")];

function placeOf(form, control) {
  const rows = rowsOf(form);
  const row = control.closest("tr");
  return { rows, top: rows.indexOf(row), left: [...named(row).values()].indexOf(control) };
}

// Where the table is wider than the screen, each run becomes a card, so that no field is out of sight.
export function fitGrid(form) {
  const grid = form.querySelector(".grid");
  grid?.classList.remove("cards");
  grid?.classList.toggle("cards", grid.offsetWidth > grid.parentNode.clientWidth + 1);
}

export function watchGrid(form) {
  addEventListener("resize", () => fitGrid(form));
  form.addEventListener("input", ({ target }) => {
    remember(form, [target]);
    if (form.querySelector(".elsewhere .quiet")) showEdits(form); // a listed cell may have been typed again
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("td input")) return;
    event.preventDefault();
    const { rows, top, left } = placeOf(form, event.target);
    const next = rows[top + (event.shiftKey ? -1 : 1)];
    (next ? [...named(next).values()][left] : form.querySelector("[type=submit]")).focus();
  });
  form.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text");
    if (!/[\t\n]/.test(text) || !event.target.matches("td [name]")) return;
    event.preventDefault();
    const { rows, top } = placeOf(form, event.target);
    pasteBlock(form, rows.slice(top), event.target, text);
  });
}
