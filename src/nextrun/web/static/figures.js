// Draws each figure as it scrolls into view, and lets a trade-off be chosen on the front.

import { latest, loadPart, named, showFailure, showIn } from "./common.js";

const CHOSEN = "#d55e00";
const tradeOff = (figure) => figure.querySelector(".trade-off select");

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const query = new URLSearchParams(fixedInAddress());
  for (const [name, select] of named(figure.querySelector(".options"))) query.set(name, select.value);
  const run = figure.closest("[data-around]")?.dataset.around;
  if (run) query.set("run", run);
  try {
    const answer = await latest(plot, `api/figures/${figure.dataset.figure}?${query}`);
    if (answer === undefined) return;
    plot.querySelector(".message")?.remove();
    await Plotly.newPlot(plot, JSON.parse(answer));
    if (tradeOff(figure)) watchFront(plot, tradeOff(figure));
  } catch (failure) {
    Plotly.purge(plot);
    showIn(plot, failure);
  }
}

export const fixedInAddress = () => [...new URLSearchParams(location.search)].filter(([name, value]) => name.startsWith("fix.") && value.trim());

// The menu holds the choice, so that the keyboard can make it too.
function watchFront(plot, select) {
  const front = plot.data.at(-1);
  const listed = ({ customdata }) => [...select.options].some(({ value }) => value === String(customdata));
  const look = front.marker
    ? { mode: "markers", marker: { symbol: "circle-open", size: 20, color: CHOSEN, line: { width: 3 } } }
    : { mode: "lines", line: { color: CHOSEN, width: 4 } };
  Plotly.addTraces(plot, { x: [], y: [], name: "chosen", hoverinfo: "skip", cliponaxis: false, ...look });
  const mark = () => {
    const chosen = (values) => [values.filter((_, i) => String(front.customdata[i]) === select.value)];
    Plotly.restyle(plot, { x: chosen(front.x), y: chosen(front.y) }, plot.data.length - 1);
  };
  select.addEventListener("change", mark);
  plot.on("plotly_click", ({ points }) => {
    if (!listed(points[0])) return;
    select.value = points[0].customdata;
    select.dispatchEvent(new Event("change", { bubbles: true }));
  });
  mark();
}

// Axes follow the outcome to the parameters that matter to it, until one of them is chosen by hand.
function watchOptions(figure) {
  let byHand = false;
  figure.querySelector(".options").addEventListener("change", ({ target, currentTarget }) => {
    byHand ||= target.name !== "outcome";
    for (const option of byHand ? [] : currentTarget.children) {
      const select = option.querySelector("select");
      select.value = JSON.parse(option.dataset.byOutcome)[target.value] ?? select.value;
    }
    draw(figure);
  });
}

// One at a time, so that the first to be seen is the first to be drawn.
let queue = Promise.resolve();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      queue = queue.then(() => draw(target));
    }
  },
  { rootMargin: "300px" },
);

function watchFigures(place) {
  for (const figure of place.querySelectorAll("[data-figure]")) {
    watcher.observe(figure);
    watchOptions(figure);
  }
}

export async function loadFigures(place) {
  await loadPart(place);
  watchFigures(place);
}

// A page's first part, for the settings in its form. A mistake in them shows beside its field.
export async function loadAnswer(place) {
  const { view } = document.forms;
  try {
    place.innerHTML = await latest(place, place.dataset.part + location.search);
    watchFigures(place);
    return true;
  } catch (failure) {
    place.replaceChildren();
    showFailure(view, failure, { locate: ({ field }) => named(view, "fix.").get(field) });
    return false;
  }
}
