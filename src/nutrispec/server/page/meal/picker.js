// The sheet in which a food is chosen, with search as you type.

import { turns } from "../api.js";
import { $, button, failure, fill, html, quiet } from "../dom.js";
import { lookUp, noteRecent, recentFoods, searchFoods } from "./foods.js";

const nextTurn = turns();
let asked; // { likely, choose }
let searching = Promise.resolve([]);

function pick(choice) {
  if (!$("picker").open) return;
  $("picker").close();
  noteRecent(choice.food);
  asked.choose(choice);
}

function facts({ energy_kcal: energy, carbohydrate_g: carbohydrate, entry }) {
  const values = [
    energy !== null && `${Math.round(energy)} kcal`,
    carbohydrate !== null && `${Math.round(carbohydrate)} g carbohydrate`,
  ];
  return [html("span", {}, `${values.filter(Boolean).join(", ")} per 100 g`), html("span", {}, entry)];
}

// `described` may be a promise. The button has its full height at once, so that nothing moves under a finger.
function option(choice, described) {
  const about = html("span", { class: "about" });
  Promise.resolve(described).then((food) => food && fill(about, facts(food)));
  const name = html(
    "span",
    { class: "name" },
    choice.food,
    choice.amount && html("span", { class: "quiet" }, ` · ${choice.amount}`),
  );
  return button([name, about], () => pick(choice), { class: "option" });
}

const group = (title, names) => names.length > 0 && [quiet(title), names.map((food) => option({ food }, lookUp(food)))];

// Gives the foods that it has listed.
async function search() {
  const signal = nextTurn();
  const words = $("search").value.trim();
  if (!words) {
    const recent = recentFoods().filter((name) => !asked.likely.includes(name));
    fill($("found"), group("Likely", asked.likely), group("Recent", recent));
    return [];
  }
  try {
    const foods = await searchFoods(words, signal);
    fill(
      $("found"),
      foods.map((food) => option(food, food)),
      !foods.length && quiet("No food comes near these words. Try a plainer name."),
    );
    return foods;
  } catch (error) {
    if (!signal.aborted) fill($("found"), failure(error, startSearch));
    return [];
  }
}

function startSearch() {
  searching = search();
}

// `choose` gets { food, amount }. The `likely` names are offered before anything is typed.
export function pickFood(title, likely, choose) {
  asked = { likely, choose };
  $("picker-title").textContent = title;
  $("search").value = "";
  startSearch();
  $("picker").showModal();
}

$("search").addEventListener("input", startSearch);
$("picker-close").addEventListener("click", () => $("picker").close());
// Enter takes a food only if the words name it and no other. Otherwise it puts the keyboard away.
$("search-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const exact = (await searching).filter((food) => food.match === "exact");
  if (exact.length === 1) pick(exact[0]);
  else $("found").querySelector("button")?.focus();
});
