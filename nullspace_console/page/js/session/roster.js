// Who is in the session and what each is waiting for. A row opens to show its directive and controls.

import { h, show } from "../kit/dom.js";
import { count, credits, duration, number } from "../kit/format.js";
import { badge, button, facts } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { askFunds, switches } from "./controls.js";
import { whyOf } from "./wording.js";

const MOST_SHOWN = 40;

function outlook(session, entity) {
  if (session.live && session.summary.turn?.entity === entity.name) return "Thinking…";
  if (entity.reason) return whyOf(entity);
  const moving = session.live && session.summary.state === "ACTIVE" && entity.next !== null;
  return moving ? `Next turn ${session.due(entity.next)}` : count(entity.turns, "turn");
}

const face = (session, name, line, state) => [
  session.avatar(name),
  h("span.who", h("bdi", name), h("small", line)),
  state !== "ACTIVE" && badge(state),
];

function entityRow(session, entity) {
  const { name, state } = entity;
  const tokens = entity.input_tokens + entity.output_tokens > 0;
  const view = (label) =>
    h("a", { href: linkTo(`session/${session.id}/${label.toLowerCase()}`, { entity: name }) }, label);
  return h(
    "details.member",
    { key: name },
    h("summary", face(session, name, outlook(session, entity), state)),
    h(
      "div.stack",
      entity.directive && h("blockquote.text", entity.directive),
      facts([
        ["Why", whyOf(entity)],
        ["Mind", entity.mind],
        ["Heartbeat", (entity.heartbeat ? duration(entity.heartbeat) : "never") + (entity.waits ? `, backed off ×${2 ** entity.waits}` : "")],
        ["Turns", number(entity.turns)],
        ["Spent", credits(entity.spent)],
        ["Account", entity.balance !== null && credits(entity.balance)],
        ["Tokens", tokens && `${number(entity.input_tokens)} in, ${number(entity.output_tokens)} out`],
      ]),
      h("div.row", view("Transcript"), view("Memories")),
      session.live &&
        h(
          "div.row.wrap",
          switches(session, name, state),
          entity.balance !== null && button("Fund", () => askFunds(session, name)),
        ),
    ),
  );
}

function residentRow(session, { name, role, status }) {
  const href = linkTo(`session/${session.id}/residents`, { resident: name });
  return h("a.member", { key: name, href }, face(session, name, role || "Resident", status));
}

export function roster(session) {
  const search = h("input", {
    type: "search",
    placeholder: "Find a member",
    "aria-label": "Find a member",
    oninput: () => update(),
  });
  const list = h("div");

  function group(title, members, row) {
    const found = members.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
    return (
      members.length > 0 &&
      h(
        "section",
        { key: title },
        h("h2.label", title, h("small", number(found.length))),
        found.slice(0, MOST_SHOWN).map((member) => row(session, member)),
        found.length > MOST_SHOWN &&
          h("p.muted.aside", `Search to see the other ${number(found.length - MOST_SHOWN)}.`),
      )
    );
  }

  function update() {
    const { entities, residents, description } = session.summary;
    search.hidden = session.members.length <= 12;
    const about = description && h("section", h("h2.label", "About"), h("p.muted.aside", description));
    show(list, group("Entities", entities, entityRow), group("Residents", residents, residentRow), about);
  }

  return { element: h("aside.roster", { "aria-label": "Members", hidden: true }, search, list), update };
}
