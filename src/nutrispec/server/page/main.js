import { chip, html } from "./dom.js";
import { resultCard } from "./result.js";

const IMAGE = /\.(jpe?g|jfif|mpo|png|tiff?|webp|hei[cf]|avif|bmp)$/i;
const $ = (id) => document.getElementById(id);
const details = new Map(); // of each model, by name
let token = "", latest = 0, pictures = [], sent = [];

async function call(path, query = {}, body = undefined) {
  const json = typeof body === "string" && { "Content-Type": "application/json" };
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...json };
  const request = { method: body ? "POST" : "GET", headers, body };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new Error("The server did not answer. Check that it is running.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), { status: response.status });
}

const say = (text, kind) => $("output").replaceChildren(html("p", { class: kind }, text));

// The last result goes at once, and a slow earlier answer never takes the place of a later one.
async function measure(waiting, ask, context) {
  const turn = ++latest;
  say(waiting, "waiting");
  try {
    const answer = await ask();
    if (turn === latest) show(answer, context);
  } catch (error) {
    if (turn === latest) say(error.message, "reason error");
  }
  if (turn === latest) $("output").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function show({ predictions, spectra, notes }, context) {
  const rejected = predictions.filter((row) => !row.accepted).length;
  const options = predictions.map((row) => html("option", {}, row.id, !row.accepted && " (rejected)"));
  const rows = html("select", { id: "rows" }, options);
  const width = $("output").firstElementChild.clientWidth;
  let card = html("div", {});
  const draw = () => {
    const at = rows.selectedIndex, picture = pictures.length === predictions.length ? pictures[at] : undefined;
    const next = resultCard(predictions[at], { ...context, spectrum: spectra?.[at], picture, width });
    card.replaceWith(next);
    card = next;
  };
  $("output").replaceChildren(
    html("label", options.length > 1 ? {} : { hidden: "" }, `${options.length} results, ${rejected} rejected`, rows),
    card,
    ...notes.map((note) => html("p", { class: "quiet" }, note)),
  );
  rows.addEventListener("change", draw);
  draw();
}

function keep(files, photos) {
  pictures.forEach(URL.revokeObjectURL);
  pictures = photos ? files.map((file) => URL.createObjectURL(file)) : [];
  sent = files;
}

function send(files) {
  if (!files.length) return;
  const photos = files.every((file) => file.type.startsWith("image/") || IMAGE.test(file.name));
  const [fitting, other] = (photos ? ["photo-model", "scan-model"] : ["scan-model", "photo-model"]).map($);
  const model = details.get((fitting.length ? fitting : other).value);
  const form = new FormData();
  for (const file of files) form.append("files", file);
  for (const id of model ? ["signal", "x_unit"] : ["grams", "food"]) if ($(id).value) form.append(id, $(id).value);
  keep(files, photos);
  $("photo-options").hidden = Boolean(model) || files.length > 1;
  if (model) {
    measure("Reading…", () => call("predict/files", { model: model.name, spectra: true }, form), { model });
  } else {
    const correct = files.length === 1 && correctFood;
    measure("Looking… The first photo can take a few minutes.", () => call("photo", {}, form), { correct });
  }
}

function correctFood(food) {
  $("food").value = food;
  send(sent);
}

// What was said of one photo, its food and its weight, must not pass to the next.
function sendNew(files) {
  $("food").value = $("grams").value = "";
  send([...files]);
}

function exampleChip(model, example) {
  return chip(example.ids[0], () => {
    keep([], false);
    $("photo-options").hidden = true;
    measure("Reading…", () => call("predict", { model: model.name, spectra: true }, JSON.stringify(example)), { model });
  });
}

function offer(models, photo) {
  const options = (kind) =>
    models.filter((model) => model.takes === kind).map(({ name }) => html("option", { value: name }, name));
  $("scan-model").replaceChildren(...options("spectra"));
  $("photo-model").replaceChildren(...options("images"));
  if (photo) $("photo-model").append(html("option", { value: "" }, "Any food, from tables"));
  const [scans, photos] = [$("scan-model").length, $("photo-model").length];
  const examples = models.flatMap((model) => model.examples.map((example) => exampleChip(model, example)));
  $("examples").lastElementChild.replaceChildren(...examples);
  $("invitation").textContent = `Drop ${[scans && "a scan", photos && "a photo"].filter(Boolean).join(" or ")} here`;
  const wanted = { "scan-choice": scans > 1, "photo-choice": photos > 1, "scan-options": scans, take: photos };
  for (const [id, shown] of Object.entries({ ...wanted, examples: examples.length, controls: true, "sign-in": false }))
    $(id).hidden = !shown;
}

async function start() {
  try {
    const { models, photo } = await call("models");
    for (const { name } of models) details.set(name, await call(`models/${encodeURIComponent(name)}`));
    offer([...details.values()], photo);
    say("The nutrients appear here, each with the range that it likely lies in.", "waiting");
  } catch (error) {
    if (error.status !== 401) say(error.message, "reason error");
    else if (token) say("That is not this server's token.", "reason error");
    $("sign-in").hidden = error.status !== 401;
  }
}

for (const [button, input] of [["choose", "files"], ["take", "camera"]]) {
  $(button).addEventListener("click", () => $(input).click());
  $(input).addEventListener("change", ({ target }) => {
    if (target.files.length) sendNew(target.files);
    target.value = "";
  });
}
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length && !$("controls").hidden) sendNew(event.dataTransfer.files);
  });
}
$("options").addEventListener("submit", (event) => event.preventDefault());
$("options").addEventListener("change", () => send(sent));
$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  token = $("token").value.trim();
  start();
});
start();
