// The meal, kept in this browser.

import { inBrowser, onChangeInOtherTab } from "../storage.js";

const NAME = "meal.1"; // the number changes with the shape of an entry

export const emptyMeal = () => ({ began: null, entries: [] });

export const storedMeal = () => inBrowser.get(NAME) ?? emptyMeal();

// Whether it was kept. Where room is short, the pictures go first.
export function storeMeal(meal) {
  const withoutPicture = (entry) => (entry.photo ? { ...entry, photo: { ...entry.photo, picture: null } } : entry);
  return inBrowser.set(NAME, meal) || inBrowser.set(NAME, { ...meal, entries: meal.entries.map(withoutPicture) });
}

export const onMealChangedElsewhere = (action) => onChangeInOtherTab(NAME, action);
