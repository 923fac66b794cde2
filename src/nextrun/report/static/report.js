const PRINT_WIDTH = 1000, PRINT_GAP = 32;
const waiting = [...document.querySelectorAll(".plot")];
const drawn = [];

function drawNext() {
  const plot = waiting.shift();
  Plotly.newPlot(plot, JSON.parse(plot.nextElementSibling.textContent));
  drawn.push(plot);
}

// One at a time, so that the answer can be read and scrolled while the figures arrive.
(function drawInTurn() {
  if (waiting.length) {
    drawNext();
    setTimeout(drawInTurn);
  }
})();

// Plotly follows the window's width, but not the paper's.
addEventListener("beforeprint", () => {
  while (waiting.length) drawNext();
  for (const plot of drawn) {
    const wide = plot.parentElement.classList.contains("wide");
    Plotly.relayout(plot, { width: wide ? PRINT_WIDTH : (PRINT_WIDTH - PRINT_GAP) / 2 });
  }
});
addEventListener("afterprint", () => drawn.forEach((plot) => Plotly.relayout(plot, { width: null })));
