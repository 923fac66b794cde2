// The summary, the effects where they are the aim, then the figures.

import { loadAnswer, loadFigures } from "./figures.js";

if (await loadAnswer(document.querySelector("#summary"))) {
  const effects = document.querySelector("#effects");
  if (effects) await loadAnswer(effects);
  await loadFigures(document.querySelector("#figures"));
}
