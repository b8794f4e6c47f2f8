"""Folds a session's log into the blocks, states and totals of the reading index."""

import time
import zlib
from typing import Any

import orjson

from nullspace.live.reading.history import PartName, StoredHistory, index_part, tables_in
from nullspace.live.reading.rows import RowFilter, is_quiet, owner_of, shown_row, texts_of
from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.state.serialization import converter, stored_fields
from nullspace_actors.tables import fold_with_rows
from nullspace_actors.tables.balances import BalanceHistory
from nullspace_actors.tables.rows import row_as_data
from stores import Connection, sessions
from stores.reading.blocks import BlockFiller, RowCriteria
from stores.reading.index import IndexStep, ReadingIndex, stamp_at

_STEP_EVENTS = 1_000
_EVENTS_BETWEEN_STATES = 64
_EVENTS_BETWEEN_YIELDS = 4


def balances_from(totals: bytes) -> BalanceHistory:
    """The balances that an index has added up so far."""
    return converter.structure(orjson.loads(totals), BalanceHistory) if totals else BalanceHistory()


class IndexBuilder:
    """Brings one part of an index up to the end of a history, a step at a time."""

    def __init__(self, history: StoredHistory, index: ReadingIndex, part: PartName) -> None:
        self._part, self.last = index_part(history.session_id, part), history.last
        self._done = done = index.covered(history.db, self._part)
        reader = history.folding(RowFilter(tables=",".join(tables_in(part))), done, self.last)
        self._state, self._feeds = reader.state, reader.feeds  # for memories, the state may be from before `done`
        self._fillers: dict[str, BlockFiller] = {}
        for table, _ in self._feeds:
            blocks = index.blocks(history.session_id, table, RowCriteria(), 0, done, backwards=True)
            if (begun := next(blocks, None)) and not (filler := BlockFiller(begun)).is_full:
                self._fillers[table] = filler
        self._balances = balances_from(index.totals(self._part) if done else b"") if part == "rows" else None
        self._state_due_seq = done + _EVENTS_BETWEEN_STATES
        self._state_due_bytes = 0

    def next_step(self, db: Connection) -> IndexStep | None:
        """None when there is no more to do."""
        state, step = self._state, IndexStep(self._part, self._done)
        while state.seq <= self._done:
            most = max(0, min(_STEP_EVENTS, self.last - state.seq))
            if not (bodies := sessions.log_page(db, self._part.session, state.seq, most)):
                return None
            for body, (event, brought) in zip(bodies, fold_with_rows(bodies, state), strict=True):
                self._take_event(step, event, brought, len(body))
                if state.seq % _EVENTS_BETWEEN_YIELDS == 0:
                    time.sleep(0)  # hands the interpreter to the thread that takes turns, if that is waiting for it
        step.blocks += [(table, filler.pack()) for table, filler in self._fillers.items()]
        if self._balances:
            step.totals = orjson.dumps(self._balances, stored_fields, orjson.OPT_NON_STR_KEYS)
        step.last = self._done = state.seq
        step.stamp = stamp_at(db, self._part, step.last) or b""
        return step

    def _take_event(self, step: IndexStep, event: Event, brought: list[Any], size: int) -> None:
        state = self._state
        for table, feed in self._feeds:
            rows = list(feed(event, brought, state))
            if rows and state.seq > step.after:
                self._add_rows(step, table, event, rows)
        if self._balances:
            self._balances.add(brought, state)
            self._keep_state_if_due(step, size)

    def _add_rows(self, step: IndexStep, table: str, event: Event, rows: list[Any]) -> None:
        seq, turns = self._state.seq, self._state.turns
        if (filler := self._fillers.get(table)) is None:
            filler = self._fillers[table] = BlockFiller()
        for row in rows:
            columns = row_as_data(row)
            shown = shown_row(table, row, columns, event, seq, turns)
            filler.add(seq, shown, turns=turns, owner=owner_of(row), is_quiet=is_quiet(row), texts=texts_of(columns))
        if filler.is_full:
            step.blocks.append((table, self._fillers.pop(table).pack()))

    def _keep_state_if_due(self, step: IndexStep, event_bytes: int) -> None:
        """A large state is kept less often, so that the states never outweigh the log."""
        self._state_due_bytes -= event_bytes
        if self._state.seq >= self._state_due_seq and self._state_due_bytes <= 0:
            snapshot = fold.snapshot(self._state)
            step.states.append((self._state.seq, zlib.compress(snapshot, 3)))
            self._state_due_seq, self._state_due_bytes = self._state.seq + _EVENTS_BETWEEN_STATES, len(snapshot)
