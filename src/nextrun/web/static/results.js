// The summary, then the figures.

import { loadAnswer, loadFigures } from "./figures.js";

if (await loadAnswer(document.querySelector("#summary"))) await loadFigures(document.querySelector("#figures"));
