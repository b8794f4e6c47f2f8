CREATE TABLE questions (session INTEGER NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (session, name));
CREATE TABLE answers (
    session INTEGER NOT NULL,
    question TEXT NOT NULL,
    moment TEXT NOT NULL,
    respondent TEXT NOT NULL,
    seq INTEGER NOT NULL,  -- the event with which the moment was reached
    place INTEGER NOT NULL,  -- the respondent's, among those who were asked
    body TEXT NOT NULL,
    UNIQUE (session, question, moment, respondent)
);
-- The moments at which every respondent to a scenario's questions has a row in `answers`.
CREATE TABLE answered_moments (
    session INTEGER NOT NULL,
    moment TEXT NOT NULL,
    PRIMARY KEY (session, moment)
) WITHOUT ROWID;
