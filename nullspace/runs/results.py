"""A run's results, read from its store as attrs values."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from attrs import field, frozen

from nullspace.displays import DISPLAYS
from nullspace.runs.history import History
from nullspace.runs.stored_code import code_changes
from nullspace_actors.errors import BadInput
from nullspace_actors.models.call_records import split_caller
from nullspace_actors.scenario.expectations import Expectation, Unmet, check_expectations
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.summary import SessionSummary
from nullspace_actors.tables.answers import Answer
from nullspace_actors.units import count
from stores import Reader, StoredSession, budget, leases, open_reader, sessions
from stores.answers import read_answers
from stores.calls import costs


@frozen
class Run:
    """The results of a run: where each of its sessions stands, and what was spent. `history` gives their tables."""

    db: Path
    """The store's file."""
    sessions: tuple[SessionSummary, ...]
    """A summary of each session."""
    checked: int = 0
    """How many expectations were checked, over all the sessions that finished."""
    unmet: tuple[Unmet, ...] = ()
    """The expectations that failed."""
    max_spend: int | None = field(default=None, kw_only=True)
    """The store's spending cap, in credits."""
    counted: int = field(default=0, kw_only=True)
    """What has counted against that cap."""
    lost: int = field(default=0, kw_only=True)
    """The part of `counted` that went on failed calls, or was above a turn's worst case."""
    cut_off: int = field(default=0, kw_only=True)
    """The worst case of the calls that a killed process had in flight. The next writer adds it to `counted`."""
    operator_paid: Mapping[tuple[str, str], int] = field(factory=dict, kw_only=True)
    """By session and member, the cost of tokens that the operator paid for, and that are in no `spent`."""
    none_executed: Mapping[str, str] = field(factory=dict, kw_only=True)
    """The sessions that had turns and executed none, each with the status and reason of its last."""
    none_narrated: tuple[str, ...] = field(default=(), kw_only=True)
    """The sessions whose narrator was asked, and never gave a valid reply."""
    code_changes: tuple[str, ...] = field(default=(), kw_only=True)
    """The changes to the user's code that were accepted after the store began, each as a sentence."""
    live: tuple[str, ...] = field(default=(), kw_only=True)
    """The unfinished sessions on the wall clock. A worker runs those, and `resume` does not."""

    @property
    def turns(self) -> int:
        """The number of turns in all its sessions."""
        return sum(session.turns for session in self.sessions)

    @property
    def ok(self) -> bool:
        """Whether every session ran to its end, with all its minds, executed a turn, and met its expectations."""
        ran_whole = all(each.finished and each.reason != "paid_disabled" for each in self.sessions)
        return ran_whole and not (self.unmet or self.none_executed or self.none_narrated)

    @property
    def blocked_by_errors(self) -> Mapping[tuple[str, str], str]:
        """By session and resident, the error or invalid result that has left it blocked. The run may still be `ok`."""
        return {
            (session.name, resident.name): resident.detail or ""
            for session in self.sessions
            for resident in session.residents
            if resident.state == "blocked" and resident.reason in ("error", "invalid_result")
        }

    def history(self, session: str | None = None) -> History:
        """One session's tables and transcript. The name may be left out if the run has one session."""
        if session is None and len(self.sessions) != 1:
            raise BadInput(f"the run has {len(self.sessions)} sessions; name one")
        return History(self.db, self.sessions[0].name if session is None else session)

    def __repr__(self) -> str:
        size = f"{count(len(self.sessions), 'session')}, {count(self.turns, 'turn')}"
        verdict = "ok" if self.ok else "not ok"
        if blocked := self.blocked_by_errors:
            verdict += f", {count(len(blocked), 'resident')} blocked by an error"
        if suspended := sum(entity.state == "SUSPENDED" for each in self.sessions for entity in each.entities):
            verdict += f", {suspended:,} of its entities suspended"
        return f"<Run {self.db.name!r}: {size}, {verdict}>"

    def _repr_html_(self) -> str:
        return str(DISPLAYS.get("run")(self))


def read_run(db: str | os.PathLike[str], *, check: bool = True, scenario: Scenario | None = None) -> Run:
    """Reads a store as a `Run`, even while it is being written.

    With `check`, the sessions that have finished are held to their scenario's `expect:`.
    """
    with open_reader(db) as reader:
        return summarize_run(reader, Path(db).absolute(), check=check, scenario=scenario)


def read_run_answers(run: Run) -> list[Answer]:
    """The answers of all its sessions."""
    names = {summary.name for summary in run.sessions}
    with open_reader(run.db) as reader:
        return [row for each in reader.sessions() if each.name in names for row in read_answers(reader.db, each.id)]


def read_standing(reader: Reader, chosen: Sequence[StoredSession], *, with_cap: bool = True) -> dict[str, Any]:
    """The keyword fields of a `Run` of these sessions."""
    db = reader.db

    @cache
    def operator_pays(scenario_id: int) -> bool:
        packed = sessions.scenario(db, scenario_id)
        return b'"operator_pays_tokens"' in packed and unpack_scenario(packed).session.operator_pays_tokens

    def never_narrated(stored: StoredSession) -> bool:
        if not has_narrator(stored.scenario_id):
            return False
        game = reader.state(stored).environment
        return bool(game.get("narrations_rejected") == game.get("narrations", -1))

    has_narrator = cache(lambda scenario_id: b'"narrator"' in sessions.scenario(db, scenario_id))
    names = {each.id: each.name for each in chosen}
    covered = {each.id for each in chosen if operator_pays(each.scenario_id)}
    operator_paid: Counter[tuple[str, str]] = Counter()
    for session, caller, cost in (*costs.answered(db, covered), *costs.of_questions(db, names.keys() - covered)):
        operator_paid[names[session], split_caller(caller)[0]] += cost
    fields: dict[str, Any] = {
        "operator_paid": dict(operator_paid),
        "none_executed": {each.name: why for each in chosen if (why := sessions.why_none_executed(db, each.id))},
        "none_narrated": tuple(each.name for each in chosen if never_narrated(each)),
        "code_changes": code_changes(db),
        "live": tuple(each.name for each in chosen if each.started_at is not None and not each.finished),
    }
    if with_cap:
        counted, cut_off = budget.settled(db), budget.cut_off(db)
        lost = counted and costs.lost(db, leases.dead_writers(db, time.time())) - cut_off
        fields.update(max_spend=budget.read_limit(db).cap, counted=counted, cut_off=cut_off)
        fields["lost"] = max(0, min(counted, lost))
    return fields


def summarize_run(reader: Reader, db: Path, *, check: bool = True, scenario: Scenario | None = None) -> Run:
    @cache
    def expectations(scenario_id: int) -> tuple[Expectation, ...]:
        if scenario and not scenario.case:  # each case has expectations of its own
            return scenario.expect
        return unpack_scenario(sessions.scenario(reader.db, scenario_id)).expect

    summaries, checked = [], 0
    unmet: list[Unmet] = []
    chosen = reader.sessions()
    for stored in chosen:
        summaries.append(summary := reader.summary(stored))
        if check and summary.finished and (expect := expectations(stored.scenario_id)):
            checked += len(expect)
            unmet += check_expectations(expect, stored.name, reader.log(stored), read_answers(reader.db, stored.id))
    return Run(db, tuple(summaries), checked, tuple(unmet), **read_standing(reader, chosen))
