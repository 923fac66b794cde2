// Predictions that follow the settings as they are changed. The address holds them, for Back and for a link.

import { clearFaults, latest, loadPart, named, onSubmit, showFailure, tell } from "./common.js";

const form = document.forms.settings;
const answer = document.querySelector("#prediction");
const modelBest = document.querySelector("#model-best");
const boxes = named(form, "fix.");
const balance = named(form).get("balance");
const settings = () => new URLSearchParams([...boxes.values()].map(({ name, value }) => [name, value]));

// A slider moves along the logarithm where the parameter does.
const isLog = (slider) => "log" in slider.dataset;

function moveSliders() {
  for (const slider of form.querySelectorAll("[type=range]")) {
    const value = Number(boxOf(slider).value.replace(",", "."));
    if (slider !== document.activeElement) slider.value = isLog(slider) ? Math.log10(value) : value;
  }
}

const boxOf = (control) => control.closest(".dial")?.querySelector("[name]");

// The box that is being changed, and the settings as they were then: a mixture keeps those proportions.
let move = null;
let edits = 0;

async function predict() {
  const asked = edits;
  const query = move ? new URLSearchParams(move.from) : settings();
  if (move) query.set(move.box.name, move.box.value);
  if (move && balance?.checked) query.set("moved", move.box.name.slice("fix.".length));
  try {
    const html = await latest(answer, `${answer.dataset.part}?${query}`);
    if (html === undefined || asked !== edits) return;
    clearFaults(form);
    tell(form, "", []);
    answer.innerHTML = html;
    const { balanced, idle } = answer.querySelector("[data-balanced]").dataset;
    for (const [name, value] of Object.entries(JSON.parse(balanced))) boxes.get(name).value = value;
    for (const [name, box] of boxes) box.closest(".dial").classList.toggle("idle", JSON.parse(idle).includes(name));
    moveSliders();
  } catch (failure) {
    clearFaults(form);
    answer.replaceChildren(); // a prediction for other settings must not stay beside these
    showFailure(form, failure, { locate: ({ field }) => boxes.get(field) });
  }
  history.replaceState(null, "", `?${settings()}`);
}

function findBest() {
  const context = [...form.querySelectorAll("[data-context] [name]")].map(({ name, value }) => [name, value]);
  return loadPart(modelBest, `?${new URLSearchParams(context)}`);
}

let timer;

function predictSoon(delay) {
  edits++;
  moveSliders();
  clearTimeout(timer);
  timer = setTimeout(predict, delay);
}

form.addEventListener("input", ({ target }) => {
  const box = boxOf(target);
  if (target.type === "range") box.value = isLog(target) ? Number((10 ** target.valueAsNumber).toPrecision(3)) : target.value;
  if (move?.box !== box) move = box ? { box, from: settings() } : null;
  predictSoon(target.type === "text" ? 400 : 60);
});
modelBest.addEventListener("click", ({ target }) => {
  if (!target.dataset.settings) return;
  const best = JSON.parse(target.dataset.settings);
  for (const [name, box] of boxes) box.value = best[name] || box.value; // empty where it does not apply
  move = null;
  predictSoon(0);
  form.scrollIntoView({ block: "nearest" });
});
onSubmit(form, predict);
form.addEventListener("change", ({ target }) => target.closest("[data-context]") && findBest());
moveSliders();
await predict();
findBest();
