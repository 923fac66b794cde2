// What has been typed in the table of pending runs. It is kept until it is saved or discarded.
// A run's edit has what was `typed`, and the run as it was `seen` then, with the `units` that it had.

import { changed } from "./common.js";

export const facts = (form) => form.querySelector("[data-campaign]")?.dataset ?? {};
const unitsNow = (form) => JSON.parse(facts(form).units ?? "{}");
const storeOf = (form) => `typed ${facts(form).campaign}`;
const byRun = (form) => JSON.parse(sessionStorage.getItem(storeOf(form))) ?? {};

function update(form, change) {
  const kept = byRun(form);
  change(kept);
  const left = Object.entries(kept).filter(([, { typed }]) => Object.keys(typed).length);
  sessionStorage.setItem(storeOf(form), JSON.stringify(Object.fromEntries(left)));
}

// In the order of the runs. A cell is `outdated` once its column is gone or has another unit.
export function edits(form) {
  const now = unitsNow(form);
  return Object.values(byRun(form)).map(({ seen, units, typed }) => {
    const cells = (current) => Object.fromEntries(Object.entries(typed).filter(([name]) => (units[name] === now[name]) === current));
    return { seen, units, typed: cells(true), outdated: cells(false) };
  });
}

export const savable = (form) => edits(form).filter(({ typed }) => Object.keys(typed).length);

export function remember(form, controls) {
  const now = unitsNow(form);
  update(form, (kept) => {
    for (const control of controls) {
      const { name } = control;
      const shown = JSON.parse(control.closest("tr").dataset.seen);
      const edit = (kept[shown.run] ??= { seen: shown, units: {}, typed: {} });
      if (!(name in edit.typed) || edit.units[name] !== now[name]) [edit.seen[name], edit.units[name]] = [shown[name], now[name]];
      if (control.classList.toggle("changed", changed(control))) edit.typed[name] = control.value;
      else delete edit.typed[name];
    }
  });
}

// A cell that has changed since it was sent stays.
export function forget(form, sent) {
  update(form, (kept) => {
    for (const { seen, typed } of sent) {
      for (const name in typed) if (kept[seen.run]?.typed[name] === typed[name]) delete kept[seen.run].typed[name];
    }
  });
}

// Drops one cell in favour of the stored run. The other cells are then additions to that run, whatever its status.
export function giveWay(form, { run, status }, name) {
  update(form, (kept) => {
    if (!kept[run]) return;
    delete kept[run].typed[name];
    kept[run].seen.status = status;
  });
}
