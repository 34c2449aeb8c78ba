import { chip, html } from "./dom.js";
import { intervalBar, spectrumPlot } from "./plot.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const quiet = (text) => text && html("p", { class: "quiet" }, text);

// The row's own columns say what it holds: each quantity comes with its `_low` and `_high`.
function amountsIn(row, targets) {
  return Object.keys(row)
    .filter((name) => row[name] !== null && `${name}_low` in row)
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
function amountText({ value, low, high, unit }) {
  const digits = Math.min(Math.max(-Math.floor(Math.log10((high - low) / 4 || 0.1)), 0), 6), scale = 10 ** digits;
  const ends = [Math.floor(low * scale + 1e-9), Math.ceil(high * scale - 1e-9)];
  const range = ends.map((end) => (end / scale).toFixed(digits)).join(" to ");
  return [html("strong", {}, `${value.toFixed(digits)} ${unit ?? ""}`.trim()), html("span", { class: "quiet" }, range)];
}

// Quantities in one unit share a scale.
function nutrient(amount, amounts) {
  const alike = amounts.filter((one) => one === amount || (one.unit && one.unit === amount.unit));
  const from = Math.min(0, ...alike.map((one) => one.low)), to = 1.1 * Math.max(0, ...alike.map((one) => one.high));
  return html(
    "div",
    { class: "nutrient" },
    html("span", { class: "name" }, amount.title, amount.computed && html("span", { class: "quiet" }, " computed")),
    html("span", { class: "amount" }, amountText(amount)),
    intervalBar(amount, from, to),
  );
}

function basisText(row, model) {
  if (!model) return row.grams ? `Amounts in ${row.grams} g.` : "Amounts per 100 g. Give the weight to get totals.";
  const fibre = { true: " Carbohydrate includes fibre.", false: " Carbohydrate excludes fibre." };
  const constants = Object.entries(model.constants).map(([name, grams]) => ` The model takes ${name} to be ${grams} g.`);
  const intervals = `Amounts ${row.basis}, with ${percent(model.coverage)} intervals.`;
  return intervals + (fibre[model.carbohydrate_includes_fibre] ?? "") + constants.join("");
}

function choices(question, foods, correct) {
  const chips = foods.map((food) => chip(food, () => correct(food)));
  return chips.length > 0 && html("div", {}, quiet(question), html("div", { class: "chips" }, chips));
}

// `model` is absent for a photo that was named with no training.
export function resultCard(row, { model, spectrum, picture, width, correct }) {
  const amounts = amountsIn(row, model?.targets ?? []), named = row.food ?? row.label;
  const thumbnail = picture && html("img", { src: picture, alt: "" });
  thumbnail?.addEventListener("error", () => thumbnail.remove()); // browsers show neither HEIC nor TIFF
  const sureness = named && row.confidence && ` · ${percent(Math.min(row.confidence, 0.99))} confidence`;
  return html(
    "div",
    { class: row.accepted ? "accepted" : "rejected" },
    html(
      "div",
      { class: "title" },
      thumbnail,
      html(
        "div",
        {},
        html("h2", named ? { class: "name" } : {}, named ?? (picture ? "Photo" : row.id)),
        quiet(named || picture ? row.id + (sureness || "") : model && `Model: ${model.name}`),
      ),
      html("span", { class: "verdict" }, row.accepted ? "Accepted" : "Rejected"),
    ),
    row.reason && html("p", { class: "reason" }, html("strong", {}, row.accepted ? "Note: " : "No values: "), row.reason),
    amounts.map((amount) => nutrient(amount, amounts)),
    amounts.length > 0 && quiet(basisText(row, model)),
    correct && choices(named ? "Or is it one of these?" : "If it is just one of these, choose it", row.alternatives ?? [], correct),
    spectrum && spectrumPlot(model, spectrum, width),
  );
}
