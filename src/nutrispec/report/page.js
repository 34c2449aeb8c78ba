// Shows the tip of the point nearest to the pointer, or of a cell of a confusion matrix.
const REACH = 24; // pixels: about half a fingertip
const tip = document.body.appendChild(document.createElement("div"));
tip.id = "tip";
tip.hidden = true;

// The browser's own tips need no script, but no finger can raise them. They give way to this one.
for (const title of document.querySelectorAll("circle > title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
for (const cell of document.querySelectorAll(".confusion [title]")) {
  cell.dataset.tip = cell.title;
  cell.removeAttribute("title");
}

function nearest(event) {
  const plot = event.target.closest(".frame")?.firstElementChild;
  if (!plot) return event.target.closest("[data-tip]");
  const frame = plot.getBoundingClientRect();
  let found = null;
  let least = REACH;
  for (const point of plot.querySelectorAll("[data-tip]")) {
    const across = frame.left + point.cx.baseVal.value - event.clientX;
    const down = frame.top + point.cy.baseVal.value - event.clientY;
    const distance = Math.hypot(across, down);
    if (distance <= least) {
      found = point;
      least = distance;
    }
  }
  return found;
}

function show(event) {
  const found = nearest(event);
  document.querySelector(".chosen")?.classList.remove("chosen");
  tip.hidden = !found;
  if (!found) return;
  found.classList.add("chosen");
  tip.textContent = found.dataset.tip;
  tip.style.left = "0";
  const box = found.getBoundingClientRect();
  const furthest = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const centred = box.left + (box.width - tip.offsetWidth) / 2;
  tip.style.left = `${scrollX + Math.max(4, Math.min(centred, furthest))}px`;
  tip.style.top = `${scrollY + box.top - tip.offsetHeight - 10}px`;
}

document.addEventListener("pointermove", show);
document.addEventListener("pointerdown", show);
