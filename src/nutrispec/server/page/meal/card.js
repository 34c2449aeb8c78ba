// An entry's card. It is drawn again after a tap on it, and never for typing or for new values, so no tap is lost.

import { button, chips, failure, html, quiet } from "../dom.js";
import { amountField } from "./amount.js";
import { addFood, isAwaited } from "./entry.js";
import { markedPicture } from "./picture.js";
import { addToPlate, alternativesOf, changeFood, foodRow, questionOf } from "./plate.js";

const WEIGHING = "Weigh it without plate, peel or bone.";

// The view fills one of these for each part of the entry.
const slot = () => html("div", { class: "values" });

function weighingChoice(entry, edit) {
  const choice = (text, separately) =>
    button(text, () => edit(() => (entry.separately = separately)), {
      "aria-pressed": String(entry.separately === separately),
    });
  return html("div", { class: "segments" }, choice("Weigh it all", false), choice("Each food", true));
}

function amountsAndFoods(entry, { edit, typed }) {
  const { foods, separately, question, photo } = entry;
  const isPlate = foods.length > 1;
  const rowOf = (food) => [
    foodRow(entry, food, edit),
    separately && [amountField(`Amount of ${food.name}`, food.amount, food.name, typed), slot()],
  ];
  const list = [
    html(
      "div",
      { class: "foods" },
      foods.map((food) => html("div", {}, rowOf(food))),
    ),
    alternativesOf(entry, edit),
    photo && button("+ A food is missing", () => addToPlate("Add to this plate", entry, edit), { class: "link" }),
  ];
  if (separately) return [questionOf(entry, edit), weighingChoice(entry, edit), quiet(WEIGHING), list];
  const measured = isPlate || question ? null : foods[0].name;
  const weight = [
    amountField(measured ? "Amount" : "Weight of all the food", entry.amount, measured, typed),
    quiet(WEIGHING),
  ];
  return [questionOf(entry, edit), isPlate ? [weighingChoice(entry, edit), weight, list] : [list, weight], slot()];
}

function unreadPhoto(entry, { edit, retry }) {
  const { problem, passing, guesses } = entry.photo;
  if (isAwaited(entry))
    return html("p", { class: "waiting" }, "Looking… A server's first photo can take a few minutes.");
  return [
    failure({ message: `${problem[0].toUpperCase()}${problem.slice(1)}`, passing }, retry),
    chips(
      guesses.map((food) => button(food, () => edit(() => addFood(entry, { food })))),
      button("Name the food", () => addToPlate("Name the food", entry, edit)),
    ),
  ];
}

function scannedFood({ scan, amount }, { typed }) {
  return [
    html(
      "div",
      { class: "scanned" },
      html("h2", {}, scan.predictions[0].id),
      quiet(`Scanned, with the model ${scan.model}`),
    ),
    amountField("Amount", amount, null, typed),
    quiet(WEIGHING),
    slot(),
  ];
}

// The actions are edit(change, undoText), typed(), retry() and remove().
export function entryCard(entry, actions) {
  const { photo, scan, foods } = entry;
  const body = scan ? scannedFood : foods.length ? amountsAndFoods : unreadPhoto;
  const what = photo ? "this photo" : scan ? "this scan" : foods[0].name;
  return html(
    "article",
    { class: "card entry" },
    button("×", actions.remove, { class: "remove", "aria-label": `Remove ${what}` }),
    photo &&
      (markedPicture(photo, foods, (food) => changeFood(entry, food, actions.edit)) ??
        html("p", { class: "quiet no-picture" }, photo.name)),
    html("div", { class: "stack" }, body(entry, actions)),
  );
}
