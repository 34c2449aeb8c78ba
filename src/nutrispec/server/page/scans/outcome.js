// What became of a row: ordinary, with wider intervals, with a target withheld, or rejected.

import { badge } from "../dom.js";

export const OUTCOMES = [
  { name: "Rejected", tone: "bad", holds: (row) => !row.accepted },
  { name: "Wider intervals", tone: "wary", holds: (row) => row.accepted && Boolean(row.widened) },
  { name: "Partly withheld", tone: "wary", holds: (row) => row.accepted && Boolean(row.reason) },
  { name: "Accepted", tone: "good", holds: (row) => row.accepted && !row.widened && !row.reason },
];

export const outcomesOf = (row) => OUTCOMES.filter((outcome) => outcome.holds(row));

export const badgesOf = (row) => outcomesOf(row).map(({ name, tone }) => badge(name, tone));

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}`;

export function reasonsOf(row) {
  if (!row.accepted) return [`No values: ${row.reason}`];
  return [row.widened && `Wider, as ${row.widened}`, row.reason && sentence(row.reason)].filter(Boolean);
}
