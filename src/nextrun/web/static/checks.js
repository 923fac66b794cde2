// What was found in the readings, and a way to repeat a run that is in doubt.

import { attempt, onSubmit, send, showPlanned } from "./common.js";
import { loadAnswer } from "./figures.js";

if (await loadAnswer(document.querySelector("#checks"))) {
  const { slips } = document.forms;
  const repeat = async ({ value, dataset: { note } }) => {
    const { added } = await send("api/record", { rows: [{ ...JSON.parse(value), status: "pending", note }], new: true });
    showPlanned({ rows: added.map((run) => ({ run })), notes: [] });
  };
  onSubmit(slips, ({ submitter }) => attempt(slips, () => repeat(submitter)));
}
