// Sorts a stretch of history into one lane per member: its turns, the sleeps between them, and its wake-ups.

const LEAVES = new Set(["dormant", "suspended", "paused", "stopped", "barred", "blocked"]);
const RETURNS = new Set(["revived", "resumed", "unbarred", "started"]);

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
  endAbsence(lane, turn.t);
  lane.turns.push(turn);
  if (turn.next === null) return;
  const backOff = lane.heartbeat ? Math.max(Math.round((turn.next - turn.ended) / lane.heartbeat), 1) : 1;
  lane.sleeps.push({ from: turn.ended, to: turn.next, backOff });
}

function addEvent(lane, { t, kind }) {
  if (!LEAVES.has(kind) && !RETURNS.has(kind)) return;
  if (kind === "revived" && isBlank(lane)) lane.absences.push({ from: 0, to: t, kind: "dormant" });
  endAbsence(lane, t);
  if (RETURNS.has(kind)) return;
  endSleep(lane, t);
  lane.absences.push({ from: t, to: Infinity, kind: kind === "barred" ? "held back" : kind });
}

const isBlank = (lane) => !lane.turns.length && !lane.absences.length;

/** If the rows run up to the present, a member's state explains a lane that has none. */
export function lanesOf(members, rows, reachPresent) {
  const blank = ({ name, heartbeat }) => [
    name,
    { name, heartbeat, turns: [], sleeps: [], wakeups: [], absences: [], runs: [] },
  ];
  const lanes = new Map(members.map(blank));
  for (const row of rows) {
    const lane = lanes.get(row.entity ?? row.resident ?? row.subject);
    if (!lane) continue;
    if (row.table === "turns") addTurn(lane, row);
    else if (row.table === "runs") lane.runs.push(row);
    else if (row.table === "events") addEvent(lane, row);
    else if (row.table === "wakeups") {
      endSleep(lane, row.t);
      lane.wakeups.push(row);
    }
  }
  for (const { name, state = "ACTIVE" } of reachPresent ? members : []) {
    const lane = lanes.get(name);
    if (state !== "ACTIVE" && isBlank(lane)) lane.absences.push({ from: 0, to: Infinity, kind: state.toLowerCase() });
  }
  return [...lanes.values()];
}
