"""The rules of the publication journal: an intent comes first, and it is settled once."""

from nullspace_actors.residency import leases
from nullspace_actors.residency.facts import Audited, Fact, Intended, Settled
from nullspace_actors.residency.results import Blocked, Refused
from nullspace_actors.residency.state import Lease, Publication, Residency


def unreconciled(publication: Publication, why: str) -> Refused:
    detail = f"publication {publication.key!r} to {publication.receiver!r} may or may not have gone out: {why}"
    return Refused(Blocked("unreconciled", detail))


def intend(residency: Residency, now_ms: int, lease: Lease, key: str, receiver: str, payload_json: str) -> list[Fact]:
    leases.check(residency, now_ms, lease)
    if residency.unfinished is not None:
        raise unreconciled(residency.unfinished, "it must be settled before another is attempted")
    return [Intended(key, receiver, payload_json, lease.generation, lease.token)]


def record_receipt(residency: Residency, now_ms: int, publication: Publication, receipt_json: str) -> list[Fact]:
    p = publication
    if residency.unfinished == p and leases.is_live(residency, now_ms, Lease(p.generation, p.token)):
        return [Settled(p.key, "sent", receipt_json, "sender")]
    return [Audited(p.generation, p.token, "late_receipt", receipt_json, p.key)]


def withdraw(residency: Residency, now_ms: int, publication: Publication) -> list[Fact]:
    """The sender knows that nothing went out. That is true even if it has since been stopped."""
    return [Settled(publication.key, "not_sent", None, "sender")] if residency.unfinished == publication else []


def reconcile(
    residency: Residency, now_ms: int, lease: Lease, publication: Publication, receipt_json: str | None
) -> list[Fact]:
    leases.check(residency, now_ms, lease)
    if residency.unfinished != publication:
        return []
    return [Settled(publication.key, "not_sent" if receipt_json is None else "sent", receipt_json, "reconciliation")]
