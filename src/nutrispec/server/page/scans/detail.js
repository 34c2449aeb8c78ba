// One row in full: its values as bars, and its scan.

import { button, html, quiet } from "../dom.js";
import { percent, quantitiesIn, quantityBars } from "../quantities.js";
import { outcomesOf } from "./outcome.js";
import { spectrumPlot } from "./plot.js";

// A model of one class gives a p-value, which is no confidence. No label is shown as certain.
export function labelOf(row, model) {
  const sureness = model.classes.length === 1 ? "conforms" : `${percent(Math.min(row.confidence, 0.99))} confidence`;
  return [html("strong", {}, row.label), " ", html("span", { class: "ends" }, sureness)];
}

function basisText(row, model) {
  const fibre = { true: " Carbohydrate includes fibre.", false: " Carbohydrate excludes fibre." };
  const constants = Object.entries(model.constants).map(
    ([name, grams]) => ` The model takes ${name} to be ${grams} g.`,
  );
  const intervals = `Amounts ${row.basis}, with ${percent(model.coverage)} intervals.`;
  return intervals + (fibre[model.carbohydrate_includes_fibre] ?? "") + constants.join("");
}

function plotOrWhyNot({ model, spectra }, at, width) {
  if (!spectra) return null;
  if (at >= spectra.length) {
    return quiet(
      `Only the first ${spectra.length} scans of a batch are plotted. To see this one, send it in a smaller file.`,
    );
  }
  return spectra[at]
    ? spectrumPlot(model, spectra[at], width)
    : quiet("There is no plot, as this scan could not be read.");
}

// Repeated scans of one sample share an id, and enter a meal together.
function mealButton({ model, predictions, toMeal }, row) {
  const replicates = predictions.filter((other) => other.id.toLowerCase() === row.id.toLowerCase());
  const text = replicates.length > 1 ? `Add its ${replicates.length} scans to the meal` : "Add to the meal";
  return button(text, () => toMeal({ model: model.name, predictions: replicates }));
}

export function detail(batch, at, width) {
  const { model, predictions } = batch;
  const row = predictions[at];
  const quantities = row.accepted ? quantitiesIn(row, model.targets) : [];
  return html(
    "div",
    { class: `detail stack ${outcomesOf(row)[0].tone}` },
    row.label && html("p", { class: "label" }, labelOf(row, model)),
    quantityBars(quantities, "withheld"),
    quantities.length > 0 && quiet(basisText(row, model)),
    plotOrWhyNot(batch, at, width),
    row.accepted && model.fits_meals && html("div", { class: "buttons" }, mealButton(batch, row)),
  );
}
