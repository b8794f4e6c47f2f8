"""The questions that sessions were asked and the answers to them, as plain functions of a connection."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence

import attrs
import orjson

from nullspace_actors.tables.answers import Answer, AskedQuestion
from stores import deletions


def add_questions(db: sqlite3.Connection, session: int, questions: Iterable[AskedQuestion]) -> None:
    """A name that the session has already keeps its question."""
    deletions.refuse_deleted(db, session)
    rows = [(session, each.name, orjson.dumps(attrs.asdict(each, recurse=False)).decode()) for each in questions]
    db.executemany("INSERT OR IGNORE INTO questions VALUES (?, ?, ?)", rows)


def read_questions(db: sqlite3.Connection, session: int) -> list[AskedQuestion]:
    """In the order in which they were added."""
    rows = db.execute("SELECT body FROM questions WHERE session = ? ORDER BY rowid", (session,))
    return [_question(body) for (body,) in rows]


def _question(body: str) -> AskedQuestion:
    fields = orjson.loads(body)
    fields["choices"], fields["judges"] = tuple(fields["choices"]), tuple(fields["judges"])
    return AskedQuestion(**fields)


def moment_times(db: sqlite3.Connection, sessions: Sequence[int], question: str) -> dict[str, int]:
    """Each moment at which these sessions were asked the question, as they come, with its latest time in any."""
    sql = """SELECT moment, max(json_extract(body, '$.t_ms')) FROM json_each(?) AS listed
        CROSS JOIN answers ON session = listed.value AND question = ?
        GROUP BY moment ORDER BY min(listed.key), min(seq), moment"""
    return dict(db.execute(sql, (orjson.dumps(sessions).decode(), question)))


def add_answer(db: sqlite3.Connection, session: int, seq: int, place: int, answer: Answer) -> None:
    """`seq` is the event with which the moment was reached, and `place` orders its respondents."""
    body = orjson.dumps(attrs.asdict(answer, recurse=False)).decode()
    row = (session, answer.question, answer.when, answer.respondent, seq, place, body)
    db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def read_answers(db: sqlite3.Connection, session: int, question: str | None = None) -> Iterator[Answer]:
    """By moment, question and respondent, whatever the order in which they arrived."""
    sql = """SELECT answers.body FROM answers
        JOIN questions ON questions.session = answers.session AND name = question
        WHERE answers.session = ?1 AND question = coalesce(?2, question)
        ORDER BY json_extract(answers.body, '$.t_ms'), seq, moment = 'end', moment, questions.rowid, place"""
    for (body,) in db.execute(sql, (session, question)).fetchall():
        yield Answer(**orjson.loads(body))


def count_answers(db: sqlite3.Connection, session: int) -> int:
    return int(db.execute("SELECT count(*) FROM answers WHERE session = ?", (session,)).fetchone()[0])


def count_missing(db: sqlite3.Connection, sessions: Sequence[int]) -> tuple[int, int]:
    """How many of these sessions' answers are missing, and how many they have in all."""
    sql = """SELECT total(json_extract(body, '$.status') = 'missing'), count(*) FROM answers
        WHERE session IN (SELECT value FROM json_each(?))"""
    missing, asked = db.execute(sql, (orjson.dumps(sessions).decode(),)).fetchone()
    return int(missing), asked


def read_answer(db: sqlite3.Connection, session: int, question: str, moment: str, respondent: str) -> Answer:
    sql = "SELECT body FROM answers WHERE session = ? AND question = ? AND moment = ? AND respondent = ?"
    return Answer(**orjson.loads(db.execute(sql, (session, question, moment, respondent)).fetchone()[0]))


def answered_at(db: sqlite3.Connection, session: int, moment: str, questions: Collection[str]) -> set[tuple[str, str]]:
    """Each of these questions with each respondent who has a row for it at that moment."""
    sql = "SELECT question, respondent FROM answers WHERE session = ? AND question = ? AND moment = ?"
    return {row for question in questions for row in db.execute(sql, (session, question, moment))}


def copy_past(db: sqlite3.Connection, parent: int, fork: int, seq: int, questions: Iterable[str]) -> None:
    """Gives a fork its parent's answers to these questions, from the moments that were reached by event `seq`."""
    sql = """INSERT INTO answers SELECT ?, question, moment, respondent, seq, place, body FROM answers
        WHERE session = ? AND question = ? AND seq <= ?"""
    db.executemany(sql, [(fork, parent, question, seq) for question in questions])


def close_moment(db: sqlite3.Connection, session: int, moment: str) -> None:
    db.execute("INSERT OR IGNORE INTO answered_moments VALUES (?, ?)", (session, moment))


def closed_moments(db: sqlite3.Connection, session: int) -> set[str]:
    return {moment for (moment,) in db.execute("SELECT moment FROM answered_moments WHERE session = ?", (session,))}
