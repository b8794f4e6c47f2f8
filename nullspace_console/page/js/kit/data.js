// Any JSON value, laid out for reading: agendas, payloads, and the state of an environment with no drawing.

import { h } from "./dom.js";
import { clip, count, number, words } from "./format.js";
import { table } from "./parts.js";

const [MOST_ITEMS, MOST_COLUMNS, MOST_VALUES, MOST_DEPTH] = [100, 12, 3000, 6];
const LEAST_FILLED = 0.75;

const isRecord = (value) => !isScalar(value) && !Array.isArray(value);
const isScalar = (value) => value === null || typeof value !== "object";
const rest = (items) => items.length > MOST_ITEMS && h("p.muted", `and ${number(items.length - MOST_ITEMS)} more`);
const sameLength = (rows) =>
  rows.length > 1 && rows[0]?.length > 1 && rows.every((row) => row?.length === rows[0].length);

const hasNoWords = (row) => typeof row === "string" && !/\p{L}\p{Ll}/u.test(row);

export function data(value, depth = 0, budget = { left: MOST_VALUES }) {
  budget.left -= 1;
  if (value === null) return h("span.muted", "none");
  if (isScalar(value)) return h("span.text", clip(String(value), 2000));
  const entries = Object.entries(value);
  if (!entries.length) return h("span.muted", "empty");
  if (depth > MOST_DEPTH || budget.left < 0) return h("span.muted", count(entries.length, "item"));
  const inner = (each) => data(each, depth + 1, budget);
  if (Array.isArray(value)) return h("div", list(value.slice(0, MOST_ITEMS), inner), rest(value));
  const pairs = entries.slice(0, MOST_ITEMS).map(([key, each]) => [h("dt", key), h("dd", inner(each))]);
  return h("div", h("dl.facts", pairs), rest(entries));
}

function list(items, inner) {
  if (sameLength(items) && items.every(hasNoWords)) {
    return h("pre.grid-text", items.join("\n"));
  }
  if (items.every(isScalar)) return h("span.text", clip(items.map(String).join(", "), 4000));
  const columns = items.every(isRecord) ? [...new Set(items.flatMap(Object.keys))] : [];
  // Records of different kinds would make a table of many narrow columns, most of them empty.
  const isSparse = () => items.flatMap(Object.keys).length < LEAST_FILLED * items.length * columns.length;
  if (!columns.length || columns.length > MOST_COLUMNS || isSparse())
    return h(
      "ol.items",
      items.map((item) => h("li", inner(item))),
    );
  const cells = (item) => columns.map((key) => (Object.hasOwn(item, key) ? inner(item[key]) : null));
  return table(
    columns.map((key) => ` ${words(key)}`),
    items.map((item) => ({ cells: cells(item) })),
  );
}
