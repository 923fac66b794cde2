// The campaign file as text.

import { attempt, onSubmit, send, tell, warnOnLeaving } from "./common.js";

const form = document.forms.editor;
const { text } = form.elements;

async function save() {
  const typed = text.value;
  const saved = await send("api/file", { text: typed, seen: text.defaultValue }, "PUT");
  if (text.value === typed) text.value = saved.text;
  text.defaultValue = saved.text;
  if (document.querySelector("#broken")) location.reload(); // to show whether it is mended
  tell(form, "success", ["Saved. Every run has been kept."]);
}

onSubmit(form, () => attempt(form, save));
warnOnLeaving(() => text.value !== text.defaultValue);
