// A photo as a small picture that can be stored, with a numbered box around each food.

import { html, svg } from "../dom.js";

const LONGEST_SIDE = 800; // pixels: sharp on a phone, and some 100 kB
const QUALITY = 0.8;
const MARK_COLOURS = 5; // in the style sheet

// Upright, as the boxes are. It is null if the browser cannot show the file, as most cannot HEIC and TIFF.
export async function pictureOf(file) {
  const image = html("img", { src: URL.createObjectURL(file) });
  try {
    await image.decode();
    const scale = Math.min(1, LONGEST_SIDE / Math.max(image.naturalWidth, image.naturalHeight));
    const [width, height] = [image.naturalWidth, image.naturalHeight].map((side) => Math.ceil(side * scale));
    const canvas = html("canvas", { width, height });
    const context = canvas.getContext("2d");
    context.fillStyle = "white"; // under what is transparent
    context.fillRect(0, 0, width, height);
    context.drawImage(image, 0, 0, width, height);
    return { url: canvas.toDataURL("image/jpeg", QUALITY), width, height };
  } catch {
    return null;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

// For a photo that was still to be sent when the page was reloaded.
export function fileOf({ picture, name }) {
  return new File([Uint8Array.from(atob(picture.url.split(",")[1]), (letter) => letter.charCodeAt(0))], name);
}

export const markClass = (at) => `mark-${at % MARK_COLOURS}`;

// Boxes often share an edge or a corner, so each lies a little further in, with its number further along.
function box({ box: [left, top, right, bottom] }, at, { width, height }, click) {
  const unit = Math.max(width, height) / 100;
  const inset = unit * (0.6 + 0.9 * at);
  const x = left * width + inset;
  const y = top * height + inset;
  const size = { width: (right - left) * width - 2 * inset, height: (bottom - top) * height - 2 * inset };
  const radius = 4.2 * unit;
  const cx = x + radius + Math.max(size.width - 2 * radius, 0) * ((at % MARK_COLOURS) / MARK_COLOURS);
  const cy = y + radius;
  return {
    frame: svg("rect", { class: `box ${markClass(at)}`, x, y, ...size, rx: 2 * unit }),
    number: svg(
      "g",
      { class: `pin ${markClass(at)}`, click },
      svg("circle", { cx, cy, r: radius }),
      svg("text", { x: cx, y: cy, "font-size": 1.2 * radius }, String(at + 1)),
    ),
  };
}

// A tap on a food's number calls `change` with that food.
export function markedPicture({ picture, name }, foods, change) {
  if (!picture) return null;
  const { url, width, height } = picture;
  const boxes = foods.flatMap((food, at) => (food.box ? [box(food, at, picture, () => change(food))] : []));
  return svg(
    "svg",
    { class: "picture", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name },
    svg("image", { href: url, width, height }),
    boxes.map(({ frame }) => frame),
    boxes.map(({ number }) => number),
  );
}
