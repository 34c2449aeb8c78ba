// A batch as a table. Each row has its number and its reasons, and opens to show its detail.

import { button, chips, fill, html } from "../dom.js";
import { quantitiesIn, valueAndRange } from "../quantities.js";
import { detail, labelOf } from "./detail.js";
import { badgesOf, OUTCOMES, outcomesOf, reasonsOf } from "./outcome.js";

const PAGE_ROWS = 100;
const EVERY = { name: "All", holds: () => true };

function columnsOf(row, model) {
  const label = { title: "label", content: row.label && labelOf(row, model) };
  const values = quantitiesIn(row, model.targets).map((quantity) => ({
    title: quantity.title,
    content: quantity.value === null ? html("span", { class: "absent" }, "withheld") : valueAndRange(quantity),
  }));
  return "label" in row ? [label, ...values] : values;
}

function rowGroup(batch, at, width) {
  const row = batch.predictions[at];
  const columns = columnsOf(row, batch.model);
  const wide = (kind, content) => html("tr", { class: kind }, html("td", { colspan: columns.length + 3 }, content));
  const opener = html("button", { type: "button", class: "link", "aria-expanded": "false" }, row.id);
  const toggle = () => {
    const opened = group.querySelector(".opened");
    opener.setAttribute("aria-expanded", String(!opened));
    if (opened) opened.remove();
    else group.append(wide("opened", detail(batch, at, width())));
  };
  const group = html(
    "tbody",
    { class: outcomesOf(row)[0].tone },
    html(
      "tr",
      { class: "row", click: toggle },
      html("td", { class: "number" }, String(at + 1)),
      html("th", { scope: "row" }, opener),
      html("td", { class: "outcome" }, badgesOf(row)),
      columns.map(({ title, content }) =>
        html("td", { class: "figures", "data-title": title }, row.accepted && content),
      ),
    ),
    reasonsOf(row).map((reason) => wide("reason", reason)),
  );
  return group;
}

// `width` gives the room that a plot has.
export function batchTable(batch, width) {
  const { model, predictions } = batch;
  const titles = ["row", "id", "outcome", ...columnsOf(predictions[0], model).map(({ title }) => title)];
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      titles.map((title) => html("th", { scope: "col", class: "name" }, title)),
    ),
  );
  const table = html("table", {});
  const more = button("", showMore);
  let waiting = [];

  function showMore() {
    table.append(...waiting.splice(0, PAGE_ROWS).map((at) => rowGroup(batch, at, width)));
    more.textContent = `Show more rows (${waiting.length} left)`;
    more.hidden = !waiting.length;
  }

  const filters = [EVERY, ...OUTCOMES.toReversed()].flatMap(({ name, holds }) => {
    const places = [...predictions.keys()].filter((at) => holds(predictions[at]));
    const choose = ({ currentTarget }) => {
      for (const filter of filters) filter.setAttribute("aria-pressed", String(filter === currentTarget));
      waiting = [...places];
      fill(table, head);
      showMore();
    };
    return places.length ? [button(`${name}: ${places.length}`, choose)] : [];
  });
  filters[0].click();
  return [chips(filters), html("div", { class: "scroller" }, table), more];
}
