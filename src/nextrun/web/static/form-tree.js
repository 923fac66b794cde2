// A form as nested data. A [data-list] holds [data-item]s, which hold controls and further lists.

import { element } from "./common.js";

const ownerOf = (node) => node.parentElement.closest("[data-item], form");
const own = (scope, selector) => [...scope.querySelectorAll(selector)].filter((node) => ownerOf(node) === scope);

export const itemsOf = (list) => [...list.querySelectorAll(":scope > [data-item]")];

// The control or list of that name.
export const partOf = (scope, name) => own(scope, `[name="${name}"], [data-list="${name}"]`)[0];

export function read(scope) {
  const controls = own(scope, "[name]").map((each) => [each.name, each.type === "checkbox" ? each.checked : each.value]);
  const lists = own(scope, "[data-list]").map((list) => [list.dataset.list, itemsOf(list).map(read)]);
  return Object.fromEntries([...controls, ...lists]);
}

export function write(scope, data) {
  for (const [name, value] of Object.entries(data)) {
    const part = partOf(scope, name);
    if (!part) continue;
    if (part.dataset.list) writeList(part, value);
    else if (part.type === "checkbox") part.checked = value;
    else if (part.value !== value) {
      if (part.options) offer(part, value);
      part.value = value;
    }
  }
}

// An item that stays is changed in place, since the user may be typing in it.
function writeList(list, wanted) {
  const present = new Map(itemsOf(list).map((item, i) => [partOf(item, "key")?.value ?? i, item]));
  const items = wanted.map((data, i) => present.get(data.key ?? i) ?? addItem(list));
  for (const item of present.values()) if (!items.includes(item)) item.remove();
  items.forEach((item, i) => {
    const there = itemsOf(list)[i];
    if (there !== item) there.before(item);
    write(item, wanted[i]);
  });
}

export function offer(select, value) {
  if (![...select.options].some((option) => option.value === value)) select.append(element("option", { value }, value));
}

export function addItem(list, data = {}) {
  const item = list.querySelector(":scope > template").content.firstElementChild.cloneNode(true);
  list.querySelector(":scope > .add").before(item);
  write(item, data);
  return item;
}

// A part with data-when="kind:range,numbers" is shown only while its item's `kind` is one of those.
// A space means “and”, and a bar “or”.
export function showRelevant(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const holds = ([name, choices]) => choices.split(",").includes(partOf(ownerOf(part), name).value);
    part.hidden = !part.dataset.when.split("|").some((tests) => tests.split(" ").every((test) => holds(test.split(":"))));
  }
}

export function labelOf(part) {
  return (part.closest("label")?.querySelector("span") ?? part.querySelector(":scope > legend, :scope > h2"))?.textContent;
}

// Whether it holds something other than it starts with.
export function isSet(part) {
  if (part.dataset.list) return itemsOf(part).length > 0;
  return part.type === "checkbox" ? part.checked : part.options ? part.selectedIndex > 0 : part.value.trim() !== "";
}
