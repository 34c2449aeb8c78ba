// The foods of an entry, with the controls that fix them. `edit` runs a change, and draws the entry again.

import { button, chips, html, notice, quiet } from "../dom.js";
import { percent } from "../quantities.js";
import { addFood, removeFood, renameFood, setShare, SHARE_STEP } from "./entry.js";
import { lookUp } from "./foods.js";
import { pickFood } from "./picker.js";
import { markClass } from "./picture.js";

const MOST_ALTERNATIVES = 4;

export function changeFood(entry, food, edit) {
  const likely = entry.photo ? [food.name, ...food.alternatives] : [];
  pickFood(`Change ${food.name}`, likely, (choice) => edit(() => renameFood(entry, food, choice)));
}

// What the photo took for another reading of a food is often a food that lies beside it.
export function addToPlate(title, entry, edit) {
  const likely = new Set(entry.foods.flatMap((food) => food.alternatives));
  for (const { name } of entry.foods) likely.delete(name);
  pickFood(title, [...likely], (choice) => edit(() => addFood(entry, choice)));
}

const renameChips = (names, entry, food, edit) =>
  chips(names.map((name) => button(name, () => edit(() => renameFood(entry, food, { food: name })))));

export function questionOf(entry, edit) {
  if (!entry.question) return null;
  const { text, options, about } = entry.question;
  const food = entry.foods[about];
  const choices = renameChips(options, entry, food, edit);
  choices.append(button("Something else", () => changeFood(entry, food, edit)));
  return html("div", { class: "question" }, notice("wary", text, choices));
}

// One line, which a tap opens in full.
function tableEntry(name) {
  const text = html("summary", {});
  lookUp(name).then((food) => (text.textContent = food?.entry ?? ""));
  return html("details", { class: "table-entry" }, text);
}

function shareStepper(entry, food, edit) {
  const step = (sign, text, word) => {
    const share = (Math.round(food.share / SHARE_STEP) + sign) * SHARE_STEP;
    const disabled = share < SHARE_STEP / 2 || share > 1 - SHARE_STEP / 2;
    return button(text, () => edit(() => setShare(entry, food, share)), {
      "aria-label": `${word} ${food.name}`,
      disabled,
    });
  };
  const share = html("span", { class: "share", title: "Its share of the weight" }, percent(food.share));
  return html("div", { class: "stepper" }, step(-1, "−", "Less"), share, step(1, "+", "More"));
}

export function foodRow(entry, food, edit) {
  const at = entry.foods.indexOf(food);
  const isAsked = entry.question?.about === at;
  const isOneOfMany = entry.foods.length > 1;
  const name = html("span", { class: "name" }, isAsked ? `${entry.question.options.join(" or ")}?` : food.name);
  return html(
    "div",
    { class: "food" },
    entry.photo?.picture && html("span", { class: `pin ${markClass(at)}` }, String(at + 1)),
    button(name, () => changeFood(entry, food, edit), { class: "change", "aria-label": `Change ${food.name}` }),
    isOneOfMany &&
      button("×", () => edit(() => removeFood(entry, food), `Removed ${food.name}.`), {
        class: "remove",
        "aria-label": `Remove ${food.name}`,
      }),
    html(
      "div",
      { class: "under" },
      !isAsked && tableEntry(food.name),
      isOneOfMany && !entry.separately && shareStepper(entry, food, edit),
    ),
  );
}

// For a photo of one food. On a fuller plate they are offered when a food is tapped.
export function alternativesOf(entry, edit) {
  const [food, ...others] = entry.foods;
  if (!entry.photo || others.length || entry.question || !food.alternatives.length) return null;
  const names = food.alternatives.slice(0, MOST_ALTERNATIVES);
  return html("div", {}, quiet("Or is it one of these?"), renameChips(names, entry, food, edit));
}
