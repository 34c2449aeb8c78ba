// The view of a meal: its entries, and what happens to them.

import { call } from "../api.js";
import { $, button, fill, notice } from "../dom.js";
import { formOf } from "../files.js";
import { entryCard } from "./card.js";
import { foodEntry, isAwaited, photoEntry, scanEntry, takePhotoResult } from "./entry.js";
import { pickFood } from "./picker.js";
import { fileOf, pictureOf } from "./picture.js";
import { emptyMeal, onMealChangedElsewhere, storedMeal, storeMeal } from "./store.js";
import { addUp } from "./totals.js";

const cards = new WeakMap(); // of each entry
const unsent = new WeakMap(); // the file of each photo that has no answer yet
let offer;
let meal;

function update() {
  $("welcome").hidden = meal.entries.length > 0;
  addUp(meal, cards, drawAll);
}

// Any change ends the offer to undo the one before.
function changed(...notices) {
  const isKept = storeMeal(meal);
  fill(
    $("meal-notice"),
    notices,
    !isKept && notice("wary", "This browser cannot keep the meal, so a reload would lose it."),
  );
  update();
}

function undoOffer(text) {
  const before = structuredClone(meal);
  return notice(
    "plain",
    text,
    button("Undo", () => {
      open(before);
      changed();
    }),
  );
}

function cardOf(entry) {
  const card = entryCard(entry, {
    edit(change, undoText) {
      const undo = undoText && undoOffer(undoText);
      change();
      redraw(entry);
      changed(undo);
    },
    typed: () => changed(),
    retry: () => readPhoto(entry),
    remove() {
      const undo = undoOffer("Removed.");
      meal.entries.splice(meal.entries.indexOf(entry), 1);
      card.remove();
      changed(undo);
    },
  });
  cards.set(entry, card);
  return card;
}

// The keyboard's focus stays on the button of the same name.
function redraw(entry) {
  const nameOf = (node) => node.ariaLabel ?? node.textContent;
  const old = cards.get(entry);
  const focused = old.contains(document.activeElement) && nameOf(document.activeElement);
  const card = cardOf(entry);
  const oldSlots = old.querySelectorAll(".values");
  card.querySelectorAll(".values").forEach((slot, at) => oldSlots[at] && slot.replaceWith(oldSlots[at])); // keeps the height
  old.replaceWith(card);
  [...card.querySelectorAll("button")].find((one) => nameOf(one) === focused)?.focus({ preventScroll: true });
}

function drawAll() {
  fill($("entries"), meal.entries.map(cardOf));
  update();
}

function open(other) {
  meal = other;
  drawAll();
  meal.entries.filter(isAwaited).forEach(readPhoto);
}

function add(entry) {
  if (!meal.entries.length) meal.began = Date.now();
  meal.entries.push(entry);
  $("entries").append(cardOf(entry));
  changed();
  cards.get(entry).scrollIntoView();
}

async function readPhoto(entry) {
  const { photo } = entry;
  const refresh = () => {
    if (!meal.entries.includes(entry)) return;
    redraw(entry);
    changed();
  };
  const file = unsent.get(entry) ?? (photo.picture && fileOf(photo));
  photo.problem = "";
  try {
    if (!file) throw new Error(`${photo.name} was not read. Choose it again.`);
    photo.picture ??= await pictureOf(file);
    refresh();
    const { predictions } = await call("photo", { body: await formOf([file], offer.mostBytes) });
    takePhotoResult(entry, predictions[0]);
    unsent.delete(entry);
  } catch (error) {
    Object.assign(photo, { problem: error.message, passing: Boolean(error.passing) });
  }
  refresh();
}

export function addPhotos(files) {
  for (const file of files) {
    const entry = photoEntry(file.name);
    unsent.set(entry, file);
    add(entry);
    readPhoto(entry);
  }
}

export const addScan = (scan) => add(scanEntry(scan));

function startAfresh() {
  const undo = undoOffer("The last meal is cleared.");
  open(emptyMeal());
  changed(undo);
  scrollTo(0, 0);
}

// To the first thing that stands in the way of a total, or else to the total.
function showWhatMatters() {
  const obstacle = $("entries").querySelector(".notice, .waiting, .unweighed");
  (obstacle ?? $("total")).scrollIntoView({ block: "center", behavior: "smooth" });
}

export function startMeal(served) {
  offer = served;
  $("take").hidden = !offer.photo;
  if (!offer.photo) $("photo-step").textContent = "Add a food by name, or a scan.";
  $("take").addEventListener("click", () => $("camera").click());
  $("choose-for-meal").addEventListener("click", () => $("files").click());
  $("add-food").addEventListener("click", () => pickFood("Add a food", [], (choice) => add(foodEntry(choice))));
  $("new-meal").addEventListener("click", startAfresh);
  $("summary").addEventListener("click", showWhatMatters);
  onMealChangedElsewhere(() => {
    meal = storedMeal();
    drawAll();
  });
  open(storedMeal());
}
