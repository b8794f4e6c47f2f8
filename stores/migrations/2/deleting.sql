-- What is left of each deleted session: its ids, so that no other session or scenario is given them.
CREATE TABLE deletions (
    number INTEGER PRIMARY KEY,
    session INTEGER NOT NULL UNIQUE,
    scenario INTEGER NOT NULL,
    writer INTEGER,  -- the one that held it, until that has cancelled its work
    erased INTEGER NOT NULL DEFAULT 0  -- whether its text is gone from the store's files
);
CREATE INDEX deletions_by_scenario ON deletions (scenario);
CREATE INDEX unerased_deletions ON deletions (session) WHERE NOT erased;
CREATE INDEX sessions_by_scenario ON sessions (scenario);

-- The idempotency keys that go with a session. A request whose answer is a list names its sessions there, by `id`.
CREATE TABLE session_requests (session INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (session, key)) WITHOUT ROWID;
CREATE TRIGGER note_session_request AFTER INSERT ON requests WHEN json_type(NEW.answer) = 'array'
BEGIN INSERT INTO session_requests SELECT json_extract(value, '$.id'), NEW.key FROM json_each(NEW.answer); END;
INSERT INTO session_requests SELECT json_extract(value, '$.id'), requests.key FROM requests, json_each(answer)
WHERE json_type(answer) = 'array';

-- FTS5 keeps a deleted term until it merges its whole index. So the index now holds hashes of terms, under a key that
-- is deleted with the session. Each session builds its part again on its next recall.
DROP TABLE recall_terms;
DELETE FROM recall_births;
UPDATE recall_progress SET filed_seq = 0;
CREATE TABLE recall_keys (session INTEGER PRIMARY KEY, key BLOB NOT NULL);
CREATE VIRTUAL TABLE recall_terms USING fts5(terms, content='', detail=none, columnsize=0, tokenize='ascii');
CREATE VIRTUAL TABLE recall_postings USING fts5vocab(recall_terms, instance);
