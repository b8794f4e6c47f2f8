"""A receiver behind a network that loses, doubles and delays publications. It records what really arrives."""

import trio

from nullspace.testing.fakes.faulty import act_out
from nullspace.testing.simulator.simulation import current, moment, user_code
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.guard import CannotSay, Found, NotFound, Receiver


class FaultyReceiver:
    def __init__(self, receiver: Receiver, intents: set[tuple[str, int]]) -> None:
        self.receipts: dict[str, Json] = {}  # of all that was handed to the receiver; None until it answers
        self.answered: set[str] = set()
        self.publications: dict[str, Publication] = {}  # all that were sent, by key
        self.maybe_arrived: set[str] = set()  # sent, and since then nobody has said that it did not arrive
        self.in_flight = 0
        self._receiver = receiver
        self._intents = intents  # the key and token of each intent that has been committed
        self._simulation = current()
        self._tokens: dict[str, int] = {}

    async def send(self, publication: Publication) -> Json:
        self._check_send(publication)
        self.publications[publication.key] = publication
        fault = await moment("send")
        try:
            if fault and fault.kind == "lose":
                raise ConnectionError("the request was lost")
            late_s = fault.amount if fault and fault.kind == "late" else 0
            receipt = await (self._deliver_late(publication, late_s) if late_s else self._deliver(publication))
        except (NotSent, ResidencyStopped):
            self.maybe_arrived.discard(publication.key)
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
        with user_code():
            answer = await self._receiver.look_up(publication)
        if isinstance(answer, NotFound):
            self.maybe_arrived.discard(publication.key)
        return answer

    def _check_send(self, publication: Publication) -> None:
        key, simulation = publication.key, self._simulation
        if (key, publication.token) not in self._intents:
            simulation.fail("intent-before-send", f"{key!r} is sent, and the store holds no intent for it")
        # A run that froze between its last check and its send is beyond any fence: the key alone saves it.
        paused = any(fault.kind == "pause" for fault in simulation.struck)
        if key in self.maybe_arrived and self._tokens[key] <= publication.token and not paused:
            simulation.fail("at-most-one-effect", f"{key!r} is sent again, and nobody asked whether it had arrived")
        self.maybe_arrived.add(key)
        self._tokens[key] = publication.token

    async def _deliver(self, publication: Publication) -> Json:
        self._simulation.timeline.note(publication.receiver, f"receives {publication.key}: {publication.payload_json}")
        self.receipts.setdefault(publication.key, None)
        with user_code():
            receipt = self.receipts[publication.key] = await self._receiver.send(publication)
        self.answered.add(publication.key)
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
