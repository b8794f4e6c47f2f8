// What one entity could see as a turn began: all that its mind is shown, and nothing that was hidden from it.

import { data } from "../kit/data.js";
import { h, show } from "../kit/dom.js";
import { capital, clock, count, credits, number } from "../kit/format.js";
import { badge, card, facts, iconButton, options, stepButton, verbatim } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { reloading } from "../session/reloading.js";

const MOST_NAMES = 40;

const quoted = (text) => h("blockquote.text", { dir: "auto" }, text);

function listed(names) {
  const rest = names.length - MOST_NAMES;
  return h("span.text", names.slice(0, MOST_NAMES).join(", ") || "None", rest > 0 && ` and ${number(rest)} more`);
}

function itself(seen) {
  const { last } = seen;
  return card(
    "Itself",
    facts([
      ["Directive", seen.directive ? quoted(seen.directive) : null],
      ["Phase", seen.phase && `${seen.phase}, in round ${number(seen.round)}`],
      ["Phase prompt", seen.phase_prompt && quoted(seen.phase_prompt)],
      ["Actions", seen.actions.length ? listed(seen.actions) : "None at this point"],
      ["Can address", listed(seen.names.filter((name) => name !== seen.entity))],
      ["Balance", credits(seen.balance)],
      ["Treasury", seen.treasury !== null && credits(seen.treasury)],
      ["Last turn", last && [badge(last.status), " ", h("span.text", last.reason ?? last.action)]],
      ["Notes", seen.notes.length > 0 && h("div.stack", seen.notes.map(quoted))],
      ["Files", seen.artifacts.length > 0 && listed(seen.artifacts.map(({ path }) => path))],
    ]),
  );
}

function heard(session, { messages, heard, unheard }) {
  const message = (each) =>
    h(
      "article.heard",
      { key: each.id },
      h(
        "header.row.wrap",
        session.name(each.sender),
        h("small", `to ${each.to.join(", ") || (each.private ? "those in earshot" : "everyone")}, at ${clock(each.t)}`),
        each.private && h("span.badge", "Private"),
        each.new && h("span.badge.accent", "New"),
      ),
      h("p.text", { dir: "auto" }, each.text),
    );
  const counts = [
    `It could hear ${count(heard, "message")}`,
    messages.length < heard && `, and had ${number(messages.length)} of them at hand`,
    ".",
    unheard > 0 && ` It could not hear ${number(unheard)}.`,
  ];
  return card("Messages", h("p.muted", counts), messages.map(message));
}

function game({ environment, environment_error }) {
  if (environment_error) return card("Environment", h("p.muted.text", `Not shown. ${capital(environment_error)}`));
  if (!environment) return null;
  const { rules, state, moves, score, sealed } = environment;
  return card(
    "Environment",
    h("div.scroll-x", typeof state === "string" ? verbatim(state) : data(state)),
    facts([
      ["Moves", listed(moves)],
      ["Sealed move", sealed !== null && data(sealed)],
      ["Score", number(score)],
    ]),
    h("details.fold", h("summary", "Rules"), verbatim(rules)),
  );
}

export function observation(session, signal) {
  const whose = h("select", { "aria-label": "Whose", onchange: () => adjust({ entity: whose.value }) });
  const turn = h("input.short", { type: "number", min: 1, placeholder: "Now", onchange: () => go(turn.value) });
  const steps = h("div.row");
  const sheet = h("div.sheet", { tabindex: 0, role: "region", "aria-label": "Observation" });
  const go = (at) => adjust({ at: at > session.summary.turns ? null : at });

  function wanted() {
    const { entity = session.summary.entities[0].name, at } = route().params;
    return { entity, turn: at };
  }

  const reload = reloading(session, signal, {
    element: sheet,
    wanted,
    async load(params) {
      const seen = await session.get("observation", params, signal);
      const whoseTurn = seen.turn_of === seen.entity ? "its own turn" : `${seen.turn_of}’s turn`;
      const when = params.turn ? `as turn ${number(params.turn)} began, which was ${whoseTurn}` : "the latest point";
      show(
        sheet,
        h("p.text", "What ", session.name(seen.entity), ` could see at ${clock(seen.t)}, ${when}.`),
        itself(seen),
        game(seen),
        seen.reading.map(({ source, text }) => card(h("span.text", source), verbatim(text))),
        heard(session, seen),
      );
    },
  });

  function update() {
    const { entities, turns } = session.summary;
    const place = () => Number(wanted().turn) || turns + 1;
    show(whose, options(entities.map(({ name }) => [name, name])));
    whose.value = wanted().entity;
    if (document.activeElement !== turn) turn.value = wanted().turn ?? "";
    show(
      steps,
      iconButton("left", "One turn earlier", () => go(Math.max(place() - 1, 1)), { off: place() <= 1, shortcut: "[" }),
      iconButton("right", "One turn later", () => go(place() + 1), { off: place() > turns, shortcut: "]" }),
      stepButton("Latest", () => go(null), place() > turns),
    );
    reload();
  }

  return { element: h("div.view", h("div.tools", whose, h("label.row", "At turn", turn), steps), sheet), update };
}
