// Every session, with its state and why. The worker filters and pages, so the size of the store does not matter.

import { get } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { capital, clip, clock, number, words } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced, every } from "../kit/pacing.js";
import { badge, empty, iconButton, segmented, table } from "../kit/parts.js";
import { adjust, advance, linkTo, route } from "../kit/route.js";
import { stateOf, whyOfSession } from "../session/standing.js";
import { worker } from "./worker.js";

const PAGE_SIZE = 50;
const STATES = ["ACTIVE", "STUCK", "DORMANT", "PAUSED", "STOPPED", "FINISHED"];
const HEADINGS = ["Session", "State", "Why", "#Turns", "#Messages", "#Compute", "#Spent", "#Last event"];

function row(session) {
  const names = [...session.entities, ...session.residents].slice(0, 3).map(({ name }) => name);
  const others = session.entity_count + session.resident_count - names.length;
  const cells = [
    [
      h("a.cover", { href: linkTo(`session/${session.id}`), "data-stop": true }, session.name),
      h("small", names.join(", "), others > 0 && ` and ${number(others)} more`),
    ],
    badge(stateOf(session)),
    h("span.muted", clip(whyOfSession(session), 160)),
    ...[session.turns, session.messages, session.compute, session.spent].map(number),
    clock(session.t),
  ];
  return { key: session.id, cells };
}

function nothing(filtered) {
  if (filtered) return empty("No session matches", "Try a shorter name, or another state.");
  const invitation = [h("a", { href: "#/new" }, "Create one"), " from a few names and directives, or from a scenario."];
  return empty("No sessions yet", !worker.read_only && invitation);
}

function stateFilter(chosen) {
  const choice = (value, label, total) => [value, [label, h("small", number(total ?? 0))]];
  const states = STATES.map((state) => choice(state, capital(words(state)), worker.sessions[state]));
  return segmented("State", [choice("", "All", worker.sessions.total), ...states], chosen, (state) =>
    adjust({ state, page: null }),
  );
}

function pager(page, shown, total) {
  const first = (page - 1) * PAGE_SIZE;
  return [
    h("span.muted", shown ? `${number(first + 1)}–${number(first + shown)} of ${number(total)}` : ""),
    iconButton("left", "Previous page", () => advance("page", -1), { off: page === 1, shortcut: "[" }),
    iconButton("right", "Next page", () => advance("page", 1), { off: first + shown >= total, shortcut: "]" }),
  ];
}

export function listPage(signal) {
  document.title = "Sessions · Nullspace";
  const [filter, paging, results] = [h("div.scroll-x"), h("div.row.push"), h("div.card.flush.sessions")];
  const search = h("input", {
    type: "search",
    value: route().params.q,
    placeholder: "Search by name",
    "aria-label": "Search sessions",
    "aria-keyshortcuts": "/",
    oninput: () => adjust({ q: search.value.trim(), page: null }),
    onkeydown: (event) => void (event.key === "Enter" && results.querySelector("a")?.focus()),
  });

  const update = coalesced(
    background(async () => {
      const { q = "", state = "", page: written } = route().params;
      const page = Math.max(Number.parseInt(written, 10) || 1, 1);
      if (document.activeElement !== search) search.value = q;
      const { sessions, total } = await get(
        "sessions",
        { q, state, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE },
        signal,
      );
      if (!sessions.length && page > 1) return adjust({ page: Math.ceil(total / PAGE_SIZE) });
      show(filter, stateFilter(state));
      show(paging, pager(page, sessions.length, total));
      show(results, sessions.length ? table(HEADINGS, sessions.map(row)) : nothing(q || state));
    }),
  );

  const study = worker.is_study && h("a.button.push", { href: "#/study" }, "Study");
  const heading = h("div.row", h("h1", "Sessions"), study);
  every(2000, signal, update);
  return {
    element: h("div.page", h("div.column", heading, h("div.row.wrap", search, filter, paging), results)),
    update,
  };
}
