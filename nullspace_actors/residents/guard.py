"""A callback's way to the outside world: a check to make before any effect, and publication through the journal."""

import hashlib
from collections.abc import Mapping
from typing import Protocol

import attrs
import trio

from nullspace_actors.failures import reraise_if_interruption
from nullspace_actors.residency import publications
from nullspace_actors.residency.commands import check_name
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.residency.state import Lease, Publication
from nullspace_actors.residency.values import Json, describe, from_text, invalid, to_text
from nullspace_actors.residents.state import ResidentState

BOARD = "board"


@attrs.frozen
class Found:
    """The receiver has the publication."""

    receipt: Json = None


@attrs.frozen
class NotFound:
    """The receiver does not have it, and would drop one of the two if it were sent again and both arrived."""


@attrs.frozen
class CannotSay:
    """A receiver's answer that it cannot tell whether it has the publication. The operator must then resolve it."""

    why: str = "the receiver cannot say"


class Receiver(Protocol):
    """Where a resident's publications go, such as a chat service. It can send one, and look one up afterwards."""

    async def send(self, publication: Publication) -> Json:
        """Deliver it and return a receipt. Any exception but `NotSent` or `ResidencyStopped` leaves it uncertain."""

    async def look_up(self, publication: Publication) -> Found | NotFound | CannotSay:
        """Say whether a publication that is in doubt went out."""


async def ask_receiver(receivers: Mapping[str, Receiver], publication: Publication) -> str | None:
    """The receipt as JSON text, or None if nothing went out. Raises `Refused` if nobody can say."""
    if publication.receiver not in receivers:
        raise publications.unreconciled(publication, "no such receiver was given")
    try:
        answer = await receivers[publication.receiver].look_up(publication)
    except BaseException as error:
        reraise_if_interruption(error)
        answer = CannotSay(f"the look-up failed with {describe(error)}")
    match answer:
        case Found(receipt):
            return to_text(receipt, "the receipt")
        case NotFound():
            return None
    why = answer.why if isinstance(answer, CannotSay) else "look_up must return Found, NotFound or CannotSay"
    raise publications.unreconciled(publication, why)


class Guard:
    """Given to each callback, to check that its run may still act and to publish at most once."""

    def __init__(self, state: ResidentState, lease: Lease, receivers: Mapping[str, Receiver], steps_done: int) -> None:
        self._state = state
        self._lease = lease
        self._receivers = receivers
        self._steps_done = steps_done
        self._times_published: dict[str, int] = {}
        self._one_at_a_time: trio.Lock | None = None

    async def check(self) -> None:
        """Raise `Refused` if the run has lost its right to act. Call it just before any effect."""
        with trio.CancelScope(shield=True):  # so that a late caller learns why, and is not merely cancelled
            await self._state.check(self._lease)
        await trio.lowlevel.checkpoint_if_cancelled()

    async def publish(self, payload: Json, *, key: str | None = None, receiver: str = BOARD) -> Json:
        """Commit the intent, check, send, and record the receipt. A key that was sent before gives its old receipt.

        The default key is the same when an unfinished step is taken again with the same payload.
        """
        if receiver not in self._receivers:
            raise invalid(f"there is no receiver {receiver!r}; the controller was given {sorted(self._receivers)}")
        payload_json = to_text(payload, "the publication")
        with self._state._shield():  # as in `check`
            await self._state.load_agenda(self._lease)
        await trio.lowlevel.checkpoint_if_cancelled()
        if lock := self._one_at_a_time:
            await lock.acquire()  # which also lets a stop or a time-out reach a loop of publications
        else:
            lock = self._one_at_a_time = trio.Lock()
            lock.acquire_nowait()
        try:
            await self.reconcile()
            content = f"{receiver}\n{payload_json}"
            times = self._times_published.get(content, 0)
            key = self._default_key(content, times) if key is None else check_name(key, "a publication's key")
            receipt_json = await self._state.find_receipt(key) or await self._send(key, receiver, payload_json)
            self._times_published[content] = times + 1
            return from_text(receipt_json)
        finally:
            lock.release()

    async def reconcile(self) -> None:
        """Settle the unfinished publication, if there is one, by asking its receiver."""
        publication = (await self._state.load_agenda(self._lease)).unfinished
        if publication is not None:
            receipt_json = await ask_receiver(self._receivers, publication)
            await self._state.apply(publications.reconcile, self._lease, publication, receipt_json)

    def _default_key(self, content: str, repeat: int) -> str:
        digest = hashlib.sha256(f"{repeat}\n{content}".encode()).hexdigest()
        return f"step-{self._steps_done + 1}-{digest[:16]}"

    async def _send(self, key: str, receiver: str, payload_json: str) -> str:
        with self._state._shield():
            publication = await self._state.intend(self._lease, key, receiver, payload_json)
        may_have_left = False
        try:
            # A session's board commits together with the journal, so there is no disk to wait for.
            if not getattr(self._receivers[receiver], "shares_the_journal", False):
                await self.check()
            may_have_left = True
            receipt = await self._receivers[receiver].send(publication)
        except BaseException as error:
            if not may_have_left or isinstance(error, NotSent | ResidencyStopped):
                with self._state._shield():
                    await self._state.apply(publications.withdraw, publication)
            raise
        receipt_json = to_text(receipt, "the receipt")
        with self._state._shield():
            await self._state.apply(publications.record_receipt, publication, receipt_json)
        return receipt_json
