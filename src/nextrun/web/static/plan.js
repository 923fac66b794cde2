// Changing the plan of a campaign.

import { attempt, get, onSubmit, showIn, tell } from "./common.js";
import { differencesFrom, forget, form, kept, offerToDiscard, open, save, shownPlan } from "./plan-form.js";

const STORE = "plan";

// Lays what was typed over the plan as it is now, and says what someone else has changed since `seen`.
async function catchUp(seen) {
  const now = await get("api/plan");
  open(STORE, now);
  if (!seen || seen.text === now.text) return;
  const lines = ["Nothing of yours is saved yet, because the plan was changed while you were at it:"];
  const differences = differencesFrom(seen);
  lines.push(...(differences.length ? differences : ["The change is in a part that the form does not show."]));
  tell(form, "warning", [...lines, "The form now shows that together with what you typed. Check it, and save again."]);
}

async function savePlan() {
  try {
    if (!(await save())) return;
  } catch (failure) {
    if (!failure.faults?.some(({ remedies }) => remedies.some(({ key }) => key === "seen"))) throw failure;
    await catchUp(shownPlan());
    return;
  }
  const now = await get("api/plan");
  forget(STORE);
  open(STORE, now);
  document.querySelector("#broken")?.remove();
  tell(form, "success", ["Saved. Every run has been kept."]);
}

onSubmit(form, () => attempt(form, savePlan));
try {
  await catchUp(kept(STORE)?.plan);
  offerToDiscard(STORE, catchUp);
} catch (failure) {
  showIn(document.querySelector("#unopened"), failure);
}
