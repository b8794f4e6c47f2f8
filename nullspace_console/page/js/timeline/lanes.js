// Sorts a stretch of history into one lane per member: its turns, the sleeps between them, and its wake-ups.

const LEAVES = new Set(["dormant", "suspended", "paused", "stopped", "barred", "blocked"]);
const RETURNS = new Set(["revived", "resumed", "unbarred", "started"]);
const HELD_BACK = "held back";

export const kindOf = ({ status, action }) => {
  if (status !== "executed") return status;
  return action === "speak" ? "spoke" : action === "wait" || action === "rest" ? "idled" : "acted";
};

function endAbsence(lane, t) {
  const absence = lane.absences.at(-1);
  if (absence) absence.to = Math.min(absence.to, t);
}

function endSleep(lane, t) {
  const sleep = lane.sleeps.at(-1);
  if (sleep) sleep.to = Math.min(sleep.to, t);
}

function addTurn(lane, turn) {
  endSleep(lane, turn.t);
  // Any other absence ends with an event of its own, and may have begun while this turn was under way.
  if (lane.absences.at(-1)?.kind === HELD_BACK) endAbsence(lane, turn.t);
  lane.turns.push(turn);
  if (turn.next === null) return;
  const backOff = lane.heartbeat ? Math.max(Math.round((turn.next - turn.ended) / lane.heartbeat), 1) : 1;
  lane.sleeps.push({ from: turn.ended, to: turn.next, backOff });
}

function addEvent(lane, { t, kind }) {
  if (!LEAVES.has(kind) && !RETURNS.has(kind)) return;
  endAbsence(lane, t);
  if (RETURNS.has(kind)) return;
  endSleep(lane, t);
  lane.absences.push({ from: t, to: Infinity, kind: kind === "barred" ? HELD_BACK : kind });
}

const blankLane = ({ name, heartbeat }) => ({
  name,
  heartbeat,
  turns: [],
  sleeps: [],
  wakeups: [],
  absences: [],
  runs: [],
});

/** Gives the `lanes`, and the `breaks` for which the whole session was paused or stopped. */
export function lanesOf(members, rows) {
  const [lanes, whole] = [new Map(members.map((member) => [member.name, blankLane(member)])), blankLane({})];
  for (const row of rows) {
    const lane = row.subject === null ? whole : lanes.get(row.entity ?? row.resident ?? row.subject);
    if (!lane) continue;
    if (row.table === "turns") addTurn(lane, row);
    else if (row.table === "runs") lane.runs.push(row);
    else if (row.table === "events") addEvent(lane, row);
    else if (row.table === "wakeups") {
      endSleep(lane, row.t);
      lane.wakeups.push(row);
    }
  }
  return { lanes: [...lanes.values()], breaks: whole.absences };
}
