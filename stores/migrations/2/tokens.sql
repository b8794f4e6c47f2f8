-- 1 for a session token. `resident` is then the name of the person whose token it is.
ALTER TABLE credentials ADD COLUMN is_person INTEGER NOT NULL DEFAULT 0;
