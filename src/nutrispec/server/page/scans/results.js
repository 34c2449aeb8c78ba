// A model's answer: one row in full, or a table of many.

import { button, html, notice, quiet } from "../dom.js";
import { saveCsv } from "../files.js";
import { percent } from "../quantities.js";
import { detail } from "./detail.js";
import { badgesOf, outcomesOf, reasonsOf } from "./outcome.js";
import { batchTable } from "./table.js";

const heading = (title, origin, ...more) =>
  html("div", { class: "heading" }, html("div", {}, html("h2", {}, title), quiet(origin)), more);

// `batch` is the answer, with the model's details as `model`, the files' name as `source`, and the action `toMeal`.
export function results(batch, width) {
  const { model, predictions, notes, csv, identity, source } = batch;
  const [first] = predictions;
  const origin = `${source ? `From ${source}. ` : ""}Model: ${model.name} (${identity})`;
  const save = button("Save as CSV", () => saveCsv(`${model.name}-predictions.csv`, csv));
  // The advice for a file that is widened as a whole comes among the notes.
  const areAllWider =
    predictions.some((row) => row.widened) && predictions.every((row) => row.widened || !row.accepted);
  const remarks = notes.map((note) => (areAllWider ? notice("wary", note) : quiet(note)));
  if (predictions.length === 1) {
    return [
      heading(first.id, origin, badgesOf(first)),
      reasonsOf(first).map((reason) => notice(outcomesOf(first)[0].tone, reason)),
      detail(batch, 0, width()),
      remarks,
      html("div", { class: "buttons" }, save),
    ];
  }
  const basis = model.targets.length ? `Amounts ${first.basis}, with ${percent(model.coverage)} intervals. ` : "";
  return [
    heading(`${predictions.length} results`, origin, save),
    remarks,
    quiet(`${basis}Open a row to see more.`),
    batchTable(batch, width),
  ];
}
