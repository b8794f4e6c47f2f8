// One turn, from what the entity was shown to what it was charged. The address names it: ?turn=40.

import { h, show } from "../kit/dom.js";
import { capital, clock, credits, duration, number, words } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { badge, facts, iconButton, verbatim } from "../kit/parts.js";
import { adjust, advance, route } from "../kit/route.js";
import { callFacts, costLines, numberedCall, prompt, section } from "./turn-calls.js";
import { turnActions } from "./branching.js";
import { accountName, eventText, moveText, wakeText } from "./wording.js";

const MOST_EFFECTS = 50;

function effect(session, row) {
  switch (row.table) {
    case "messages":
      return [`Said to ${row.to.join(", ") || "everyone"}`, h("blockquote.text", row.text)];
    case "artifacts":
      return `Wrote ${row.path}, version ${row.version}`;
    case "wakeups":
      return ["Woke ", session.name(row.entity), ` for a turn at ${clock(row.due)}: ${wakeText(row.cause)}`];
    case "ledger":
      return (
        row.to !== "spent" && `Moved ${credits(row.amount)} from ${accountName(row.from)} to ${accountName(row.to)}`
      );
    case "moves":
      return capital(moveText(row));
    case "events":
      return eventText(row);
    default:
      return null;
  }
}

function body(session, { turn, rows, note, calls, reply, costs }) {
  const effects = rows.map((row) => effect(session, row)).filter(Boolean);
  // The turn's own facts and reply are those of its call, unless its mind made the calls for itself.
  const call = calls.find(({ by_mind: byMind }) => !byMind);
  const spent = [turn.status === "failed" && "a failed turn is never charged", ...costs].filter(Boolean);
  return [
    facts([
      ["Entity", session.name(turn.entity)],
      ["Verdict", h("span.row", badge(turn.status), turn.action && h("code", turn.action))],
      ["Reason", turn.reason && h("span.text", turn.reason)],
      ["Tidied", turn.tidied.length > 0 && turn.tidied.map(words).join(", ")],
      ["Cost", costLines(spent)],
      ...callFacts(call ?? {}),
      [
        "Tokens",
        !call &&
          turn.input_tokens + turn.output_tokens > 0 &&
          `${number(turn.input_tokens)} in, ${number(turn.output_tokens)} out`,
      ],
      [
        "When",
        `${clock(turn.t)}, in cycle ${number(turn.cycle)}${turn.ended > turn.t ? `, for ${duration(turn.ended - turn.t)}` : ""}`,
      ],
      ["Phase", turn.phase && `${turn.phase}, in round ${number(turn.round)}`],
      ["Then", turn.next !== null && `Sleeps for ${duration(turn.next - turn.ended)}, unless woken`],
    ]),
    turnActions(session, turn),
    call?.reasoning && section("Reasoning", verbatim(call.reasoning)),
    reply && section("Reply", verbatim(reply)),
    note && section("Note to self", h("blockquote.text", note)),
    effects.length > 0 &&
      section(
        "Effects",
        h(
          "ul.effects",
          effects.slice(0, MOST_EFFECTS).map((each) => h("li", each)),
          effects.length > MOST_EFFECTS && h("li", `and ${number(effects.length - MOST_EFFECTS)} more`),
        ),
      ),
    call ? section("Prompt", prompt(call)) : calls.map(numberedCall),
    !calls.length && h("p.muted", "No model was asked in this turn."),
  ];
}

export function inspector(session) {
  const [head, content] = [h("header.row"), h("div.stack.loose")];
  const element = h("aside.inspector", { "aria-label": "Turn", tabindex: -1, hidden: true }, head, content);
  let [shown, opener] = [null, null];

  function reveal(open) {
    if (open !== element.hidden) return;
    const heldFocus = element.contains(document.activeElement);
    element.hidden = !open;
    if (open) opener = document.activeElement;
    // A link hands the focus over. The timeline keeps it, so that its arrow keys go on working.
    if (open && opener.matches("a")) element.focus();
    else if (!open && heldFocus) opener.focus();
  }

  const load = coalesced(
    background(async () => {
      const { turn } = route().params;
      if (!turn || turn === shown) return;
      content.classList.add("stale");
      try {
        show(content, body(session, await session.get(`turns/${encodeURIComponent(turn)}`)));
      } catch (error) {
        if (!(error.status >= 400 && error.status < 500)) throw error;
        show(content, h("p.muted", capital(error.message)));
      }
      content.classList.remove("stale");
      shown = turn;
    }),
  );

  function update() {
    const turn = Number(route().params.turn) || 0;
    reveal(Boolean(route().params.turn));
    show(
      head,
      !element.hidden && [
        h("h2.grow", `Turn ${number(turn)}`),
        iconButton("left", "Previous turn", () => advance("turn", -1), { off: turn <= 1, shortcut: "[" }),
        iconButton("right", "Next turn", () => advance("turn", 1), {
          off: turn >= session.summary.turns,
          shortcut: "]",
        }),
        iconButton("close", "Close the turn", () => adjust({ turn: null }), { shortcut: "Escape" }),
      ],
    );
    load();
  }

  return { element, update };
}
