// Lists in which each row draws its value, and its interval if it has one, on a scale that all pages share.

import { scale } from "../kit/chart.js";
import { h, svg } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { iconButton } from "../kit/parts.js";
import { advance } from "../kit/route.js";

export const PAGE_SIZE = 25;

const threeFigures = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

function mark({ value, low, high }, place, guide) {
  const at = (each) => `${place(each)}%`;
  const upright = (name, each, top, bottom) => svg(`line.${name}`, { x1: at(each), x2: at(each), y1: top, y2: bottom });
  const hasInterval = low != null && high != null;
  return svg(
    "svg.interval",
    { "aria-hidden": "true" },
    guide !== null && upright("guide", guide, 0, "100%"),
    hasInterval && svg("line", { x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
    hasInterval && [low, high].map((end) => upright("end", end, "32%", "68%")),
    value !== null && svg("circle", { cx: at(value), cy: "50%", r: 4 }),
  );
}

/**
 * `describe` gives a row's {key, href, title, note, tone}. A dashed line is drawn at `guide`, unless that is null.
 */
export function plottedRows({ rows, extent }, describe, guide = null) {
  const ends = guide === null ? extent : [...extent, guide];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const place = least < most ? scale(least, most, 0, 100) : () => 50;
  const item = (row) => {
    const { key, href, title, note, tone } = describe(row);
    return h(
      "li",
      { key, class: tone },
      h("div.about", h(href ? "a.cover" : "b", { href, "data-stop": Boolean(href) }, title), h("small", note)),
      mark(row, place, guide),
      h("span.numeric", row.text || h("span.muted", "No value")),
    );
  };
  const axis = [least, most].map((end) => h("small", threeFigures.format(end)));
  return h(
    "ul.plotted",
    least < most && h("li", { key: "axis", "aria-hidden": "true" }, h("div.scale-ends", axis)),
    rows.map(item),
  );
}

/** Turns the pages of the list whose page number is this parameter of the address. */
export function pager(parameter, page, { rows, total }, noun) {
  if (total <= PAGE_SIZE) return null;
  const first = (page - 1) * PAGE_SIZE;
  const isLast = first + PAGE_SIZE >= total;
  return h(
    "div.row.push",
    h("span.muted", `${number(first + 1)}–${number(first + rows.length)} of ${number(total)}`),
    iconButton("left", `Previous ${noun}`, () => advance(parameter, -1), { off: page === 1, shortcut: "[" }),
    iconButton("right", `Next ${noun}`, () => advance(parameter, 1), { off: isLast, shortcut: "]" }),
  );
}
