// The fields for a quantity that a model needs with each photo, such as its weight.

import { $, fill, html } from "../dom.js";
import { isImage } from "../files.js";

let offered = {};

// A field of type "number" would drop the comma of "120,5".
const field = (label) =>
  html("label", {}, label, html("input", { inputmode: "decimal", autocomplete: "off", required: true }));

// The fields keep their values only for the same quantity of the same photos. A manifest brings its own.
export function offerKnown(quantity, files) {
  if (offered.quantity === quantity && offered.files === files) return;
  offered = { quantity, files };
  const photos = quantity && files?.every(isImage) ? files : [];
  const fields = photos.map((photo) => field(photos.length > 1 ? `${quantity} of ${photo.name}` : quantity));
  fill($("known"), fields, html("button", { class: "main" }, "Estimate"));
  $("known").hidden = !photos.length;
}

// A comma before three digits may mark thousands, so the server is left to refuse it.
export const knownValues = () =>
  [...$("known").querySelectorAll("input")].map((input) => input.value.trim().replace(/,(\d\d?)$/, ".$1"));
