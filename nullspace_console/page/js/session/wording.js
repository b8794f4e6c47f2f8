// States, reasons and events in plain words.

import { capital, credits, words } from "../kit/format.js";

const REASONS = new Map([
  ["out_of_compute", "Out of compute"],
  ["account_empty", "Own account cannot pay for a turn"],
  ["cap_reached", "A cap is reached"],
  ["spending_cap", "The worker’s spending cap (--max-spend) is reached"],
  ["paid_disabled", "Paid execution is off"],
  ["suspended", "Suspended after failed turns"],
]);

const REACHED_ENDS = new Set([
  "game_over",
  "turn_limit",
  "cycle_limit",
  "round_limit",
  "time_limit",
  "phrase_said",
  "all_left",
]);

// A reason is a code, except in these states: there it is a failure's message, or a resident's own words.
const FREE_REASONS = new Set(["SUSPENDED", "waiting"]);

export const reasonText = (reason, state) =>
  REASONS.get(reason) ?? capital(FREE_REASONS.has(state) ? reason : words(reason));

export const accountName = (account) => (account.startsWith("entity:") ? `${account.slice(7)}’s account` : account);

/** Why an entity, a resident or a run is as it is, if there is anything to say. */
export function whyOf({ state, status, result, reason, detail, balance = null }) {
  if (reason === "not_active") return state ? `${capital(words(state))} by the operator` : "The session is not active";
  if (reason === "out_of_compute" && balance !== null) return reasonText("account_empty");
  return [reason && reasonText(reason, state ?? status ?? result), detail].filter(Boolean).join(": ") || null;
}

export function eventText({ kind, subject, reason, detail, amount, end_reason }) {
  const who = subject ?? "The session";
  const why = REASONS.get(reason)?.toLowerCase() ?? (kind === "suspended" ? reason : words(reason));
  const cause = reason && reason !== "not_active" ? `: ${why}` : "";
  const particulars = detail ? ` (${detail})` : "";
  switch (kind) {
    case "opened":
      return "The session opened";
    case "ended":
      return `The session ${REACHED_ENDS.has(end_reason) ? "" : "ended: "}${words(detail)}`;
    case "deposited":
      return `${credits(amount)} added to ${accountName(subject)}`;
    case "dormant":
      return `${who} went dormant: ${detail.replace(`entity:${who}`, () => accountName(`entity:${who}`))}`;
    case "revived":
      return `${who} woke with new compute`;
    case "barred":
      return `${who} is held back: ${detail}`;
    case "blocked":
      return `${who} is blocked${cause}${particulars}`;
    case "halted":
      return `The session halted: ${detail}`;
    case "unbarred":
      return `${who} may take turns again`;
    case "caps_set":
      return "The caps were changed";
    case "phase_began":
      return `${capital(detail)}: ${subject}`;
    case "played":
      return detail;
    case "refused":
      return `A scenario event was refused: ${detail}`;
    case "paused":
    case "resumed":
    case "stopped":
    case "suspended":
    case "started":
      return `${who} was ${kind}${cause}`;
    default:
      return `${subject ? `${subject}: ${words(kind)}` : capital(words(kind))}${cause}${particulars}`;
  }
}

const ACTIONS = new Map([
  ["wait", "waited"],
  ["rest", "rested"],
  ["speak", "spoke"],
  ["env_act", "made a move"],
  ["write_artifact", "wrote a file"],
  ["read_artifact", "read a file"],
  ["buy_compute", "bought compute"],
  ["fund", "funded another entity"],
  ["spawn", "spawned a child"],
  ["leave", "left"],
  ["browse", "opened a web page"],
  ["search", "searched the web"],
]);

export const actionText = ({ status, action, reason }) =>
  status === "executed" ? (ACTIONS.get(action) ?? words(action)) : (reason ?? "");

export const moveText = ({ move, sealed }) => `played ${move}${sealed ? " in a sealed round" : ""}`;

const WAKE_CAUSES = new Map([
  ["addressed", "it was addressed"],
  ["mentioned", "it was mentioned"],
  ["speech", "speech to everyone"],
  ["overheard", "overheard speech"],
  ["artifact", "a file was written"],
  ["environment", "the environment"],
]);

export const wakeText = (cause) => WAKE_CAUSES.get(cause) ?? words(cause);
