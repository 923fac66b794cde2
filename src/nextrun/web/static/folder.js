// A folder's campaigns.

import { attempt, loadPart, onSubmit, send } from "./common.js";

const form = document.forms.start;
const { name, source } = form.elements;

async function begin() {
  const { address } = await send("api/campaigns", { name: name.value, source: source.value });
  location.assign(address);
}

onSubmit(form, () => attempt(form, begin, { locate: ({ field }) => (field === "name" ? name : null) }));
// One at a time: each fits a model, and a click on a campaign should not wait for them all.
for (const place of document.querySelectorAll("[data-part]")) await loadPart(place, "");
