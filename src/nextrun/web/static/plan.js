// Changing the plan of a campaign.

import { attempt, get, onSubmit, showIn, tell } from "./common.js";
import { read } from "./form-tree.js";
import { form, kept, offerToDiscard, openOver, openSaved, save, shownPlan } from "./plan-form.js";

const STORE = "plan";

// Lays what was typed over the plan as it is now, and says what someone else has changed since `seen`.
async function catchUp(seen) {
  const now = await get("api/plan");
  const differences = openOver(STORE, now, seen);
  if (!seen || seen.text === now.text) return;
  const lines = ["Nothing of yours is saved yet, because the plan was changed while you were at it:"];
  lines.push(...(differences.length ? differences : ["The change is in a part that the form does not show."]));
  tell(form, "warning", [...lines, "The form now shows that together with what you typed. Check it, and save again."]);
}

async function savePlan() {
  const sent = read(form);
  try {
    if (!(await save())) return;
  } catch (failure) {
    if (!failure.faults?.some(({ remedies }) => remedies.some(({ key }) => key === "seen"))) throw failure;
    await catchUp(shownPlan());
    return;
  }
  const hasMore = openSaved(STORE, await get("api/plan"), sent);
  document.querySelector("#broken")?.remove();
  if (hasMore) tell(form, "warning", ["What you typed while the plan was being saved is not saved yet."]);
  else tell(form, "success", ["Saved. Every run has been kept."]);
}

onSubmit(form, () => attempt(form, savePlan));
try {
  await catchUp(kept(STORE)?.plan);
  offerToDiscard(STORE, catchUp);
} catch (failure) {
  showIn(document.querySelector("#unopened"), failure);
}
