// One run: correct it, mark it failed, or set it aside.

import { attempt, carry, changed, filled, named, onSubmit, send, showCarried, tell, values } from "./common.js";

const form = document.forms.correction;
const controls = named(form);

async function save() {
  const edits = values(controls, changed);
  if (!Object.keys(edits).length) return tell(form, "warning", ["Nothing has been changed."]);
  if ([...controls.values()].some((control) => changed(control) && !filled(control))) {
    return tell(form, "warning", ["An empty field does not erase a value. Type the right one, or cancel the run to set it aside."]);
  }
  const receipt = await send("/api/record", { rows: [{ run: Number(new URLSearchParams(location.search).get("number")), ...edits }], correct: true });
  carry(receipt);
  return location.reload();
}

onSubmit(form, () => attempt(form, save, { locate: ({ field }) => controls.get(field) }));
showCarried(form);
