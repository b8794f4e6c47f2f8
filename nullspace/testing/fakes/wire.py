"""The network between a resident and one receiver. It loses, doubles and delays, and sees what really arrives."""

from collections.abc import Callable

import trio

from nullspace.testing.fakes.trouble import act_out
from nullspace.testing.simulator.simulation import current, moment
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.guard import CannotSay, Found, NotFound, Receiver


class Wire:
    def __init__(self, receiver: Receiver, was_intended: Callable[[Publication], bool]) -> None:
        self.receipts: dict[str, Json] = {}  # of all that has arrived; None until the receiver answers
        self.in_doubt: set[str] = set()  # sent, and since then nobody has said that it did not arrive
        self.in_flight = 0
        self._receiver = receiver
        self._was_intended = was_intended
        self._simulation = current()
        self._tokens: dict[str, int] = {}

    async def send(self, publication: Publication) -> Json:
        self._watch_departure(publication)
        fault = await moment("send")
        try:
            if fault and fault.kind == "lose":
                raise ConnectionError("the request was lost")
            late_s = fault.amount if fault and fault.kind == "late" else 0
            receipt = await (self._deliver_late(publication, late_s) if late_s else self._deliver(publication))
        except (NotSent, ResidencyStopped):
            self.in_doubt.discard(publication.key)
            raise
        # Only a receiver that knows its keys has promised to drop repeats.
        if fault and fault.kind == "double" and isinstance(await self._receiver.look_up(publication), Found):
            receipt = await self._deliver(publication)
        fault = await moment("receipt")
        if fault and fault.kind == "lose":
            raise ConnectionError("the receipt was lost")
        if fault:
            with trio.CancelScope(shield=True):
                await trio.sleep(fault.amount)
        return receipt

    async def look_up(self, publication: Publication) -> Found | NotFound | CannotSay:
        await act_out(await moment("look_up"), trio.sleep)
        answer = await self._receiver.look_up(publication)
        if isinstance(answer, NotFound):
            self.in_doubt.discard(publication.key)
        return answer

    def _watch_departure(self, publication: Publication) -> None:
        key, simulation = publication.key, self._simulation
        if not self._was_intended(publication):
            simulation.fail("intent-before-send", f"{key!r} is sent, and the store holds no intent for it")
        # A run that froze between its last check and its send is beyond any fence: the key alone saves it.
        if key in self.in_doubt and self._tokens[key] <= publication.token and not simulation.has_struck("pause"):
            simulation.fail("at-most-one-effect", f"{key!r} is sent again, and nobody asked whether it had arrived")
        self.in_doubt.add(key)
        self._tokens[key] = publication.token

    async def _deliver(self, publication: Publication) -> Json:
        self._simulation.timeline.note(publication.receiver, f"receives {publication.key}: {publication.payload_json}")
        self.receipts.setdefault(publication.key, None)
        receipt = self.receipts[publication.key] = await self._receiver.send(publication)
        return receipt

    async def _deliver_late(self, publication: Publication, late_s: float) -> Json:
        arrived = trio.Event()
        refusals: list[Exception] = []

        async def arrive() -> None:
            try:
                await self._deliver(publication)
            except Exception as error:
                refusals.append(error)
            self.in_flight -= 1
            arrived.set()

        self.in_flight += 1
        self._simulation.start_outside(arrive, late_s)
        await arrived.wait()
        if refusals:
            raise refusals[0]
        return self.receipts[publication.key]
