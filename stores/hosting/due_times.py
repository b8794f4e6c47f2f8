"""The table `alarms`: which worker holds each wall-clock session, and when one that none holds is next due."""

import sqlite3
from collections.abc import Sequence

import orjson
from attrs import asdict, frozen

from stores import leases, sessions
from stores.sessions import StoredSession

_COMMAND_WAITS = -(1 << 52)  # plus the first waiting command's id, as the trigger `ring_for_command` has it
_GRACE_S = 2.0  # for which a session is left to a worker that has less than its share


@frozen
class DueTime:
    due_at: float | None
    held_back: bool = False  # by the spending cap or the paid switch, so it is due when they change
    trouble: str | None = None  # why this worker could not run it


def register_host(db: sqlite3.Connection, writer: int) -> None:
    db.execute("INSERT INTO hosts SELECT id FROM writers WHERE id = ?", (writer,))


def count_hosts(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM hosts").fetchone()[0])


def take_due(
    db: sqlite3.Connection, writer: int, now: float, *, ahead_s: float, room: int, most: int
) -> tuple[list[StoredSession], int]:
    """Claims up to `most` sessions, the longest due first, and counts those left for want of `room`.

    One with a waiting command is always taken, so that a full worker still obeys its operator.
    """
    leases.evict_dead(db, now, sparing=writer)
    due = db.execute(
        """SELECT sessions.id, name, scenario, started_at, labels,
            EXISTS (SELECT 1 FROM summaries WHERE summaries.session = sessions.id AND finished), due_at
        FROM alarms JOIN sessions ON sessions.id = session LEFT JOIN writers ON writers.id = writer
        WHERE holder IS NULL AND due_at <= ? AND writers.id IS NULL ORDER BY due_at LIMIT ?""",
        (now + ahead_s, most),
    ).fetchall()
    share = _share(db, writer, len(due)) if due else 0
    taken = [
        sessions.stored_session(row)
        for place, row in enumerate(due)
        if row[-1] < 0 or (place < room and (place < share or row[-1] < now - _GRACE_S))
    ]
    if taken:
        leases.claim(db, writer, numbers := [stored.id for stored in taken], now)
        db.execute(
            f"""UPDATE alarms SET holder = ?, due_at = ?, held_back = 0, trouble = NULL,
            last_command = (SELECT coalesce(max(id), 0) FROM commands)
            WHERE session IN ({",".join("?" * len(numbers))})""",
            (writer, now, *numbers),
        )
    return taken, max(len(due) - max(room, len(taken)), 0)


def _share(db: sqlite3.Connection, writer: int, due: int) -> int:
    """How many more this worker can take without having more than an even share."""
    if (hosts := count_hosts(db)) <= 1:
        return due
    held, own = db.execute("SELECT count(*), total(holder = ?) FROM alarms WHERE holder > 0", (writer,)).fetchone()
    return int(-(-(held + due) // hosts) - own)


def unload(db: sqlite3.Connection, writer: int, session_id: int, due: DueTime) -> None:
    """Gives a session back. A command that came since it was taken, and still waits, makes it due at once.

    An older one that still waits cannot be carried out here, and must not bring the session straight back.
    """
    leases.let_go(db, writer, session_id)
    db.execute(
        f"""UPDATE alarms SET holder = NULL, trouble = :trouble,
        held_back = :held_back AND NOT EXISTS (SELECT 1 FROM summaries WHERE session = :session AND finished),
        due_at = coalesce((
            SELECT {_COMMAND_WAITS} + min(id) FROM commands INDEXED BY waiting_commands
            WHERE outcome IS NULL AND session = :session AND id > last_command
        ), :due_at)
        WHERE session = :session AND holder = :writer""",
        {"session": session_id, "writer": writer, **asdict(due)},
    )


def set_first(db: sqlite3.Connection, session_ids: range, due_at: float | None) -> None:
    db.execute("UPDATE alarms SET due_at = ? WHERE session BETWEEN ? AND ?", (due_at, session_ids[0], session_ids[-1]))


def make_held_back_due(db: sqlite3.Connection, now: float) -> None:
    db.execute("UPDATE alarms SET held_back = 0, due_at = min(coalesce(due_at, ?1), ?1) WHERE held_back", (now,))


def make_idle_due(db: sqlite3.Connection, session_ids: Sequence[int], now: float) -> None:
    """Has these sessions brought into memory, apart from any that a worker holds or that cannot go on."""
    db.execute(
        """UPDATE alarms SET due_at = min(coalesce(due_at, ?1), ?1)
        WHERE session IN (SELECT value FROM json_each(?2)) AND +holder IS NULL AND NOT held_back AND trouble IS NULL
        AND NOT EXISTS (SELECT 1 FROM summaries WHERE summaries.session = alarms.session AND finished)""",
        (now, orjson.dumps(session_ids).decode()),
    )
