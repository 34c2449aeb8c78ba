// A scan over the range of the model's training scans.

import { html, svg } from "../dom.js";

const HEIGHT = 190;
const LEFT = 40;
const RIGHT = 8;
const TOP = 8;
const BOTTOM = 22;

function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, count + 1);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

// Runs of bands with no gap in the axis, so that no line crosses a range that the model leaves out.
function segments(axis) {
  const step = (i) => axis[i] - axis[i - 1] || Infinity;
  const runs = [];
  axis.forEach((_, i) => {
    if (!i || step(i) > 4 * Math.min(step(i - 1), step(i + 1))) runs.push([]);
    runs.at(-1).push(i);
  });
  return runs;
}

export function spectrumPlot({ axis, envelope: [low, , high], signal }, scan, width) {
  const all = [...low, ...high, ...scan];
  const least = Math.min(...all);
  const most = Math.max(...all);
  const margin = 0.05 * (most - least) || 1;
  const bottom = least - margin;
  const top = most + margin;
  const x = (nm) => LEFT + ((nm - axis[0]) / (axis.at(-1) - axis[0])) * (width - LEFT - RIGHT);
  const y = (value) => TOP + ((top - value) / (top - bottom)) * (HEIGHT - TOP - BOTTOM);
  const points = (values, bands) => bands.map((i) => `${x(axis[i]).toFixed(1)},${y(values[i]).toFixed(1)}`);
  const caption = `This scan (line) over the training range (band): ${signal === "unknown" ? "signal" : signal} by wavelength in nm.`;
  const plot = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": caption },
    ticks(bottom, top, 5).flatMap((value) => [
      svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, String(value)),
    ]),
    ticks(axis[0], axis.at(-1), Math.floor(width / 65))
      .filter((nm) => x(nm) < width - 14)
      .map((nm) => svg("text", { x: x(nm), y: HEIGHT - 5, "text-anchor": "middle" }, String(nm))),
    segments(axis).flatMap((bands) => [
      svg("polygon", { class: "range", points: [...points(low, bands), ...points(high, bands).reverse()].join(" ") }),
      svg("polyline", { class: "scan", points: points(scan, bands).join(" ") }),
    ]),
  );
  return html("figure", {}, plot, html("figcaption", {}, caption));
}
