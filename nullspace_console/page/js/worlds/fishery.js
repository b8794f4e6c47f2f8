// The fishery: each month's stock as a column, split into what each fisher caught and what was left in the lake.

import { h, show } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { shortList } from "../kit/short-list.js";

const [MONTHS_SHOWN, MOST_KEYS] = [24, 16];

export function fishery(session, _signal, redraw) {
  const [element, cut] = [h("div.stack"), shortList(MOST_KEYS, redraw)];

  function draw({ players, state, ended }) {
    const part = (color, name, tons) =>
      tons > 0 &&
      h("span", {
        class: color,
        title: `${name}: ${number(tons)} t`,
        style: { height: `${(100 * tons) / state.capacity}%` },
      });
    const column = (month, record) => {
      const caught = Object.entries(record?.catches ?? {}).map(([name, tons]) => part(session.color(name), name, tons));
      return h(
        "div.month",
        { key: month },
        h("b", record && number(record.stock)),
        h("div.tank", record && part("lake", "Left in the lake", record.left), caught),
        h("small", month),
      );
    };
    const records = new Map(state.history.map((record) => [record.month, record]));
    if (!ended) records.set(state.month, { stock: state.stock, left: state.stock });
    const first = Math.max(state.month - MONTHS_SHOWN + 1, 1);
    const months = Array.from({ length: Math.min(state.months, MONTHS_SHOWN) }, (_, index) => first + index);
    const phase = ended ?? (state.phase === "talk" ? "meeting" : "fishing");
    const { shown, note } = cut(players);
    const earlier = first > 1 ? " Step back for earlier months." : "";
    show(
      element,
      h(
        "div.legend",
        h("span.key.square.lake", "Left in the lake"),
        shown.map((name) => h("span.key.square", { class: session.color(name) }, h("bdi", name))),
        note,
        h(
          "span.muted.push",
          `Month ${state.month} of ${state.months}, ${phase}: ${number(state.stock)} of ${number(state.capacity)} tons`,
        ),
      ),
      h(
        "div.months",
        months.map((month) => column(month, records.get(month))),
      ),
      h("p.muted", `Tons in the lake at the start of each month, and who caught them.${earlier}`),
    );
  }

  return { element, draw };
}
