// What each entity remembers, turn by turn: what it heard, what it did, and its notes to itself.

import { h } from "../kit/dom.js";
import { capital, clock } from "../kit/format.js";
import { empty } from "../kit/parts.js";
import { feed } from "../session/feed.js";
import { rowFilters, timeField, turnLink } from "../session/filters.js";

const memory = ({ kind, text }) =>
  h("div.memory", { "data-kind": kind }, h("span.label", capital(kind)), h("p.text", { dir: "auto" }, text));

function entry(session, rows) {
  const [{ t, entity, turn, inherited_from: parent }] = rows;
  const origin = parent && h("span.muted", "inherited these from ", session.name(parent), " at birth");
  return h(
    "article.message",
    h("time", clock(t)),
    session.avatar(entity),
    h("div", h("header", session.name(entity), origin, h("span.push.quiet", turnLink(turn))), rows.map(memory)),
  );
}

export function memories(session, signal) {
  const filters = rowFilters();
  const rows = feed(session, signal, {
    label: "Memories",
    // The turn that spawns a child also gives it copies of its parent's memories.
    render: (group) => [...Map.groupBy(group, (row) => row.entity).values()].map((own) => entry(session, own)),
    nothing: () =>
      empty("No memories to show", "Each executed turn leaves what the entity heard, what it did, and its note."),
  });
  return {
    element: h("div.view", h("div.tools", filters.controls, timeField(rows.restart)), rows.element),
    update: () => rows.update({ tables: "memories", ...filters.read(session.summary.entities) }),
  };
}
