-- The reading index. All of it is worked out from the log, once somebody reads a long session, and may be deleted.
CREATE TABLE reading_progress (
    session INTEGER NOT NULL,
    part TEXT NOT NULL,  -- a group of tables that are indexed together
    seq INTEGER NOT NULL,  -- the last event that is indexed
    stamp BLOB NOT NULL,  -- of that event, its session and the tables' columns; with another, the part is void
    totals BLOB NOT NULL,  -- what has been added up so far, such as balances
    UNIQUE (session, part)
);
-- Consecutive rows of one table. The short columns come first, so that a scan can stop before the long ones.
CREATE TABLE reading_blocks (
    session INTEGER NOT NULL,
    part TEXT NOT NULL,
    name TEXT NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    last_turn INTEGER NOT NULL,
    all_quiet INTEGER NOT NULL,
    owners BLOB NOT NULL,
    body BLOB NOT NULL,
    texts BLOB NOT NULL,
    UNIQUE (session, name, first_seq)
);
CREATE INDEX reading_blocks_by_turn ON reading_blocks (session, last_turn) WHERE name = 'turns';
-- States that lie closer together than the checkpoints, which a run has to keep cheap.
CREATE TABLE reading_states (
    session INTEGER NOT NULL,
    part TEXT NOT NULL,
    seq INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (session, seq)
);
