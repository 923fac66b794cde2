// Choose a set-point, and plan the runs that confirm it.

import { attempt, carry, loadPart, named, onSubmit, receiptOfPlan, send, tell } from "./common.js";
import { fixedInAddress, loadAnswer, loadFigures } from "./figures.js";

const operatingWindow = document.querySelector("#window");

function watchChoice(chosen, form, select) {
  const shown = () => chosen.querySelector("[data-run]");

  async function show() {
    tell(form, "", []);
    await loadPart(chosen);
    form.hidden = !shown();
  }

  async function confirm() {
    const fixed = Object.fromEntries(fixedInAddress().map(([name, value]) => [name.slice("fix.".length), value]));
    const run = Number(shown().dataset.run) || null;
    carry(receiptOfPlan(await send("api/confirm", { n: form.elements.n.valueAsNumber, run, fixed })));
    location.assign("./");
  }

  select?.addEventListener("change", () => {
    const query = new URLSearchParams([...fixedInAddress(), ...(select.value ? [["run", select.value]] : [])]);
    history.replaceState(null, "", `?${query}`);
    show();
    if (operatingWindow) loadFigures(operatingWindow);
  });
  // While another choice is on its way, it is not clear which is meant.
  onSubmit(form, () => chosen.ariaBusy || attempt(form, confirm, { locate: ({ field }) => named(document.forms.view, "fix.").get(field) }));
  return show();
}

if (await loadAnswer(document.querySelector("#handover"))) {
  await watchChoice(document.querySelector("#chosen"), document.forms.confirmation, document.querySelector(".trade-off select"));
  if (operatingWindow) await loadFigures(operatingWindow);
} else operatingWindow?.replaceChildren();
