// A session's name, state and totals, and the controls that act on all of it.

import { h } from "../kit/dom.js";
import { clock, dollars, number, words } from "../kit/format.js";
import { badge, button, stat } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { worker } from "../shell/worker.js";
import { askCaps, askFunds, stopButton, switches } from "./controls.js";
import { askDeletion } from "./deletion.js";
import { obstacleOf, stateOf, whyOfSession } from "./standing.js";

const money = (label, amount) =>
  stat(label, number(amount), amount >= 10_000 && dollars(Math.floor(amount / 100) * 100));

/** Otherwise a session that has cost dollars would seem to have cost a few credits. */
const tokensApart = (session) =>
  stat("Tokens", h("a", { href: linkTo(`session/${session.id}/calls`) }, "Paid by the operator"));

/** A button stands out only if it lifts what keeps a member from acting. */
function commands(session) {
  const { summary } = session;
  const lacksCompute = obstacleOf(summary, "out_of_compute");
  const owner = lacksCompute ? null : obstacleOf(summary, "account_empty")?.names[0];
  return [
    button("Add funds", () => askFunds(session, owner), { class: (lacksCompute || owner) && "primary" }),
    button("Set caps", () => askCaps(session), { class: obstacleOf(summary, "cap_reached") && "primary" }),
    switches(session, true, summary.state),
  ];
}

function controls(session) {
  return h(
    "div.row.wrap.push",
    { role: "group", "aria-label": "Session controls" },
    session.live ? commands(session) : session.summary.runs_here && stopButton(session, true),
    button("Delete", () => askDeletion(session), { key: "delete", class: "grave" }),
  );
}

function standing(summary) {
  const state = stateOf(summary);
  const unknown = worker.away && !summary.finished;
  const why = unknown ? `Last seen ${words(state)}` : whyOfSession(summary);
  return h(
    "span.row.standing",
    { role: "status", "aria-label": "Session state" },
    badge(unknown ? "UNKNOWN" : state),
    why && h("span.muted", why),
  );
}

export function header(session) {
  const { summary } = session;
  const totals = h(
    "dl.stats",
    stat(summary.started_at === null ? "Virtual clock" : "Clock", clock(session.now)),
    stat("Turns", number(summary.turns)),
    stat("Messages", number(summary.messages)),
    money("Compute", summary.compute),
    money("Treasury", summary.treasury),
    money("Spent", summary.spent),
    summary.operator_pays_tokens && summary.has_calls && tokensApart(session),
  );
  return [
    h("div.row.wrap", h("a.crumb", { href: "#/" }, "Sessions"), h("h1", summary.name), standing(summary)),
    h("div.row.wrap", totals, !worker.read_only && controls(session)),
  ];
}
