"""One session's end of the store, and the batch that all of a writer's sessions fill together."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypeVar

import trio
from attrs import Factory, define, evolve

from nullspace_actors.history import fold
from nullspace_actors.sessions.ports import Job
from nullspace_actors.state.rows import LiveMessage
from nullspace_actors.state.serialization import stored_fields, to_json
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import SessionSummary, is_stuck, summarize
from stores import commands, feed, sessions
from stores.bulk import RowJob, insert_rows, run_row_jobs
from stores.files import StoreFailed
from stores.store import Store

Result = TypeVar("Result")

QUESTIONS_OPEN = ("questions_open", "it has ended, and its questions are not all answered")
SNAPSHOT_EVENTS = 500
_SNAPSHOT_BYTES = 4 * 2**20
_SMALL_SNAPSHOT_BYTES = 2**16
_MOST_ROWS_AHEAD = 8_192
_MOST_BYTES_AHEAD = 16 * 2**20


class WritesFenced(Exception):
    """A stop or a deletion reached the store before this session's writes did, so they were dropped."""


@define
class Batch:
    rows: list[object] = Factory(list)  # flat: session, seq, balance, body
    size_bytes: int = 0
    jobs: list[tuple[int, Job]] = Factory(list)
    messages: dict[int, list[LiveMessage]] = Factory(dict)  # for the feed, by session
    snapshots: dict[int, tuple[int, bytes]] = Factory(dict)
    summaries: dict[int, tuple[int, bool, bytes]] = Factory(dict)
    fenced: dict[int, int] = Factory(dict)  # by session, the last command known at its first fenced write
    committed: trio.Event = Factory(trio.Event)

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.jobs or self.summaries)

    def clear(self) -> None:
        """Frees what has been committed, since an idle session's journal goes on referring to its last batch."""
        self.rows, self.jobs, self.size_bytes = [], [], 0
        self.messages, self.snapshots, self.summaries, self.fenced = {}, {}, {}, {}

    def write(self, db: sqlite3.Connection, dropped: set[int], deleted: Iterable[set[int]]) -> None:
        """Leaves out the `dropped` and the deleted sessions. It adds to `dropped` any that a stop has overtaken."""
        if self.fenced:
            dropped |= commands.overtaken(db, self.fenced)
        for gone in filter(None, deleted):
            with_jobs = (session for session, _ in self.jobs)
            dropped = dropped | gone.intersection({*self.rows[::4], *with_jobs, *self.snapshots, *self.summaries})
        if dropped:
            rows = self.rows
            self.rows = [v for at in range(0, len(rows), 4) if rows[at] not in dropped for v in rows[at : at + 4]]
        insert_rows(db, *sessions.LOG_ROW, self.rows)
        feed.add(db, {session: said for session, said in self.messages.items() if session not in dropped})
        insert_rows(db, "INSERT OR REPLACE INTO snapshots", "(?,?,CAST(? AS TEXT))", _flat(self.snapshots, dropped))
        insert_rows(db, "INSERT OR REPLACE INTO summaries", "(?,?,?,CAST(? AS TEXT))", _flat(self.summaries, dropped))
        jobs = [job for session, job in self.jobs if session not in dropped]
        run_row_jobs(db, (job for job in jobs if type(job) is RowJob))
        for job in jobs:
            if type(job) is not RowJob:
                job(db)


def _flat(by_session: Mapping[int, tuple[object, ...]], dropped: set[int]) -> list[object]:
    """In rising order, since SQLite leaves pages half empty when rows come in falling order."""
    return [value for session in sorted(by_session.keys() - dropped) for value in (session, *by_session[session])]


def summary_row(state: SessionState) -> tuple[int, bool, bytes]:
    return _row_of(state.seq, summarize(state), None)


def _row_of(seq: int, summary: SessionSummary, unanswered: tuple[str, str] | None) -> tuple[int, bool, bytes]:
    is_halted = not summary.finished and summary.detail is not None
    marks = {"stuck": True} if summary.state == "ACTIVE" and (is_halted or is_stuck(summary)) else {}  # for listing
    if unanswered and summary.finished:
        summary = evolve(summary, finished=False, reason=unanswered[0], detail=unanswered[1])
    return seq, summary.finished, to_json(stored_fields(summary) | marks)


class Committer(Protocol):
    """What a journal needs of the writer that commits it."""

    store: Store
    dropped: set[int]
    deleted: set[int]

    def open_batch(self) -> Batch: ...

    def hurry(self) -> None: ...

    def hurry_if_awaited(self, session_id: int) -> None: ...

    async def wait_for(self, batch: Batch | None) -> None: ...

    def fail(self, error: StoreFailed) -> None:
        """Commits nothing more."""


class SessionJournal:
    """Implements `nullspace_actors.sessions.ports.Journal`."""

    def __init__(self, writer: Committer, session_id: int, events_since_snapshot: int, had_calls: bool) -> None:
        self.session_id = session_id
        self.had_calls = had_calls
        self.last_command = 0
        self.sealed = False
        self.unanswered: tuple[str, str] | None = None
        """A reason and a sentence, for as long as questions keep the session from being finished when it ends."""
        self.has_fenced_writes = False
        self._writer = writer
        self._rows: list[object] = []
        self._size_bytes = 0
        self._jobs: list[Job] = []
        self._messages: list[LiveMessage] = []
        self._fenced_after: int | None = None
        self._batch: Batch | None = None
        self._summary: tuple[int, SessionSummary] | None = None  # the last that was stored, with the log's length
        self._unsaved_events = events_since_snapshot
        self._unsaved_bytes = self._least_bytes_between_snapshots = 0

    def append(self, state: SessionState, body: bytes) -> None:
        self._rows += (self.session_id, state.seq, state.balances[state.last_payer], body)
        self._size_bytes += len(body)

    def announce(self, messages: Iterable[LiveMessage]) -> None:
        self._messages += messages

    def attach(self, job: Job) -> None:
        self._jobs.append(job)

    def replace(self, old: Job, new: Job) -> bool:
        if not self._jobs or self._jobs[-1] is not old:
            return False
        self._jobs[-1] = new
        return True

    def fence(self) -> None:
        self.has_fenced_writes = True
        if self._fenced_after is None:
            self._fenced_after = self.last_command

    def release(self, state: SessionState) -> None:
        if self.sealed or not (self._rows or self._jobs):
            return
        batch = self._batch = self._writer.open_batch()
        batch.rows += self._rows
        batch.size_bytes += self._size_bytes
        self._unsaved_events += len(self._rows) // 4
        self._unsaved_bytes += self._size_bytes
        self._rows, self._size_bytes = [], 0
        if self._messages:
            batch.messages.setdefault(self.session_id, []).extend(self._messages)
            self._messages = []
            self._writer.hurry_if_awaited(self.session_id)
        if self._jobs:
            self.release_jobs()
        if self._fenced_after is not None:
            batch.fenced.setdefault(self.session_id, self._fenced_after)
            self._fenced_after = None
        is_due = self._unsaved_events >= SNAPSHOT_EVENTS or self._unsaved_bytes >= _SNAPSHOT_BYTES
        if is_due and self._unsaved_bytes >= self._least_bytes_between_snapshots:
            self.save_snapshot(state)

    def release_jobs(self) -> None:
        if self._jobs and not self.sealed:
            self._batch = self._writer.open_batch()
            self._batch.jobs += [(self.session_id, job) for job in self._jobs]
            self._jobs = []

    def save_snapshot(self, state: SessionState, least_events: int = 0) -> None:
        """Stores a snapshot. All that led to this state must have been released."""
        if not self.sealed and self._unsaved_events >= least_events:
            snapshot = fold.snapshot(state)
            self._writer.open_batch().snapshots[self.session_id] = (state.seq, snapshot)
            # A large state's is taken less often, so that snapshots cost a small share of the work at any size.
            self._least_bytes_between_snapshots = 2 * len(snapshot) if len(snapshot) > _SMALL_SNAPSHOT_BYTES else 0
            self._unsaved_events = self._unsaved_bytes = 0

    def save_summary(self, state: SessionState) -> None:
        """Stores where the session stands, so that listing it needs no restore."""
        self.release(state)
        if not self.sealed:
            self._batch = self._writer.open_batch()
            self._summary = state.seq, summarize(state)
            self._batch.summaries[self.session_id] = _row_of(*self._summary, self.unanswered)

    def save_unanswered(self, unanswered: tuple[str, str] | None) -> None:
        """Stores whether a session that has ended, and whose journal is closed, is finished.

        It amends the last summary, since a resident's late reply may have taken the state past the end of the log.
        """
        self.unanswered = unanswered
        if self._summary:
            self._writer.open_batch().summaries[self.session_id] = _row_of(*self._summary, unanswered)

    def close(self, state: SessionState) -> None:
        self.save_summary(state)
        self.seal()

    def commit_job(self, job: Job) -> None:
        self.release_jobs()
        self._batch = self._writer.open_batch()
        self._batch.jobs.append((self.session_id, job))
        self._writer.hurry()

    def hurry(self) -> None:
        """Has what was released committed at once, since somebody waits for it."""
        self._writer.hurry()

    def seal(self) -> None:
        self.sealed = True

    @property
    def crowded(self) -> bool:
        batch = self._batch
        return batch is not None and (len(batch.rows) > 4 * _MOST_ROWS_AHEAD or batch.size_bytes > _MOST_BYTES_AHEAD)

    async def durable(self) -> None:
        batch = self._batch
        await self._writer.wait_for(batch)
        if self._batch is batch:
            self._batch = None
        is_left_out = self.session_id in self._writer.dropped or self.session_id in self._writer.deleted
        if is_left_out or (self.sealed and (self._rows or self._jobs)):
            await trio.lowlevel.checkpoint_if_cancelled()  # a shutdown seals the journal too, and is no error
            raise WritesFenced

    async def read(self, after_seq: int, most: int) -> list[bytes]:
        await self.durable()
        return await self.query(lambda db: sessions.log_page(db, self.session_id, after_seq, most))

    async def query(self, job: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            return await self._writer.store.read(job)
        except StoreFailed as error:
            self._writer.fail(error)
            raise
