// Predictions that follow the settings as they are changed.

import { clearFaults, latest, loadPart, named, onSubmit, showFailure, tell } from "./common.js";

const form = document.forms.settings;
const answer = document.querySelector("#prediction");
const modelBest = document.querySelector("#model-best");
const boxes = named(form, "fix.");

async function predict() {
  try {
    const html = await latest(answer, `${answer.dataset.part}?${new URLSearchParams(new FormData(form))}`);
    if (html === undefined) return;
    clearFaults(form);
    tell(form, "", []);
    answer.innerHTML = html;
  } catch (failure) {
    clearFaults(form);
    answer.replaceChildren(); // a prediction for other settings must not stay beside these
    showFailure(form, failure, { locate: ({ field }) => boxes.get(field) });
  }
}

// A slider moves along the logarithm where the parameter does.
for (const slider of form.querySelectorAll("[type=range]")) {
  const box = slider.closest(".dial").querySelector("[name]");
  const log = "log" in slider.dataset;
  const follow = () => (slider.value = log ? Math.log10(box.value) : box.value);
  box.addEventListener("input", follow);
  slider.addEventListener("input", () => {
    box.value = log ? Number((10 ** slider.valueAsNumber).toPrecision(3)) : slider.value;
  });
  follow();
}

function findBest() {
  const context = [...form.querySelectorAll("[data-context] [name]")].map(({ name, value }) => [name, value]);
  return loadPart(modelBest, `?${new URLSearchParams(context)}`);
}

let timer;
form.addEventListener("input", ({ target }) => {
  clearTimeout(timer);
  timer = setTimeout(predict, target.type === "text" ? 400 : 60);
});
modelBest.addEventListener("click", ({ target }) => {
  if (!target.dataset.settings) return;
  const settings = JSON.parse(target.dataset.settings);
  for (const [name, box] of boxes) {
    box.value = settings[name] || box.value; // empty where it does not apply
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.scrollIntoView({ block: "nearest" });
});
onSubmit(form, predict);
form.addEventListener("change", ({ target }) => target.closest("[data-context]") && findBest());
await predict();
findBest();
