// A resident's status, agenda and lease, and its journal of runs, publications and late news.

import { data } from "../kit/data.js";
import { h, show } from "../kit/dom.js";
import { capital, clock, count, duration, number, words } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { badge, button, card, facts, segmented, table } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { askResolution, residentSwitches } from "../session/controls.js";
import { whyOf } from "../session/wording.js";

const JOURNAL_ROWS = 50;

const JOURNALS = new Map([
  [
    "runs",
    {
      headings: ["Started", "Result", "Why", "#Lasted", "#Steps", "#Decisions", "#Generation", "#Token"],
      cells: (run) => [
        clock(run.started),
        h("span.row", badge(run.result ?? "running"), run.uncertain && badge("uncertain")),
        h("span.text", whyOf(run)),
        run.ended !== null && duration(run.ended - run.started),
        run.steps,
        run.decisions,
        run.generation,
        run.token,
      ],
    },
  ],
  [
    "publications",
    {
      headings: ["Time", "Delivery", "Payload", "Receiver", "Key", "Settled by"],
      cells: (row) => [
        clock(row.t),
        badge(row.delivery),
        data(row.payload),
        row.receiver,
        h("code", row.key),
        row.settled_by,
      ],
    },
  ],
  [
    "audit",
    {
      headings: ["Time", "What", "Detail", "Key", "#Token"],
      cells: (row) => [
        clock(row.t),
        words(row.kind),
        h("span.text", row.detail),
        row.key && h("code", row.key),
        row.token,
      ],
    },
  ],
]);

function lease(session, resident) {
  const standing = session.holdsLease(resident)
    ? [badge("held"), ` expires ${session.due(resident.lease_until)}`]
    : resident.lease_until === null
      ? "Released"
      : "Expired";
  return facts([
    ["Lease", standing],
    ["Fencing token", number(resident.token)],
    ["Generation", number(resident.generation)],
    ["Owner", resident.owner],
    ["Runs", resident.remote ? "In another process" : "In the worker"],
  ]);
}

/** A block outlasts its cause, so the reason beside it may be one that is gone. */
function wayOn(session, resident) {
  const steps = [
    resident.status === "blocked" && "put the cause right, if that is still to do",
    session.holdsLease(resident) && `let its lease expire ${session.due(resident.lease_until)}`,
    "press Start",
  ];
  return capital(steps.filter(Boolean).join(", then "));
}

function standing(session, resident) {
  const { name, role, status, wake_at: wakeAt, unfinished, late_receipt: receipt } = resident;
  return [
    card(
      null,
      h(
        "div.row.wrap",
        session.avatar(name),
        h("h2", h("bdi", name)),
        badge(status),
        h("span.row.push", session.live && residentSwitches(session, resident)),
      ),
      facts([
        ["Role", role || null],
        [status === "blocked" ? "Was blocked by" : "Why", whyOf(resident)],
        ["To go on", session.live && (status === "blocked" || status === "stopped") && wayOn(session, resident)],
        ["Wakes", wakeAt !== null && `${session.due(wakeAt)}, or when addressed`],
        [
          "So far",
          `${count(resident.steps, "step")}, ${count(resident.decisions, "decision")}, ${count(resident.unread, "unread message")}`,
        ],
      ]),
    ),
    h(
      "div.pair",
      card(
        "Agenda",
        data(resident.agenda),
        resident.previous !== null && [h("h3.label", "Result of its last step"), data(resident.previous)],
      ),
      card("Lease", lease(session, resident)),
    ),
    unfinished &&
      card(
        "Unfinished publication",
        facts([
          ["Key", h("code", unfinished.key)],
          ["Receiver", unfinished.receiver],
          ["Payload", data(unfinished.payload)],
          ["Receipt", receipt !== null && [h("code", receipt), h("p.muted", "It came late, so this did go out.")]],
        ]),
        session.live &&
          status !== "running" &&
          h(
            "div.row",
            button("Resolve", () => askResolution(session, resident)),
          ),
      ),
  ];
}

export function residents(session, signal) {
  const [top, journal] = [h("div.stack.loose"), h("section.card")];
  const chosen = () =>
    session.summary.residents.find(({ name }) => name === route().params.resident) ?? session.summary.residents[0];
  let shown = null;

  function tick() {
    const names = session.summary.residents.map(({ name }) => [name, name]);
    const choose = (resident) => adjust({ resident, before: null });
    show(
      top,
      names.length > 1 && h("div.scroll-x", { key: "names" }, segmented("Resident", names, chosen().name, choose)),
      standing(session, chosen()),
    );
  }

  const readJournal = coalesced(
    background(async () => {
      const { journal: written, before } = route().params;
      const kind = JOURNALS.has(written) ? written : "runs";
      const query = { tables: kind, entity: chosen().name, limit: JOURNAL_ROWS, before };
      const wanted = JSON.stringify([query, session.summary.seq]);
      if (wanted === shown) return;
      let page = await session.get("rows", query, signal);
      const open = page.standing;
      while (!page.rows.length && page.before !== null)
        page = await session.get("rows", { ...query, before: page.before }, signal);
      const rows = [...page.rows, ...open].reverse();
      const { headings, cells } = JOURNALS.get(kind);
      const kinds = [
        ["runs", "Runs"],
        ["publications", "Publications"],
        ["audit", "Audit"],
      ];
      show(
        journal,
        h(
          "div.row.wrap",
          h("h2.grow", "Journal"),
          segmented("Journal", kinds, kind, (other) => adjust({ journal: other, before: null })),
        ),
        rows.length
          ? h(
              "div.scroll-x",
              table(
                headings,
                rows.map((row) => ({ cells: cells(row) })),
              ),
            )
          : h("p.muted", "Nothing is recorded here."),
        (before || page.before !== null) &&
          h(
            "div.row.end",
            before && button("Latest", () => adjust({ before: null })),
            page.before !== null && button("Earlier", () => adjust({ before: page.before }), { key: "earlier" }),
          ),
      );
      shown = wanted;
    }),
  );

  return { element: h("div.sheet", top, journal), tick, update: () => (tick(), readJournal()) };
}
