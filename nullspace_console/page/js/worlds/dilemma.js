// The prisoner's dilemma: each pair's moves, round by round, one above the other.

import { h, show, svg } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { shortList } from "../kit/short-list.js";

const [MOST_PAIRS, COLUMNS] = [40, 50];

function strip(moves) {
  // A defection is also taller, so that it does not take colour to tell the two apart.
  const marks = (wanted, top, height) =>
    [...moves].map((move, x) => (move === wanted ? `M${x} ${top}h.8v${height}h-.8z` : "")).join("");
  return svg(
    "svg.strip",
    { viewBox: `0 0 ${COLUMNS} 10`, preserveAspectRatio: "none", role: "img", "aria-label": moves },
    svg("path.c2", { d: marks("C", 2.5, 5) }),
    svg("path.bad", { d: marks("D", 0, 10) }),
  );
}

export function dilemma(session, _signal, redraw) {
  const [element, cut] = [h("div.stack.loose"), shortList(MOST_PAIRS, redraw)];
  function draw({ players, state }) {
    const kept = state.history[players[0]].length;
    const starts = Array.from({ length: Math.max(Math.ceil(kept / COLUMNS), 1) }, (_, index) => index * COLUMNS);
    const stretch = (pair, start) =>
      h(
        "div.duel",
        h("small", `From round ${number(state.round - kept + start + 1)}`),
        pair.map((name) => [session.name(name), strip(state.history[name].slice(start, start + COLUMNS))]),
      );
    const { shown: firsts, note } = cut(players.filter((_, index) => index % 2 === 0));
    show(
      element,
      h(
        "div.legend",
        h("span.key.square.c2", "Cooperated"),
        h("span.key.square.bad", "Defected"),
        h("span.muted.push", `Round ${number(state.round)} of ${number(state.rounds)}`),
      ),
      firsts.map((name) =>
        h(
          "div.stack.match",
          { key: name },
          starts.map((start) => stretch([name, state.opponent[name]], start)),
        ),
      ),
      note,
    );
  }
  return { element, draw };
}
