// A story: the narrator's variables, and for each round what was attempted and what came of it.

import { h, show } from "../kit/dom.js";
import { facts, table } from "../kit/parts.js";
import { shortList } from "../kit/short-list.js";

const ROUNDS_SHOWN = 30;

export function story(session, _signal, redraw) {
  const [element, cut] = [h("div.stack"), shortList(ROUNDS_SHOWN, redraw)];

  function draw({ players, state }) {
    const { shown: events, note } = cut(Object.values(state.events ?? {}).sort((a, b) => b.round - a.round));
    const attempts = (event) =>
      Object.entries(event.attempts).map(([name, text]) => h("p", session.name(name), ": ", h("bdi", text)));
    const row = (event) => ({
      key: event.round,
      cells: [String(event.round), h("div", attempts(event)), h("bdi", event.happens)],
    });
    show(
      element,
      h(
        "div.legend",
        players.map((name) => h("span.key.square", { class: session.color(name) }, h("bdi", name))),
      ),
      facts(Object.entries(state.variables).map(([name, value]) => [name, String(value)])),
      note,
      events.length
        ? table(["Round", "Attempts", "What happened"], events.toReversed().map(row))
        : h("p.muted", "Nothing has been narrated yet."),
    );
  }

  return { element, draw };
}
