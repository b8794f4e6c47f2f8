// Who is in the session and what each is waiting for. A row opens to show its directive and controls.

import { h, show } from "../kit/dom.js";
import { count, credits, duration, number } from "../kit/format.js";
import { badge, button, facts } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { shortList } from "../kit/short-list.js";
import { askFunds, switches } from "./controls.js";
import { whyOf } from "./wording.js";

const MOST_SHOWN = 40;

function outlook(session, entity) {
  if (session.live && session.summary.turn?.entity === entity.name) return "Thinking…";
  if (entity.reason) return whyOf(entity);
  const moving = session.live && session.summary.state === "ACTIVE" && entity.next !== null;
  return moving ? `Next turn ${session.due(entity.next)}` : count(entity.turns, "turn");
}

function heartbeatText({ heartbeat, waits }) {
  if (heartbeat === null) return "None: it acts when it is woken";
  return duration(heartbeat) + (waits ? `, backed off ×${2 ** waits}` : "");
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
        ["Heartbeat", heartbeatText(entity)],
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
  const cuts = { Entities: shortList(MOST_SHOWN, update), Residents: shortList(MOST_SHOWN, update) };

  function group(title, members, row) {
    const found = members.filter(({ name }) => name.toLowerCase().includes(search.value.trim().toLowerCase()));
    const { shown, note } = cuts[title](found);
    return (
      members.length > 0 &&
      h(
        "section",
        { key: title },
        h("h2.label", title, h("small", number(found.length))),
        shown.map((member) => row(session, member)),
        note,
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
