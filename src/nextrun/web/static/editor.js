// The campaign file as text, with numbered lines.

import { attempt, element, get, onSubmit, send, tell, warnOnLeaving } from "./common.js";

const form = document.forms.editor;
const { text } = form.elements;
const gutter = form.querySelector(".gutter");
const mistakes = form.querySelector("#mistakes");
const isEdited = () => text.value !== text.defaultValue.replaceAll("\r\n", "\n");

// Each mistake, with the text of its line: a mark follows that as lines come and go above it.
let marks = [];

function lineOf({ row, written }, lines) {
  const places = lines.flatMap((line, i) => (line === written ? [i + 1] : []));
  return places.sort((a, b) => Math.abs(a - row) - Math.abs(b - row))[0];
}

function goTo(row) {
  const lines = text.value.split("\n");
  const end = lines.slice(0, row).join("\n").length;
  text.focus();
  text.setSelectionRange(end, end);
  text.scrollTop = gutter.children[row - 1].offsetTop - text.clientHeight / 2;
}

function draw() {
  const lines = text.value.split("\n");
  const rows = marks.map((mark) => lineOf(mark, lines));
  gutter.replaceChildren(...lines.map((_, i) => element("div", { className: rows.includes(i + 1) ? "marked" : "" }, i + 1)));
  gutter.scrollTop = text.scrollTop;
  mistakes.replaceChildren(
    ...marks.map(({ message }, i) => {
      const place = rows[i] ? element("button", { type: "button", className: "quiet", onclick: () => goTo(rows[i]) }, `Line ${rows[i]}`) : "Changed since:";
      return element("li", { className: rows[i] ? "" : "note" }, place, " ", element("span", {}, message));
    }),
  );
  text.ariaInvalid = rows.some(Boolean) ? "true" : null;
}

function mark(faults, checked) {
  const lines = checked.split("\n");
  marks = faults.filter(({ row }) => row).map(({ row, message }) => ({ row, message, written: lines[row - 1] }));
  marks.sort((a, b) => a.row - b.row);
  draw();
}

function show(saved) {
  text.defaultValue = text.value = saved;
  draw();
}

async function save() {
  const typed = text.value;
  let saved;
  try {
    saved = await send("api/file", { text: typed, seen: text.defaultValue }, "PUT");
  } catch (failure) {
    mark(failure.faults ?? [], typed);
    if (!marks.length || marks.length < failure.faults.length) throw failure;
    tell(form, "error", ["Nothing was saved. See the marked lines."]);
    goTo(marks[0].row);
    return;
  }
  mark([], typed);
  if (text.value === typed) show(saved.text);
  text.defaultValue = saved.text;
  if (document.querySelector("#broken")) location.reload(); // to show whether it is mended
  if (isEdited()) tell(form, "warning", ["What you typed while the file was being saved is not saved yet."]);
  else tell(form, "success", ["Saved. Every run has been kept."]);
}

onSubmit(form, () => attempt(form, save));
text.addEventListener("input", () => {
  form.querySelector(".messages .success")?.remove();
  draw();
});
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
mark(JSON.parse(form.dataset.faults), text.value);
warnOnLeaving(isEdited);
// Back may bring the page as it once was.
addEventListener("pageshow", async ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  const now = await get("api/file");
  if (!isEdited()) show(now.text);
});
