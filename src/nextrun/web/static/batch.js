// Asks for a batch, and shows how far it has come. A tab stops only its own, unless it is told twice.

import { attempt, filled, get, keyFor, named, onSubmit, receiptOfPlan, send, showReceipt, storeKey, tell, values, withdrawOnInput } from "./common.js";

const OWN = storeKey("batch"); // the key of this tab's request, which outlasts a reload
const pause = () => new Promise((wake) => setTimeout(wake, 400));
const address = (key) => (key ? `api/planning?key=${key}` : "api/planning");
const progress = (key) => get(address(key)).catch(() => ({ active: false, done: 0, total: 1, notes: [] }));

// Shows progress for as long as the condition holds, and gives the last state. With no key, it is another's.
async function follow(form, key, goesOn) {
  const meter = form.querySelector(".planning");
  const stop = () => send(address(key), undefined, "DELETE");
  const ask = () => tell(form, "warning", ["That batch was asked for in another tab, or by someone else."], { "Stop it all the same": stop });
  Object.assign(meter.querySelector("button"), { onclick: key ? stop : ask, textContent: key ? "Stop" : "Stop that batch" });
  let planning;
  do {
    await pause();
    planning = await progress(key);
    if (!key && form.ariaBusy) return planning; // the meter now shows this tab's own batch
    meter.hidden = !planning.active;
    Object.assign(meter.querySelector("progress"), { max: planning.total, value: planning.done });
    meter.querySelector("label span").textContent = [`Planning${key ? "" : " for another tab"}: ${planning.done} of ${planning.total}`, ...planning.notes].join(". ");
  } while (goesOn(planning));
  meter.hidden = true;
  return planning;
}

// A context may lie outside its range, but a slip of the finger is likelier.
function strayContexts(form) {
  return [...form.querySelectorAll("[data-range]")].flatMap((place) => {
    const [low, high] = JSON.parse(place.dataset.range);
    const { name, value } = place.querySelector("input");
    const number = parseFloat(value.replace(",", "."));
    return number < low || number > high ? [`${name.slice("fix.".length)} = ${value} is outside its range, ${low} to ${high}.`] : [];
  });
}

export function watchBatch(form, showPending) {
  async function suggest() {
    sessionStorage.setItem(OWN, keyFor("api/suggest"));
    follow(form, keyFor("api/suggest"), () => form.ariaBusy);
    const plan = await send("api/suggest", { n: form.elements.n.valueAsNumber, fixed: values(named(form, "fix."), filled) });
    form.querySelector(".planning").hidden = true;
    await showPending();
    showReceipt(form, receiptOfPlan(plan));
  }

  async function watch(key) {
    const { active, notes } = await follow(form, key, (planning) => planning.active);
    if (active) return;
    await showPending();
    tell(form, "warning", notes);
  }

  // Only this tab's own batch holds up the form. One more can be asked for behind another tab's.
  async function resume() {
    const key = sessionStorage.getItem(OWN);
    if (key && (await progress(key)).active) attempt(form, () => watch(key));
    else watch(null);
  }

  function plan() {
    if (form.ariaBusy) tell(form, "warning", ["This tab’s batch is still being planned. Wait for it, or stop it."]);
    else attempt(form, suggest, { locate: ({ field }) => named(form, "fix.").get(field) });
  }

  onSubmit(form, () => {
    const stray = strayContexts(form);
    if (stray.length) tell(form, "warning", [...stray, "Nothing was planned. Check for a typing mistake."], { "It is right: plan for it": plan });
    else plan();
  });
  withdrawOnInput(form);
  if (!form.querySelector(".planning").hidden) resume();
}
