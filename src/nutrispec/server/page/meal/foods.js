// Foods from the server's tables, and those that this person chose lately.

import { call } from "../api.js";
import { inBrowser } from "../storage.js";

const MOST_FOUND = 12;
const MOST_RECENT = 8;
const known = new Map(); // a promise of each food, by name

export async function searchFoods(words, signal, limit = MOST_FOUND) {
  const { foods } = await call("foods", { query: { q: words, limit }, signal });
  return foods;
}

// The food's table entry and measures, or undefined if they cannot be had now.
export function lookUp(name) {
  if (!known.has(name)) {
    const exact = (foods) => foods.find((food) => food.match === "exact");
    known.set(
      name,
      searchFoods(name, undefined, 1).then(exact, () => void known.delete(name)),
    );
  }
  return known.get(name);
}

export const recentFoods = () => inBrowser.get("recent") ?? [];

export function noteRecent(name) {
  inBrowser.set("recent", [...new Set([name, ...recentFoods()])].slice(0, MOST_RECENT));
}
