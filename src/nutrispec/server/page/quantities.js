// The quantities in a row of results, as text and as bars.

import { html, svg } from "./dom.js";

export const percent = (share) => `${Math.round(100 * share)}%`;

// The row's own columns say what it holds: each quantity comes with its `_low` and `_high`.
export function quantitiesIn(row, targets = []) {
  return Object.keys(row)
    .filter((name) => name !== "grams" && `${name}_low` in row)
    .map((name) => {
      const [, nutrient, unit] = name.match(/^(.*?)(?:_(g|kcal))?$/s);
      const target = targets.find((one) => one.name === name) ?? { nutrient, unit };
      const twin = targets.some((one) => one !== target && one.nutrient === target.nutrient);
      const title = (!twin && target.nutrient) || name;
      return { ...target, title, value: row[name], low: row[`${name}_low`], high: row[`${name}_high`] };
    })
    .sort((one, other) => (other.nutrient === "energy") - (one.nutrient === "energy"));
}

// No more digits than the interval can bear, and its ends rounded outwards.
export function valueAndRange({ value, low, high, unit }) {
  const digits = Math.min(Math.max(-Math.floor(Math.log10((high - low) / 4 || 0.1)), 0), 6);
  const scale = 10 ** digits;
  const ends = [Math.floor(low * scale + 1e-9), Math.ceil(high * scale - 1e-9)];
  return [
    html("strong", {}, `${value.toFixed(digits)} ${unit ?? ""}`.trim()),
    " ",
    html("span", { class: "ends" }, ends.map((end) => (end / scale).toFixed(digits)).join(" to ")),
  ];
}

// A bar from `from` to `to`, filled to the value, with the interval over it.
function intervalBar({ value, low, high }, from, to) {
  const at = (amount) => (100 * (amount - from)) / (to - from || 1);
  return svg(
    "svg",
    { class: "bar", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 2, width: "100%", height: 10, rx: 3 }),
    svg("rect", { class: "level", y: 2, width: `${at(value)}%`, height: 10, rx: 3 }),
    svg("rect", { class: "interval", x: `${at(low)}%`, y: 2, width: `${at(high) - at(low)}%`, height: 10, rx: 2 }),
    svg("line", { class: "value", x1: `${at(value)}%`, x2: `${at(value)}%`, y1: -1, y2: 15 }),
  );
}

// Quantities in one unit share a scale. One with no value shows the word `absent`.
export function quantityBars(quantities, absent) {
  const known = quantities.filter((one) => one.value !== null);
  return quantities.map((quantity) => {
    const name = html(
      "span",
      { class: "name" },
      quantity.title,
      quantity.computed && html("span", { class: "quiet" }, " computed"),
    );
    if (quantity.value === null)
      return html("div", { class: "nutrient" }, name, html("span", { class: "absent" }, absent));
    const alike = known.filter((one) => one === quantity || (one.unit && one.unit === quantity.unit));
    const from = Math.min(0, ...alike.map((one) => one.low));
    const to = 1.1 * Math.max(0, ...alike.map((one) => one.high));
    const figures = html("span", { class: "figures" }, valueAndRange(quantity));
    return html("div", { class: "nutrient" }, name, figures, intervalBar(quantity, from, to));
  });
}
