import { loadAnswer } from "./figures.js";

await loadAnswer(document.querySelector("#checks"));
