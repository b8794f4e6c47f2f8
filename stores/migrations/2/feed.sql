-- The messages of all wall-clock sessions, in the order of their commits. A position is never used twice.
-- A row with no message is a notice that its session has finished or was deleted.
CREATE TABLE feed (position INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, message INTEGER, body TEXT);
CREATE INDEX feed_by_session ON feed (session, message);
CREATE TRIGGER announce_finish AFTER INSERT ON summaries WHEN NEW.finished
BEGIN INSERT INTO feed (session) SELECT session FROM alarms WHERE session = NEW.session; END;
CREATE TRIGGER announce_deletion AFTER DELETE ON alarms
BEGIN DELETE FROM feed WHERE session = OLD.session; INSERT INTO feed (session) VALUES (OLD.session); END;

ALTER TABLE commands ADD COLUMN message INTEGER;  -- the id of the message that a `say` became
