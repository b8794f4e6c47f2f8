// When each player first spoke and first heard anything. It reads the messages once, and no further than it must.

const PAGE_ROWS = 2000;

/** Gives a function that, for a position in the log, finds each player's stage: spoke, heard or unreached. */
export function speechSpread(session, signal) {
  const [spokeAt, heardAt] = [new Map(), new Map()];
  let after = 0;
  const note = (firsts, name, seq) => firsts.has(name) || firsts.set(name, seq);

  return async (seq, players) => {
    let more = true;
    while (more && after < seq && !players.every((name) => spokeAt.has(name))) {
      const page = await session.get("rows", { tables: "messages", after, limit: PAGE_ROWS }, signal);
      for (const row of page.rows) {
        note(spokeAt, row.sender, row.seq);
        for (const name of row.audience ?? players) note(heardAt, name, row.seq);
      }
      ({ after, more } = page);
    }
    return (name) => (spokeAt.get(name) <= seq ? "spoke" : heardAt.get(name) <= seq ? "heard" : "unreached");
  };
}
