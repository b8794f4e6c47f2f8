// A long list, cut short in plain sight.

import { h } from "./dom.js";
import { number } from "./format.js";
import { button } from "./parts.js";

/** Gives a function from all the items to those `shown`, and to a `note` that counts them and offers the rest. */
export function shortList(most, redraw) {
  let whole = false;
  const toggle = () => {
    whole = !whole;
    redraw();
  };
  return (items) => {
    const shown = whole ? items : items.slice(0, most);
    const note =
      items.length > most &&
      h(
        "p.row.muted.cut",
        `${number(shown.length)} of ${number(items.length)} shown`,
        button(whole ? "Show fewer" : "Show all", toggle, { class: "link" }),
      );
    return { shown, note };
  };
}
