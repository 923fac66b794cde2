// The summary, then each figure as it scrolls into view.

import { latest, loadPart, named, showFailure, showIn } from "./common.js";

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const query = new URLSearchParams(location.search);
  for (const [name, select] of named(figure)) query.set(name, select.value);
  try {
    const answer = await latest(plot, `api/figures/${figure.dataset.figure}?${query}`);
    if (answer === undefined) return;
    plot.querySelector(".message")?.remove();
    await Plotly.newPlot(plot, JSON.parse(answer));
  } catch (failure) {
    Plotly.purge(plot);
    showIn(plot, failure);
  }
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

const { view } = document.forms;
const summary = document.querySelector("#summary");
try {
  summary.innerHTML = await latest(summary, summary.dataset.part + location.search);
  await loadPart(document.querySelector("#figures"));
} catch (failure) {
  summary.replaceChildren();
  showFailure(view, failure, { locate: ({ field }) => named(view, "fix.").get(field) });
}
for (const figure of document.querySelectorAll("[data-figure]")) {
  watcher.observe(figure);
  figure.addEventListener("change", () => draw(figure));
}
