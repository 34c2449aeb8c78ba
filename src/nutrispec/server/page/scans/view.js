// The view of trained models: what is sent to which, and what comes back.

import { call, turns } from "../api.js";
import { $, button, failure, fill, html, notice } from "../dom.js";
import { formOf, isImage } from "../files.js";
import { inBrowser } from "../storage.js";
import { knownValues, offerKnown } from "./known.js";
import { results } from "./results.js";

const nextTurn = turns();
let offer;
let toMeal;
let sent = null; // { files } or { example }

const chosenModel = () => offer.models.find((model) => model.name === $("model").value);

const say = (text) => fill($("output"), html("p", { class: "waiting" }, text));

function plotWidth() {
  const { paddingLeft, paddingRight } = getComputedStyle($("output"));
  return $("output").clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
}

function choose(name) {
  $("model").value = name;
  inBrowser.set("model", name);
  send();
}

const useButton = (name) => button(`Use ${name}`, () => choose(name), { class: "main" });

function showAnswer(answer, model) {
  const other = answer.suggested_model;
  const suggestion = other && notice("wary", `The model '${other}' fits these scans better.`, useButton(other));
  const source = sent.files && (sent.files.length > 1 ? `${sent.files.length} files` : sent.files[0].name);
  fill($("output"), suggestion, results({ ...answer, model, source, toMeal }, plotWidth));
}

function showError(error) {
  if (error.suggestedModel) {
    fill($("output"), notice("bad", error.message, useButton(error.suggestedModel)));
    return;
  }
  fill($("output"), failure(error, send));
  if (/the (signal|x unit|wavelengths) field/.test(error.message)) $("reading").open = true;
}

async function ask(model, signal) {
  const query = { model: model.name, spectra: true, format: "both" };
  const options = [...new FormData($("options"))].filter(([, value]) => value.trim());
  if (sent.example) return call("predict", { query, body: sent.example, signal });
  const body = await formOf(sent.files, offer.mostBytes);
  for (const [name, value] of options) body.append(name, value.trim());
  for (const value of knownValues()) body.append("known", value);
  return call("predict/files", { query, body, signal });
}

// The last result goes at once, so that it is never read as this one's.
async function send() {
  const model = chosenModel();
  $("reading").hidden = !sent?.files || model.takes !== "spectra";
  if (!sent) return;
  const signal = nextTurn();
  offerKnown(model.known, sent.files);
  if (knownValues().includes("")) {
    say(`This model needs ${model.known} for each photo.`);
    return;
  }
  say("Reading…");
  try {
    showAnswer(await ask(model, signal), model);
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
  }
  if ($("output").getBoundingClientRect().top > innerHeight / 2) $("output").scrollIntoView();
}

// What was said of some files must not pass to the next.
function sendNew(input) {
  sent = input;
  $("options").reset();
  $("reading").open = false;
  send();
}

export function predictFiles(files) {
  const kind = files.every(isImage) ? "images" : "spectra";
  const fitting = offer.models.find((model) => model.takes === kind);
  const mayBeCube = files.some((file) => /\.hdr$/i.test(file.name));
  if (fitting && chosenModel().takes !== kind && !mayBeCube) $("model").value = fitting.name;
  sendNew({ files });
}

export function startScans(served, addToMeal) {
  offer = served;
  toMeal = addToMeal;
  const { models } = offer;
  const remembered = inBrowser.get("model");
  fill(
    $("model"),
    models.map(({ name }) => html("option", { value: name, selected: name === remembered }, name)),
  );
  const examples = models.flatMap((model) => model.examples);
  fill(
    $("examples").lastElementChild,
    examples.map((example) => button(example.ids[0], () => sendNew({ example }))),
  );
  $("examples").hidden = !examples.length;
  $("model-choice").hidden = models.length < 2;
  $("take-for-model").hidden = !models.some((model) => model.takes === "images");
  $("reading").hidden = true;
  say("The results appear here, each value with the range that it likely lies in.");

  $("choose").addEventListener("click", () => $("files").click());
  $("take-for-model").addEventListener("click", () => $("camera").click());
  $("model").addEventListener("change", () => choose($("model").value));
  $("options").addEventListener("change", ({ target }) => target.matches("select") && send());
  $("known").addEventListener("input", () => {
    nextTurn();
    say("Tap Estimate when the numbers are right.");
  });
  for (const form of [$("options"), $("known")]) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      send();
    });
  }
}
