// The field for an amount: a count and its unit. It acts on every key, so it needs no Enter and no blur.

import { button, fill, html } from "../dom.js";
import { hasOwnUnit } from "./entry.js";
import { lookUp } from "./foods.js";

const WEIGHTS = ["g", "oz"];
const MOST_LETTERS = 60;

const gramsText = (grams) => `${Number(grams.toPrecision(3))} g`;

// It edits `amount` in place, and then calls `changed`. With a food's name, it offers that food's measures.
export function amountField(label, amount, name, changed) {
  // A field of type "number" would drop the comma of "120,5".
  const count = html("input", {
    inputmode: "decimal",
    autocomplete: "off",
    enterkeyhint: "done",
    maxlength: MOST_LETTERS,
  });
  const unit = html("select", { "aria-label": "Unit" });
  const shortcuts = name && html("div", { class: "chips one-line" });

  function show() {
    count.value = amount.count;
    unit.value = amount.unit;
    unit.hidden = hasOwnUnit(amount);
  }

  function set(change) {
    Object.assign(amount, change);
    changed();
  }

  // A unit that an earlier food had stays on offer, so that the amount never changes unseen.
  function offer(measures) {
    const texts = new Map([...WEIGHTS, amount.unit].map((one) => [one, one]));
    if (measures.some(({ measure }) => measure === "fl oz")) texts.set("ml", "ml");
    for (const { measure, grams } of measures) texts.set(measure, `${measure} (${gramsText(grams)})`);
    fill(
      unit,
      [...texts].map(([value, text]) => html("option", { value }, text)),
    );
    unit.value = amount.unit;
  }

  function shortcut({ measure }) {
    return button(`1 ${measure}`, () => {
      set({ count: "1", unit: measure });
      show();
    });
  }

  count.addEventListener("input", () => {
    set({ count: count.value });
    unit.hidden = hasOwnUnit(amount);
  });
  count.addEventListener("keydown", ({ key }) => key === "Enter" && count.blur());
  unit.addEventListener("change", () => set({ unit: unit.value }));
  offer([]);
  show();
  if (name) {
    lookUp(name).then((food) => {
      offer(food?.measures ?? []);
      fill(shortcuts, food?.measures.map(shortcut));
    });
  }
  return html(
    "div",
    { class: "amount" },
    html("div", { class: "fields" }, html("label", {}, label, count), unit),
    shortcuts,
  );
}
