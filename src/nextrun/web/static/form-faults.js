// Puts each of the plan's mistakes beside its field, and makes room for the answer to each question.

import { element } from "./common.js";
import { addItem, itemsOf, labelOf, offer, partOf, read, write } from "./form-tree.js";

const QUESTIONS = ["earlier", "was", "convert", "renamed"];

export const isQuestion = (fault) => fault.remedies.some(({ key }) => QUESTIONS.includes(key));

const lineFor = (list, old) => itemsOf(list).find((item) => read(item).old === old) ?? addItem(list, { old });

// A button in the note, by which the user says that the field is right. It writes what `vouched` gives.
function vouchFor(name, label, vouched) {
  return (row, _, note) => {
    const onclick = () => {
      write(row, vouched(read(row), row.closest("form")));
      partOf(row, name).ariaInvalid = null;
      partOf(row, name).focus();
      note.remove();
      row.dispatchEvent(new Event("input", { bubbles: true }));
    };
    note.append(" ", element("button", { type: "button", className: "quiet", onclick }, label));
    return partOf(row, name);
  };
}

// Each gives the control that takes the answer.
const ASK = {
  earlier: (row) => partOf(row, "earlier"),
  was(row, { about }) {
    offer(partOf(row, "identity"), about ? `was ${about}` : "new");
    return partOf(row, "identity");
  },
  convert(row, { about, offer_text: [factor, offset] }) {
    const line = lineFor(partOf(row, "convert"), about);
    if (factor) write(line, { factor, offset: offset === "0" ? "" : offset });
    return partOf(line, "factor");
  },
  renamed: (row, { about }) => partOf(lineFor(partOf(row, "renamed"), about), "new"),
  as_typed: vouchFor("levels", "It is right as typed", ({ levels }) => ({ as_typed: levels })),
  numbers_in: vouchFor("unit", "They are right as they stand", ({ unit }) => ({ numbers_in: unit })),
  parts: vouchFor("total", "Yes, they do", ({ parts }, form) => {
    const keys = read(form).parameters.map(({ key }) => key);
    return { parts: parts.split("\n").filter((key) => keys.includes(key)).join("\n") };
  }),
};

function follow(place, note) {
  if (place.nextElementSibling?.matches(".fault")) follow(place.nextElementSibling, note);
  else place.after(note);
}

let count = 0;

// Whether the fault has a place on the form.
export function mark(form, fault) {
  const [first, second] = (fault.field ?? "").split(".");
  const row = second ? itemsOf(partOf(form, first) ?? form)[fault.row - 1] : form;
  const part = row && partOf(row, second ?? first);
  if (!part) return false;
  const className = `fault${isQuestion(fault) ? " question" : ""}${fault.message.includes("^") ? " code" : ""}`;
  const note = element("p", { className, id: `plan-fault-${++count}` }, fault.message);
  const asked = fault.remedies.map((remedy) => ASK[remedy.key]?.(row, remedy, note)).filter(Boolean);
  const control = asked[0] ?? (part.dataset.list ? part.querySelector("input:not([type=hidden]), .add") : part);
  if (isQuestion(fault)) control.closest(".past > *").before(note);
  else if (part.dataset.list) part.querySelector(":scope > .add").before(note);
  else {
    note.prepend(element("b", {}, `${labelOf(part).split(",")[0]}: `));
    follow(part.closest(".fields") ?? part.closest(".field"), note);
  }
  for (const each of [control, ...asked]) {
    each.ariaInvalid = "true";
    each.setAttribute("aria-describedby", note.id);
  }
  for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  return true;
}
