// Pastes a block of cells from a spreadsheet into the table of pending runs.

import { clearFaults, tell } from "./common.js";
import { facts, remember } from "./edits.js";

// A spreadsheet puts quotes round a cell that holds a line break.
const CELL = /(?:"((?:[^"\t]|"")*)"|([^\t\n]*))([\t\n])/gy;
const POINT_OR_THOUSANDS = /^[^\w.,]*[1-9]\d{0,2}\.\d{3}(?![\d.,])/;

function blockOf(text) {
  const block = [[]];
  for (const [, quoted, plain, end] of text.replace(/\r\n?/g, "\n").replace(/(?<!\n)$/, "\n").matchAll(CELL)) {
    block.at(-1).push((plain ?? quoted.replaceAll('""', '"').replace(/\s*\n\s*/g, " ")).trim());
    if (end === "\n") block.push([]);
  }
  return block.slice(0, -1);
}

const fieldOf = (cell) => cell.querySelector("[name]");
const optionFor = (select, text) => [...select.options].find(({ value }) => value.toLowerCase() === text.toLowerCase())?.value;

// Each field with its new value, if the block's columns go to these of the table. Null unless all of it fits.
function placed(block, rows, columns) {
  const width = block[0].length;
  if (block.length > rows.length || width > columns.length || block.some(({ length }) => length !== width)) return null;
  const pairs = block.flatMap((line, i) => line.map((text, j) => [fieldOf(rows[i].cells[columns[j]]), text]));
  const filled = pairs.filter(([field]) => field).map(([field, text]) => [field, field.options ? optionFor(field, text) : text]);
  return filled.some(([, value]) => value === undefined) ? null : filled;
}

const transposed = (block) => block[0].map((_, j) => block.map((line) => line[j] ?? ""));

// For a field that holds a long curve: a text for each curve in the block, be they rows or columns.
function curvesIn(block, count) {
  const [across, down] = [block, transposed(block)].map((lines) => lines.every(({ length }) => length === count) && lines);
  return across && down ? null : (across || down || null)?.map((line) => line.join("; "));
}

// In a form for one run. Anything but one whole curve goes in as it is, and is refused on saving.
export function pasteCurve(event) {
  const { target, clipboardData } = event;
  const text = clipboardData.getData("text");
  if (!target.dataset?.readings || !/[\t\n]/.test(text)) return;
  event.preventDefault();
  target.value = blockOf(text).flat().join("; ");
  target.dispatchEvent(new Event("input", { bubbles: true }));
}

function pasteCurves(form, rows, start, block) {
  const count = Number(start.dataset.readings);
  const texts = curvesIn(block, count);
  if (texts && texts.length <= rows.length) {
    const pairs = texts.map((text, i) => [fieldOf(rows[i].cells[start.closest("td").cellIndex]), text]);
    if (texts.length === 1) return fillOrAsk(form, pairs);
    // One of them may be the places.
    return tell(form, "warning", [`Nothing is pasted yet. The block has ${texts.length} lines of ${count} cells. Is each the curve of one run?`], {
      [`Yes: fill ${texts.length} runs`]: () => fillOrAsk(form, pairs),
    });
  }
  return tell(form, "error", [
    `${start.name} takes ${count} readings, and the copied block has ${block.length} × ${block[0].length} cells, so nothing was pasted. ` +
      "Copy one row or one column, without its header or its places.",
  ]);
}

function fill(form, pairs) {
  if (!pairs[0][0].isConnected) return tell(form, "warning", ["The table has changed meanwhile. Paste the block again."]);
  for (const [field, value] of pairs) field.value = value;
  remember(form, pairs.map(([field]) => field));
  clearFaults(form);
  return tell(form, "", []);
}

// Where sheets have decimal commas, 1.125 is a thousand from a spreadsheet, and a fraction from one of these pages.
function fillOrAsk(form, pairs) {
  const doubtful = ([field, text]) => facts(form).decimal === "," && field.closest(".number") && POINT_OR_THOUSANDS.test(text);
  const readings = ([field, text]) => (field.dataset.readings ? text.split("; ") : [text]).map((each) => [field, each]);
  const [, example] = pairs.flatMap(readings).find(doubtful) ?? [];
  if (!example) return fill(form, pairs);
  const reading = (mark) => [
    `It is ${example.replace(".", mark)}`,
    () => fill(form, pairs.map((pair) => [pair[0], readings(pair).map((each) => (doubtful(each) ? each[1].replace(".", mark) : each[1])).join("; ")])),
  ];
  return tell(form, "warning", [`Nothing is pasted yet: ${example} reads two ways.`], Object.fromEntries(["", ","].map(reading)));
}

// Whether the block's first row or column is the places of the short curve that starts at this field.
function hasPlaces(start, block) {
  const fields = [...start.closest("tr").querySelectorAll("[name]")];
  const places = fields.slice(fields.indexOf(start)).slice(0, Number(start.dataset.points)).map(({ name }) => Number(name.split("_").at(-1)));
  const heads = (lines) => lines.length > 1 && places.every((place, j) => parseFloat(lines[0][j]?.replace(",", ".")) === place);
  return heads(block) || heads(transposed(block));
}

// Nothing is pasted unless it is clear where all of it goes: a block that slipped would be a silent mistake.
export function pasteBlock(form, rows, start, text) {
  const block = blockOf(text);
  if (start.dataset.readings) return pasteCurves(form, rows, start, block);
  if (start.dataset.points && hasPlaces(start, block)) {
    return tell(form, "error", ["The copied block starts with the curve’s places, so nothing was pasted. Copy only the readings."]);
  }
  if (block.length !== Number(start.dataset.points) || block[0].length > 1) return pasteCells(form, rows, start, block);
  // A column as long as the curve that starts here.
  const across = () => pasteCells(form, rows, start, transposed(block));
  if (block.length > rows.length) return across();
  return tell(form, "warning", ["Nothing is pasted yet. Is the column one run’s curve, or one point of several runs?"], {
    "The curve of this run": across,
    [`${start.name} of ${block.length} runs`]: () => pasteCells(form, rows, start, block),
  });
}

function pasteCells(form, rows, start, block) {
  const cells = [...rows[0].cells].slice(start.closest("td").cellIndex).filter((cell) => !cell.matches(".chance"));
  // A block may hold the outcomes that nextrun works out, or leave them out.
  const [withThem, without] = [cells, cells.filter(fieldOf)].map((some) => placed(block, rows, some.map(({ cellIndex }) => cellIndex)));
  const crossed = cells.slice(0, block[0].length).filter((cell) => !fieldOf(cell)).map(({ dataset }) => dataset.label).join(" and ");
  if (crossed && withThem && without) {
    return tell(form, "warning", [`Nothing is pasted yet. Does the block include ${crossed}, which nextrun works out itself?`], {
      "Yes: skip those cells": () => fillOrAsk(form, withThem),
      "No: every cell is to be pasted": () => fillOrAsk(form, without),
    });
  }
  if (withThem || without) return fillOrAsk(form, withThem ?? without);
  return tell(form, "error", [
    `The copied block (${block.length} × ${block[0].length} cells) does not fit the table from that cell on, so nothing was pasted. ` +
      "Copy only the values, or paste the table with its headers under “Record a sheet”.",
  ]);
}
