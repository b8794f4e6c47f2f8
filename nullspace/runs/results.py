"""A run's results, read from its store as attrs values."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from attrs import field, frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.expectations import Expectation, Unmet, check_expectations
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import Artifact, Happening, Memory, Message, Transfer, Turn
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.tables import read_tables
from nullspace_actors.tables.calls import CALLS, Attempt
from stores import Reader, budget, open_reader, sessions
from stores.calls.attempts import read_attempts


@frozen
class History:
    """One session's tables. Each is read from the store when it is asked for."""

    db: Path
    session: str

    def rows(self, table: str) -> Iterator[Any]:
        with open_reader(self.db) as reader:
            if table == CALLS:
                yield from read_attempts(reader, reader.session(self.session))
                return
            for _, row in read_tables(reader.log(reader.sessions(self.session)[0]), [table]):
                yield row

    @property
    def turns(self) -> list[Turn]:
        return list(self.rows("turns"))

    @property
    def messages(self) -> list[Message]:
        return list(self.rows("messages"))

    @property
    def memories(self) -> list[Memory]:
        return list(self.rows("memories"))

    @property
    def artifacts(self) -> list[Artifact]:
        return list(self.rows("artifacts"))

    @property
    def ledger(self) -> list[Transfer]:
        return list(self.rows("ledger"))

    @property
    def events(self) -> list[Happening]:
        return list(self.rows("events"))

    @property
    def calls(self) -> list[Attempt]:
        return list(self.rows(CALLS))


@frozen
class Run:
    db: Path
    sessions: tuple[SessionSummary, ...]
    checked: int = 0  # expectations, over all the sessions that finished
    unmet: tuple[Unmet, ...] = ()
    max_spend: int | None = field(default=None, kw_only=True)  # the store's cap
    counted: int = field(default=0, kw_only=True)  # against that cap: the sessions' charges, and the operator's losses

    @property
    def turns(self) -> int:
        return sum(session.turns for session in self.sessions)

    @property
    def ok(self) -> bool:
        """Whether every session ran to its end, with all its minds, and met its expectations."""
        return not self.unmet and all(each.finished and each.reason != "paid_disabled" for each in self.sessions)

    def history(self, session: str | None = None) -> History:
        """The name may be left out if the run has one session."""
        if session is None and len(self.sessions) != 1:
            raise BadInput(f"the run has {len(self.sessions)} sessions; name one")
        return History(self.db, self.sessions[0].name if session is None else session)


def read_run(db: str | os.PathLike[str], *, check: bool = True, scenario: Scenario | None = None) -> Run:
    """Where each stored session stands. With `check`, finished ones are held to their scenario's `expect:`."""
    with open_reader(db) as reader:
        return summarize_run(reader, Path(db).absolute(), check=check, scenario=scenario)


def spending(reader: Reader) -> dict[str, Any]:
    return {"max_spend": budget.read_limit(reader.db).cap, "counted": budget.spent(reader.db)}


def summarize_run(reader: Reader, db: Path, *, check: bool = True, scenario: Scenario | None = None) -> Run:
    @cache
    def expectations(scenario_id: int) -> tuple[Expectation, ...]:
        return (scenario or unpack_scenario(sessions.scenario(reader.db, scenario_id))).expect

    summaries, checked = [], 0
    unmet: list[Unmet] = []
    for stored in reader.sessions():
        summaries.append(summary := reader.summary(stored))
        if check and summary.finished and (expect := expectations(stored.scenario_id)):
            checked += len(expect)
            unmet += check_expectations(expect, stored.name, reader.log(stored))
    return Run(db, tuple(summaries), checked, tuple(unmet), **spending(reader))
