// Which lines differ between two texts, by Myers's algorithm. Its cost grows with the changes, not with the texts.

const MOST_EDITS = 4000;

/** For each number of edits, how far into `old` each diagonal reaches. Null if it takes too many edits. */
function reaches(old, fresh) {
  const rounds = [];
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const [before, round] = [rounds.at(-1), new Int32Array(edits + 1)];
    rounds.push(round);
    for (let removals = 0; removals <= edits; removals++) {
      let i = edits && (cameByAdding(before, removals) ? before[removals] : before[removals - 1] + 1);
      let j = i + edits - 2 * removals;
      while (i < old.length && j < fresh.length && old[i] === fresh[j]) [i, j] = [i + 1, j + 1];
      round[removals] = i;
      if (i >= old.length && j >= fresh.length) return { rounds, removals };
    }
  }
  return null;
}

const cameByAdding = (before, removals) =>
  removals === 0 || (removals < before.length && before[removals - 1] < before[removals]);

/** The places [in old, in fresh] of a longest run of lines that both have in the same order. */
function commonPlaces(old, fresh) {
  const found = reaches(old, fresh);
  if (!found) return null;
  const places = [];
  let { removals } = found;
  for (let edits = found.rounds.length - 1; edits >= 0; edits--) {
    const before = found.rounds[edits - 1];
    const added = edits > 0 && cameByAdding(before, removals);
    const start = edits && (added ? before[removals] : before[removals - 1] + 1);
    for (let i = found.rounds[edits][removals] - 1; i >= start; i--) places.push([i, i + edits - 2 * removals]);
    if (!added) removals -= 1;
  }
  return places.reverse();
}

/** The places of the lines that the other text has too. No other line can be kept, so no other need be compared. */
function sharedPlaces(lines, others) {
  const known = new Set(others);
  return [...lines.keys()].filter((place) => known.has(lines[place]));
}

/** Runs of lines, each marked kept, removed or added. Null if too many lines were moved about to work that out. */
export function changes(before, after) {
  const [old, fresh] = [before, after].map((text) => (text ? text.split("\n") : []));
  const [inOld, inFresh] = [sharedPlaces(old, fresh), sharedPlaces(fresh, old)];
  const common = commonPlaces(
    inOld.map((place) => old[place]),
    inFresh.map((place) => fresh[place]),
  );
  if (!common) return null;

  const runs = [];
  function add(mark, lines) {
    if (!lines.length) return;
    if (runs.at(-1)?.mark === mark) runs.at(-1).lines.push(...lines);
    else runs.push({ mark, lines });
  }
  let [i, j] = [0, 0];
  for (const [oldEnd, freshEnd] of [...common.map(([a, b]) => [inOld[a], inFresh[b]]), [old.length, fresh.length]]) {
    add("removed", old.slice(i, oldEnd));
    add("added", fresh.slice(j, freshEnd));
    add("kept", old.slice(oldEnd, oldEnd + 1));
    [i, j] = [oldEnd + 1, freshEnd + 1];
  }
  return runs;
}
