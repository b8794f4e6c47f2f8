// A session's page: its header, one view, and beside that either its members or one turn.

import { h, show } from "../kit/dom.js";
import { background } from "../kit/notices.js";
import { coalesced, every } from "../kit/pacing.js";
import { empty } from "../kit/parts.js";
import { linkTo, route } from "../kit/route.js";
import { worker } from "../shell/worker.js";
import { answers } from "../views/answers.js";
import { artifacts } from "../views/artifacts.js";
import { balance } from "../views/balance.js";
import { calls } from "../views/calls.js";
import { environment } from "../views/environment.js";
import { lineage } from "../views/lineage.js";
import { memories } from "../views/memories.js";
import { observation } from "../views/observation.js";
import { residents } from "../views/residents.js";
import { rounds } from "../views/rounds.js";
import { timeline } from "../views/timeline.js";
import { transcript } from "../views/transcript.js";
import { header } from "./header.js";
import { inspector } from "./inspector.js";
import { Session } from "./model.js";
import { roster } from "./roster.js";

const REFRESH_REST_MS = 250;
const always = () => true;
const hasEntities = (summary) => summary.entities.length > 0;

// A view is a function of the session and an abort signal. It gives its `element`, an `update` that is called when
// the session or the address changes, and perhaps a `tick` for each second of a running clock.
const VIEWS = [
  ["transcript", "Transcript", transcript, always],
  ["timeline", "Timeline", timeline, always],
  ["memories", "Memories", memories, hasEntities],
  ["artifacts", "Artifacts", artifacts, hasEntities],
  ["balance", "Balance", balance, always],
  ["environment", "Environment", environment, (summary) => summary.environment],
  ["lineage", "Lineage", lineage, hasEntities],
  ["residents", "Residents", residents, (summary) => summary.residents.length],
  ["rounds", "Rounds", rounds, (summary) => summary.round],
  ["answers", "Answers", answers, (summary) => summary.questions.length],
  ["calls", "Calls", calls, (summary) => summary.has_calls],
  ["observation", "Observation", observation, hasEntities],
].map(([name, label, open, applies], index) => ({ name, label, open, applies, shortcut: index < 8 && index + 1 }));

export function sessionPage(signal) {
  const [head, tabs, stage] = [h("header.session-head"), h("nav.tabs", { "aria-label": "Views" }), h("div.stage")];
  let view = null;

  const refresh = coalesced(
    background(async () => {
      try {
        await session.refresh();
      } catch (error) {
        if (error.status !== 404) throw error;
        view?.leaving.abort();
        const title = session.summary ? "The session has been deleted" : "No such session";
        return element.replaceChildren(empty(title, h("a", { href: "#/" }, "See all sessions")));
      }
      draw();
    }),
    REFRESH_REST_MS,
  );

  const session = new Session(route().id, signal, refresh);
  const [members, turn] = [roster(session), inspector(session)];
  const element = h("div.session", head, tabs, h("div.panes", stage, members.element, turn.element));

  function openView({ name, label, open }) {
    view?.leaving.abort();
    const leaving = new AbortController();
    view = { name, leaving, ...open(session, AbortSignal.any([signal, leaving.signal])) };
    stage.replaceChildren(view.element);
    const tab = tabs.querySelector("[aria-current]");
    tabs.scrollLeft = tab.offsetLeft - (tabs.clientWidth - tab.clientWidth) / 2;
    document.title = `${session.summary.name} · ${label} · Nullspace`;
  }

  function draw() {
    const offered = VIEWS.filter(({ applies }) => applies(session.summary));
    const chosen = offered.find(({ name }) => name === route().view) ?? offered[0];
    const tab = ({ name, label, shortcut }) =>
      h(
        "a",
        {
          key: name,
          href: linkTo(`session/${session.id}/${name}`),
          "aria-current": name === chosen.name && "page",
          "aria-keyshortcuts": shortcut,
        },
        label,
      );
    show(head, header(session));
    show(tabs, offered.map(tab));
    if (chosen.name !== view?.name) {
      openView(chosen);
      tabs.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
    }
    members.element.hidden = Boolean(route().params.turn);
    for (const part of [members, turn, view]) part.update();
  }

  every(1000, signal, () => {
    // The last answer finishes a session without an event, so the stream does not say so.
    const isUnwatched = !session.following || session.summary.reason === "questions_open";
    if (isUnwatched && !worker.away && element.contains(head)) refresh();
    if (!session.summary || !session.live) return;
    show(head, header(session));
    members.update();
    view.tick?.();
  });
  return { element, update: () => (session.summary ? draw() : refresh()) };
}
