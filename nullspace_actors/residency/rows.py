"""The record of a resident as people read it: one row for each run, publication and late outcome."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import attrs

from nullspace_actors.residency.facts import Audited, Fact, RunEnded, RunRefused, Settled
from nullspace_actors.residency.state import Delivery, Publication, Residency
from nullspace_actors.residency.values import from_text
from nullspace_actors.units import Millis


@attrs.frozen(kw_only=True)
class RunRow:
    """One run of a resident. An open run has no `result`, and one that was refused the lease has no `token`."""

    table: ClassVar[str] = "runs"
    resident: str
    generation: int
    token: int | None = None
    started_ms: Millis
    ended_ms: Millis | None = None
    result: str | None = None
    reason: str | None = None
    detail: str | None = None
    uncertain: bool = False
    steps: int = 0
    decisions: int = 0
    wake_at_ms: Millis | None = None
    lease_until_ms: Millis | None = None


@attrs.frozen(kw_only=True)
class PublicationRow:
    """Something that a resident published or meant to, and whether it went out. A row of the table `publications`."""

    table: ClassVar[str] = "publications"
    t_ms: Millis
    resident: str
    generation: int
    token: int
    key: str
    receiver: str
    payload: Any
    delivery: Delivery = "intended"
    receipt: Any = None
    settled_ms: Millis | None = None
    settled_by: str | None = None


@attrs.frozen(kw_only=True)
class AuditRow:
    """Something that a resident's callback did after its run had ended. A row of the table `audit`."""

    table: ClassVar[str] = "audit"
    t_ms: Millis
    resident: str
    generation: int
    token: int
    kind: str
    key: str | None
    detail: str


Row = RunRow | PublicationRow | AuditRow


@attrs.frozen
class Record:
    """All that a resident has done: its runs, its publications and its late outcomes."""

    runs: tuple[RunRow, ...]
    publications: tuple[PublicationRow, ...]
    audit: tuple[AuditRow, ...]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Record":
        return cls(
            tuple(row for row in rows if isinstance(row, RunRow)),
            tuple(row for row in rows if isinstance(row, PublicationRow)),
            tuple(row for row in rows if isinstance(row, AuditRow)),
        )


def row_for(name: str, before: Residency, now_ms: int, fact: Fact) -> Row | None:
    """The row that this fact completes, if any."""
    match fact:
        case RunEnded():
            return attrs.evolve(
                _open_run(name, before),
                ended_ms=now_ms,
                result=fact.result,
                reason=fact.reason,
                detail=fact.detail or None,
                uncertain=fact.uncertain,
                wake_at_ms=fact.wake_at_ms,
                lease_until_ms=fact.lease_until_ms,
            )
        case RunRefused(generation, reason, detail):
            run = RunRow(resident=name, generation=generation, started_ms=now_ms, ended_ms=now_ms)
            return attrs.evolve(run, result="blocked", reason=reason, detail=detail)
        case Settled(_, delivery, receipt_json, by) if before.unfinished:
            intent = _intent(name, before.unfinished)
            return attrs.evolve(
                intent, delivery=delivery, receipt=from_text(receipt_json), settled_ms=now_ms, settled_by=by
            )
        case Audited(generation, token, what, detail, key):
            return AuditRow(
                t_ms=now_ms, resident=name, generation=generation, token=token, kind=what, key=key, detail=detail
            )
    return None


def open_rows(name: str, residency: Residency) -> Iterator[Row]:
    """The rows that no fact has completed yet."""
    if residency.run is not None:
        yield _open_run(name, residency)
    if residency.unfinished is not None:
        yield _intent(name, residency.unfinished)


def _open_run(name: str, residency: Residency) -> RunRow:
    run = residency.run
    assert run is not None
    return RunRow(
        resident=name,
        generation=run.lease.generation,
        token=run.lease.token,
        started_ms=run.started_ms,
        steps=run.steps,
        decisions=run.decisions,
        lease_until_ms=residency.lease_until_ms,
    )


def _intent(name: str, publication: Publication) -> PublicationRow:
    return PublicationRow(
        t_ms=publication.intended_ms,
        resident=name,
        generation=publication.generation,
        token=publication.token,
        key=publication.key,
        receiver=publication.receiver,
        payload=publication.payload,
    )
