// Starts the page, and passes files to the view that can use them.

import { call } from "./api.js";
import { $, failure, fill } from "./dom.js";
import { isImage, onFiles } from "./files.js";
import { addPhotos, addScan, startMeal } from "./meal/view.js";
import { predictFiles, startScans } from "./scans/view.js";
import { inBrowser } from "./storage.js";

let view;

function show(name) {
  view = name;
  inBrowser.set("view", name);
  history.replaceState(null, "", `#${name}`);
  for (const tab of $("tabs").children) {
    const isShown = tab.hash === `#${name}`;
    tab.setAttribute("aria-current", isShown && "page");
    $(tab.hash.slice(1)).hidden = !isShown;
  }
}

// Photos join the meal, unless they are given in the other view and a model there takes them.
function receive(files, { models, photo }) {
  const forModel = view === "scans" && models.some((model) => model.takes === "images");
  const photos = photo && !forModel ? files.filter(isImage) : [];
  const others = files.filter((file) => !photos.includes(file));
  show(others.length ? "scans" : "meal");
  addPhotos(photos);
  if (others.length) predictFiles(others);
}

async function askWhatIsServed() {
  const { models, photo, max_upload_bytes: mostBytes } = await call("models");
  const details = await Promise.all(models.map(({ name }) => call(`models/${encodeURIComponent(name)}`)));
  return { models: details, photo, mostBytes };
}

function begin(offer) {
  startMeal(offer);
  startScans(offer, (scan) => {
    show("meal");
    addScan(scan);
  });
  onFiles((files) => receive(files, offer));
  const hasOwnModels = offer.models.some((model) => !model.examples.length);
  const follow = () => {
    const wanted = [location.hash.slice(1), inBrowser.get("view")].find((name) => ["meal", "scans"].includes(name));
    show(wanted ?? (hasOwnModels ? "scans" : "meal"));
  };
  addEventListener("hashchange", follow);
  follow();
  $("tabs").hidden = false;
}

function start() {
  fill($("start"));
  askWhatIsServed().then(begin, (error) => fill($("start"), failure(error, start)));
}

start();
