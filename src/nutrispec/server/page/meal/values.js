// The nutrients of a part and of the whole meal, as the server gave them.

import { badge, html, notice, quiet } from "../dom.js";
import { quantitiesIn, quantityBars, valueAndRange } from "../quantities.js";

const GRADES = {
  narrow: { text: "Narrow range", tone: "good" },
  rough: { text: "Rough", tone: "wary", advice: "The range is wide. Weighing, and naming each food, narrow it." },
  "too wide to act on": {
    text: "Too wide to act on",
    tone: "bad",
    advice: "Do not act on this total. To narrow it, check the foods and weigh each one.",
  },
};
const SOURCES = {
  photo: "estimated from the photo",
  "USDA table": "from the table",
  "your foods": "from your own foods",
  scan: "from the scan",
};

const gradeBadge = ({ precision }) => precision in GRADES && badge(GRADES[precision].text, GRADES[precision].tone);

const known = (row) => quantitiesIn(row).filter((quantity) => quantity.value !== null);

// The first two that it has: energy and carbohydrate, as a rule.
function headline(row) {
  const cell = (quantity) =>
    html(
      "div",
      {},
      html("span", { class: "name" }, quantity.title),
      html("span", { class: "figures" }, valueAndRange(quantity)),
    );
  return html("div", { class: "headline" }, known(row).slice(0, 2).map(cell));
}

function weightText({ grams, grams_low: low, grams_high: high }) {
  const rounded = (weight) => Number(weight.toPrecision(4));
  return low === high
    ? `${rounded(grams)} g`
    : `about ${Math.round(grams)} g (${Math.floor(low)} to ${Math.ceil(high)})`;
}

// A part with no amount yet has the row of 100 g.
export function partValues({ item, amount }, row) {
  if (!item) return notice("wary", "Answer the question to get values.");
  if (!row.accepted) return notice("bad", row.reason);
  const basis = amount ? `In ${weightText(row)}` : "No amount yet. Per 100 g";
  return html(
    "div",
    { class: amount ? "portion" : "portion unweighed" },
    html(
      "div",
      { class: "heading" },
      html("p", { class: "basis" }, `${basis}, ${SOURCES[row.source] ?? row.source}`),
      amount && gradeBadge(row),
    ),
    headline(row),
    quiet(row.note),
    quiet(row.reason),
  );
}

export function totalValues({ total, notes }, began) {
  const grade = GRADES[total.precision];
  return [
    html("div", { class: "heading" }, html("h2", {}, "Total"), gradeBadge(total)),
    quiet(`In ${weightText(total)}. ${began}`),
    grade?.advice && notice(grade.tone, grade.advice),
    html("div", { class: `stack ${grade?.tone}` }, quantityBars(quantitiesIn(total), "unknown")),
    total.reason && notice("wary", `Note: ${total.reason}`),
    notes.length > 0 && html("details", {}, html("summary", {}, "What the ranges mean"), notes.map(quiet)),
  ];
}

export const totalSummary = ({ total }) => [headline(total), gradeBadge(total)];
