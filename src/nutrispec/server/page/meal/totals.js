// Has the server add up the meal, and shows the answer. No figure stays in sight once the meal has changed.

import { call, turns } from "../api.js";
import { $, failure, fill, html, quiet } from "../dom.js";
import { saveCsv } from "../files.js";
import { isAwaited, partsOf } from "./entry.js";
import { partValues, totalSummary, totalValues } from "./values.js";

const PAUSE = 120; // ms after a key, so that a number is sent once
const nextTurn = turns();
let timer;

const beganText = ({ began }) =>
  `Begun ${new Date(began).toLocaleString("en-GB", { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" })}.`;

// Why there is no total, or "". A total of only some entries would be too low.
function whatIsOpen(entries, parts, rows) {
  if (entries.some(isAwaited)) return "a photo is being read";
  if (entries.some((entry) => entry.photo && !entry.foods.length)) return "a photo has no foods";
  if (parts.some(({ item }) => !item)) return "a question is open";
  if (rows.some((row) => !row.accepted)) return "an item needs a correction";
  const count = parts.filter(({ amount }) => !amount).length;
  return count ? `${count === 1 ? "an amount is" : `${count} amounts are`} missing` : "";
}

function showNoTotal(meal, text, ...more) {
  fill(
    $("total-values"),
    html("div", {}, html("h2", {}, "Total"), quiet(beganText(meal))),
    more.length ? more : quiet(text),
  );
  fill($("summary"), text);
}

function showAnswer(meal, cards, answer) {
  const rows = answer.items.values();
  for (const entry of meal.entries) {
    const slots = cards.get(entry).querySelectorAll(".values");
    partsOf(entry).forEach(
      (part, at) => slots[at] && fill(slots[at], partValues(part, part.item && rows.next().value)),
    );
  }
  const open = whatIsOpen(meal.entries, meal.entries.flatMap(partsOf), answer.items);
  if (open) {
    showNoTotal(meal, `No total yet: ${open}.`);
    return;
  }
  fill($("total-values"), totalValues(answer, beganText(meal)));
  fill($("summary"), totalSummary(answer));
  const day = new Date(meal.began).toLocaleString("sv").slice(0, 16).replace(/[ :]/g, "-"); // Swedish dates are ISO's
  $("save-meal").onclick = () => saveCsv(`meal-${day}.csv`, answer.csv);
  $("save-meal").disabled = false;
}

async function ask(meal, cards, retry, signal) {
  const parts = meal.entries.flatMap(partsOf).filter(({ item }) => item);
  const items = parts.map(({ item, amount }) => ({ ...item, amount: amount || "100 g" }));
  try {
    const answer = items.length
      ? await call("meal", { query: { format: "both" }, body: { items }, signal })
      : { items };
    showAnswer(meal, cards, answer);
  } catch (error) {
    if (signal.aborted) return;
    for (const slot of $("entries").querySelectorAll(".values")) fill(slot, failure(error, retry));
    showNoTotal(meal, "No total: the meal could not be added up.", failure(error, retry));
  }
  $("meal").ariaBusy = "false";
}

// `cards` holds each entry's card.
export function addUp(meal, cards, retry) {
  const signal = nextTurn();
  const isEmpty = !meal.entries.length;
  clearTimeout(timer);
  $("total").hidden = $("summary").hidden = isEmpty;
  $("save-meal").disabled = true;
  $("meal").ariaBusy = String(!isEmpty);
  if (!isEmpty) timer = setTimeout(() => ask(meal, cards, retry, signal), PAUSE);
}
