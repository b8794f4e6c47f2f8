// A session's rounds: each phase with its turns, its verdicts and what it was charged.

import { h, show } from "../kit/dom.js";
import { capital, clock, count, credits, number } from "../kit/format.js";
import { card, empty, iconButton } from "../kit/parts.js";
import { adjust, linkWith, route } from "../kit/route.js";
import { reloading } from "../session/reloading.js";
import { actionText } from "../session/wording.js";

function turnChip(session, turn) {
  const executed = turn.status === "executed";
  const chosen = String(turn.number) === route().params.turn;
  return h(
    "a.chip.turn-chip",
    {
      key: turn.number,
      class: executed ? session.color(turn.entity) : turn.status === "failed" ? "bad" : "warn",
      href: linkWith({ turn: turn.number }),
      title: `Turn ${number(turn.number)}`,
      "aria-current": chosen && "true",
      "data-status": turn.status,
      "data-stop": true,
    },
    session.name(turn.entity),
    " ",
    h("span", executed ? actionText(turn) : turn.status),
  );
}

const unbroken = (text) => text.replaceAll(" ", "\u00a0");

function phase(session, { name, t, cycles, turns, rejected, failed, charged, first_turns }) {
  const figures = [
    `from ${clock(t)}`,
    count(turns, "turn") + (cycles > 1 ? ` in ${count(cycles, "cycle")}` : ""),
    rejected && `${number(rejected)} rejected`,
    failed && `${number(failed)} failed`,
    credits(charged),
  ];
  const unlisted = turns - first_turns.length;
  return h(
    "section.phase",
    h("header", h("h3.text", capital(name)), h("small", figures.filter(Boolean).map(unbroken).join(" · "))),
    h(
      "div.row.wrap",
      first_turns.map((turn) => turnChip(session, turn)),
      unlisted > 0 && h("small", `and ${count(unlisted, "more turn")}`),
    ),
  );
}

export function rounds(session, signal) {
  const [sheet, paging] = [h("div.sheet", { tabindex: 0, role: "region", "aria-label": "Rounds" }), h("div.row.push")];
  const first = h("input.short", { type: "number", min: 1, onchange: () => go(first.value) });
  const from = () => Math.max(Math.floor(route().params.round) || 1, 1);
  let page = null;

  function go(round) {
    adjust({ round });
    sheet.scrollTop = 0;
  }

  function draw() {
    if (!page) return;
    const { rounds, next, last } = page;
    const earlier = () => go(Math.max(Math.min(from(), last + 1) - Math.max(rounds.length, 1), 1));
    if (document.activeElement !== first) first.value = from();
    const span = rounds.length ? `${number(rounds[0].number)} to ${number(rounds.at(-1).number)}` : "None";
    show(
      paging,
      h("span.muted", `${span} of ${count(last, "round")}`),
      iconButton("left", "Earlier rounds", earlier, { off: from() === 1 }),
      iconButton("right", "Later rounds", () => go(next), { off: next === null }),
    );
    const round = (each) =>
      card(
        `Round ${number(each.number)}`,
        each.phases.map((one) => phase(session, one)),
      );
    show(sheet, rounds.length ? rounds.map(round) : empty("No rounds to show", "A round appears with its first turn."));
  }

  const reload = reloading(session, signal, {
    element: sheet,
    wanted: () => ({ from: from() }),
    async load(params) {
      page = await session.get("rounds", params, signal);
      draw();
    },
  });

  return {
    element: h("div.view", h("div.tools", h("label.row", "From round", first), paging), sheet),
    update: () => (draw(), reload()),
  };
}
