// The small pieces that every view is made of.

import { h, svg } from "./dom.js";
import { capital, words } from "./format.js";

const TONES = new Map(
  Object.entries({
    good: "active executed running ready sent yielded",
    warn: "dormant stuck rejected intended uncertain interrupted",
    bad: "halted suspended failed blocked stopped",
    accent: "paused waiting held",
  }).flatMap(([tone, states]) => states.split(" ").map((state) => [state, tone])),
);

export const badge = (state) => h("span.badge", { class: TONES.get(words(state)) }, capital(words(state)));

export const button = (label, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, label);

/** Unlike a disabled button, one that is `off` keeps the keyboard's focus. */
export const stepButton = (label, onclick, off, props = {}) =>
  button(label, !off && onclick, { "aria-disabled": String(off), ...props });

export const empty = (title, ...hint) => h("div.empty", h("h2", title), h("p", ...hint));

export const card = (title, ...content) => h("section.card", title && h("h2", title), ...content);

/** Pairs of a term and its value. Those with no value are left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([term, value]) => value != null && value !== false && [h("dt", term), h("dd", value)]),
  );

export const stat = (label, value, note) => h("div.stat", h("dt", label), h("dd", value, note && h("small", note)));

/** A heading that starts with # is that of a column of numbers. */
export function table(headings, rows) {
  const align = (index) => (headings[index].startsWith("#") ? "numeric" : null);
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        headings.map((text, i) => h("th", { scope: "col", class: align(i) }, text.replace(/^#/, ""))),
      ),
    ),
    h(
      "tbody",
      rows.map(({ key, cells }) =>
        h(
          "tr",
          { key },
          cells.map((cell, i) => h("td", { class: align(i) }, cell)),
        ),
      ),
    ),
  );
}

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const options = (pairs, chosen) =>
  pairs.map(([value, label]) => h("option", { key: value, value, selected: value === chosen }, label));

export function segmented(label, pairs, chosen, choose) {
  const segment = ([value, text]) => button(text, () => choose(value), { "aria-pressed": String(value === chosen) });
  return h("div.segmented", { role: "group", "aria-label": label }, pairs.map(segment));
}

/** Long text that scrolls, and so needs to take the keyboard's focus. */
export const verbatim = (text) => h("pre.verbatim", { tabindex: 0 }, text);

const ICONS = {
  close: "M4 4l8 8M12 4l-8 8",
  left: "M10 3 5 8l5 5",
  right: "M6 3l5 5-5 5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M8 5l3.5-2M8 8.5l5.5-3M8 12l6-3.3",
  keys: "M1.5 4h13v8h-13zM4 6.5h.01M6.7 6.5h.01M9.3 6.5h.01M12 6.5h.01M5 9.5h6",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick, { off = false, shortcut } = {}) =>
  stepButton(icon(name), onclick, off, {
    class: "square",
    "aria-label": label,
    title: label,
    "aria-keyshortcuts": shortcut,
  });

export const meter = (share, color) => h("span.meter", { class: color, style: { "--share": Math.max(share, 0) } });
