// One run: correct it, remove a value, mark it failed, set it aside or make it pending again.

import { SETTLEMENTS, attempt, carry, changed, named, onSubmit, recordOf, send, showCarried, tell, values, withdrawOnInput } from "./common.js";

const form = document.forms.correction;
const controls = named(form);
const [seen, units] = ["data-seen", "data-units"].map((name) => JSON.parse(form.getAttribute(name)));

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
    settle: (failure) => failure.confirm && { [SETTLEMENTS.correct]: () => save(failure.confirm), "Keep the stored values": () => location.reload() },
  });
}

onSubmit(form, () => save());
withdrawOnInput(form);
showCarried(form);
