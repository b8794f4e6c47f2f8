// Where a session stands, and why, in plain words. Its `state` alone says Active of one in which nobody can act.

import { capital, number, words } from "../kit/format.js";
import { worker } from "../shell/worker.js";
import { reasonText } from "./wording.js";

// The operator's own doing, or a member's, which does not explain why a session ended.
const OWN_STATES = new Set(["paused", "stopped", "blocked"]);

export function stateOf(session) {
  if (session.finished) return "FINISHED";
  if (session.runs_here && session.reason === "questions_open") return "ACTIVE";
  if (session.detail) return "HALTED";
  if (session.state !== "ACTIVE") return session.state;
  if (session.stuck) return "STUCK";
  if (session.runs_here) return "ACTIVE";
  // Nothing says whether some other process is running it.
  return session.started_at === null || worker.read_only ? "UNFINISHED" : "ACTIVE";
}

function obstacleText(session, { cause, count, names }) {
  const text = cause === "out_of_compute" && session.compute > 0 ? "Too little compute for a turn" : reasonText(cause);
  if (count === session.entity_count + session.resident_count && count > 1) return text;
  const others = count - names.length;
  return `${names.join(", ")}${others ? ` and ${number(others)} more` : ""}: ${text[0].toLowerCase()}${text.slice(1)}`;
}

export function whyOfSession(session) {
  const { finished, state, reason, detail, obstacles } = session;
  const texts = (each) => each.map((obstacle) => obstacleText(session, obstacle));
  if (finished && state === "STOPPED") return "Stopped by the operator";
  if (finished) {
    const causes = texts(obstacles.filter(({ cause }) => !OWN_STATES.has(cause)));
    return [detail && capital(words(detail)), ...causes].filter(Boolean).join(" · ");
  }
  if (detail) return reason === "not_active" ? capital(detail) : `${reasonText(reason)}: ${detail}`;
  if (reason === "not_active") return `${capital(words(state))} by the operator`;
  return texts(obstacles).join(" · ");
}

export const obstacleOf = (session, cause) => session.obstacles.find((obstacle) => obstacle.cause === cause);
