"""A resident's status, what blocks it, and what the operator can do about that."""

from collections.abc import Iterator
from typing import Any

from nullspace.live.residents import ResidentHandle
from nullspace_actors.residency.leases import describe_lease
from nullspace_actors.residency.state import Residency
from nullspace_actors.units import seconds
from nullspace_console.rendering.terminal import count, one_line

_SHOWN_CHARS = 300
_REMEDIES = {
    "out_of_compute": "add compute",
    "cap_reached": "raise the cap",
    "paid_disabled": "switch paid execution on with --max-spend",
    "error": "deal with the error",
    "invalid_result": "fix the runtime",
}


def as_data(handle: ResidentHandle, residency: Residency, now_ms: int) -> dict[str, Any]:
    unfinished = residency.unfinished
    held_until_ms = residency.lease_until_ms if residency.lease_is_held(now_ms) else None
    return {
        "name": handle.name,
        "origin": handle.origin,
        "session": handle.session,
        "state": residency.status,
        "reason": residency.reason or None,
        "detail": residency.detail or None,
        "owner": residency.owner,
        "generation": residency.generation,
        "token": residency.token,
        "lease_until": held_until_ms and seconds(held_until_ms),
        "wake_at": residency.wake_at_ms and seconds(residency.wake_at_ms),
        "steps": residency.steps,
        "decisions": residency.decisions,
        "unread": len(residency.inbox),
        "unfinished": unfinished
        and {"key": unfinished.key, "receiver": unfinished.receiver, "payload": unfinished.payload},
        "late_receipt": residency.late_receipt_json,
        "agenda": residency.agenda,
        "next": advice(residency, now_ms),
    }


def as_text(handle: ResidentHandle, residency: Residency, now_ms: int) -> str:
    place = f"session {handle.session}" if handle.session else f"origin {handle.origin}"
    why = "; ".join(part for part in (residency.reason, residency.detail) if part)
    lines = [f"{handle.name} ({place}) is {residency.status}" + (f": {why}" if why else "")]
    lines += [f"  {label:<12}{text}" for label, text in _labelled_lines(residency, now_ms)]
    return "\n".join(map(one_line, lines))


def advice(residency: Residency, now_ms: int) -> str | None:
    if residency.owner is None:
        return "name its owner with `nullspace resident bind`, then `nullspace resident start`"
    if residency.status not in ("new", "stopped", "blocked"):
        return None
    steps = [_REMEDIES[residency.reason]] if residency.reason in _REMEDIES else []
    if residency.run is None and residency.lease_is_held(now_ms):
        steps.append("let the lease expire")
    if residency.unfinished is not None:
        steps.append("settle the publication with `nullspace resident reconcile` or `resolve`")
    return ", then ".join([*steps, "`nullspace resident start`"])


def _labelled_lines(residency: Residency, now_ms: int) -> Iterator[tuple[str, str]]:
    yield "owner", f"{residency.owner or 'none'}, generation {residency.generation}"
    yield "done", f"{count(residency.steps, 'step')}, {count(residency.decisions, 'decision')}"
    yield "agenda", _brief(residency.agenda_json)
    if residency.lease_is_held(now_ms):
        yield "lease", describe_lease(residency, now_ms)
    elif residency.run is not None:
        yield "lease", f"expired during run {residency.token}, whose process has died or is stuck"
    if residency.status == "waiting":
        due_ms = residency.due_ms()
        when = "on a message" if due_ms is None else f"in {(due_ms - now_ms) / 1000:,.0f} s, or on a message"
        yield "wakes", "as soon as a process hosts it" if due_ms is not None and due_ms <= now_ms else when
    if residency.inbox:
        yield "unread", count(len(residency.inbox), "message")
    if publication := residency.unfinished:
        yield "unfinished", f"{publication.key} to {publication.receiver}: {_brief(publication.payload_json)}"
    if residency.late_receipt_json is not None:
        yield "receipt", f"came late, so it did go out: {_brief(residency.late_receipt_json)}"
    if next_step := advice(residency, now_ms):
        yield "to go on", next_step


def _brief(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "..."
