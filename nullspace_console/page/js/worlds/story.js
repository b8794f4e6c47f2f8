// A story: the narrator's variables, and for each round what was attempted and what came of it.

import { h, show } from "../kit/dom.js";
import { facts, table } from "../kit/parts.js";

const ROUNDS_SHOWN = 30;

export function story(session) {
  const element = h("div.stack");

  function draw({ players, state }) {
    const events = Object.values(state.events ?? {}).sort((a, b) => a.round - b.round);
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
      events.length
        ? table(["Round", "Attempts", "What happened"], events.slice(-ROUNDS_SHOWN).map(row))
        : h("p.muted", "Nothing has been narrated yet."),
    );
  }

  return { element, draw };
}
