"""The rules of what an operator may do to a residency, from any process."""

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.residency.facts import Addressed, Bound, Fact, GenerationRaised, Settled, Started
from nullspace_actors.residency.leases import describe_lease
from nullspace_actors.residency.results import ResidencyStopped
from nullspace_actors.residency.state import MAX_UNREAD, Residency

MAX_NAME_CHARS = 500
MAX_MESSAGE_CHARS = 16_000


def check_name(name: object, what: str) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > MAX_NAME_CHARS:
        raise BadInput(f"{what} must be 1 to {MAX_NAME_CHARS} printable characters, not {name!r:.80}")
    return name


def bind(residency: Residency, now_ms: int, owner: str, replace: bool = False) -> list[Fact]:
    if check_name(owner, "an owner") == residency.owner:
        return []
    if residency.owner is None:
        return [Bound(owner)]
    if not replace:
        raise CannotContinue(
            f"the resident is bound to {residency.owner!r}, not {owner!r}; "
            "the operator can hand it over with `nullspace resident bind --replace`"
        )
    return [GenerationRaised(residency.generation + 1, "rebound", f"the operator bound it to {owner!r}"), Bound(owner)]


def enrol(residency: Residency, now_ms: int, owner: str) -> list[Fact]:
    """What a process may do at every boot: it starts a resident that nobody has touched, and revives none."""
    untouched = residency.status == "new" and residency.owner is None
    return [*bind(residency, now_ms, owner), *([Started()] if untouched else [])]


def start(residency: Residency, now_ms: int, owner: str | None = None) -> list[Fact]:
    if owner is None and residency.owner is None:
        raise CannotContinue("the resident has no owner yet; name one with `nullspace resident bind`")
    facts = [] if owner is None else bind(residency, now_ms, owner)
    return [*facts, Started()] if residency.status in ("new", "stopped", "blocked") else facts


def stop(residency: Residency, now_ms: int) -> list[Fact]:
    stopped = ResidencyStopped().result
    return [GenerationRaised(residency.generation + 1, stopped.reason, stopped.detail)]


def resolve(residency: Residency, now_ms: int, key: str, receipt_json: str | None, by: str = "operator") -> list[Fact]:
    """Settle the unfinished publication: as sent if there is a receipt, and otherwise as not sent."""
    unfinished = residency.unfinished
    if unfinished is None or unfinished.key != key:
        instead = "none is" if unfinished is None else f"{unfinished.key!r} is"
        raise BadInput(f"publication {key!r} is not unfinished; {instead}")
    if receipt_json is None and residency.late_receipt_json is not None:
        raise CannotContinue(
            f"it did go out: the audit record holds its receipt, {residency.late_receipt_json:.200}; resolve it as sent"
        )
    if receipt_json is None and residency.lease_is_held(now_ms) and residency.token == unfinished.token:
        raise CannotContinue(f"it may yet go out: {describe_lease(residency, now_ms)}; try again after that")
    return [Settled(key, "not_sent" if receipt_json is None else "sent", receipt_json, by)]


def tell(residency: Residency, now_ms: int, sender: str, text: str) -> list[Fact]:
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_MESSAGE_CHARS:
        raise BadInput(f"a message must be 1 to {MAX_MESSAGE_CHARS:,} characters of text")
    if text.encode(errors="replace").decode() != text:
        raise BadInput("the message is not valid Unicode")
    if len(residency.inbox) >= MAX_UNREAD:
        raise CannotContinue(f"the resident is {residency.status} with {MAX_UNREAD} unread messages, and takes no more")
    return [Addressed(residency.last_message_id + 1, check_name(sender, "a sender"), text)]
