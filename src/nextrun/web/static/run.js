// One run: correct it, remove a value, mark it failed, set it aside or make it pending again.

import {
  SETTLEMENTS, attempt, carry, changed, named, onSubmit, recordOf, send, showCarried, storeKey, tell, values, withdrawOnInput,
} from "./common.js";
import { pasteCurve } from "./paste.js";

const form = document.forms.correction;
const controls = named(form);
const [seen, units] = ["data-seen", "data-units"].map((name) => JSON.parse(form.getAttribute(name)));
const REST = storeKey(`rest of run ${seen.run}`);

// Loads the run as it is stored now. What was typed in the undisputed fields is then put back.
function keepStored({ faults }) {
  const rest = Object.entries(values(controls, changed)).filter(([name]) => !faults.some(({ field }) => field === name));
  sessionStorage.setItem(REST, JSON.stringify({ rest, units }));
  location.reload();
}

function showRest() {
  const { rest = [], units: typedIn } = JSON.parse(sessionStorage.getItem(REST)) ?? {};
  sessionStorage.removeItem(REST);
  const lost = [];
  for (const [name, text] of rest) {
    if (controls.has(name) && typedIn[name] === units[name]) controls.get(name).value = text;
    else lost.push(`You typed ${name} = ${text}, but that field has changed since.`);
  }
  if (lost.length || [...controls.values()].some(changed)) tell(form, "warning", ["The rest of what you typed is not saved yet.", ...lost]);
}

function save(confirm) {
  const typed = values(controls, changed);
  if (!Object.keys(typed).length) return tell(form, "warning", ["Nothing has been changed."]);
  const action = async () => {
    carry(await send("api/record", { ...recordOf([{ seen, typed }]), units, confirm }));
    location.reload();
  };
  return attempt(form, action, {
    locate: ({ field }) => controls.get(field),
    name: () => `Run ${seen.run}`,
    settle: (failure) => failure.confirm && { [SETTLEMENTS.correct]: () => save(failure.confirm), "Keep the stored values": () => keepStored(failure) },
  });
}

onSubmit(form, () => save());
form.addEventListener("paste", pasteCurve);
withdrawOnInput(form);
showCarried(form);
showRest();
