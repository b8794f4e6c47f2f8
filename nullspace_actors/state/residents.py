"""A session's residents, as part of its state."""

from typing import ClassVar

from attrs import Factory, define, field

from nullspace_actors.residency import facts
from nullspace_actors.residency.state import Residency
from nullspace_actors.state.rows import Message
from nullspace_actors.state.session import SessionState

OWNER = "session"
"""A session has one live writer, which is the execution owner of all its residents."""
MAX_RECEIPTS = 1_000
MAX_RECEIPT_CHARS = 2**20


@define
class ResidentEntry:
    role: str = ""
    remote: bool = False
    residency: Residency = Factory(Residency)
    receipts: dict[str, str] = Factory(dict)  # of its latest publications, by key
    receipt_chars: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    decided_ms: int = 0
    decisions_then: int = 0  # how many it began at that instant
    calls_models: bool = False  # since `FirstOwnCall`

    def keep_receipt(self, key: str, receipt_json: str) -> None:
        if key in self.receipts:
            return
        self.receipts[key] = receipt_json
        self.receipt_chars += len(receipt_json)
        while len(self.receipts) > MAX_RECEIPTS or self.receipt_chars > MAX_RECEIPT_CHARS:
            self.receipt_chars -= len(self.receipts.pop(next(iter(self.receipts))))


@define
class Residents:
    stored_as: ClassVar[str] = "Residents"
    members: dict[str, ResidentEntry] = Factory(dict)
    addressed: set[str] = field(factory=set, init=False, eq=False)  # until their host has told them; it is not stored


def residents_of(state: SessionState) -> dict[str, ResidentEntry]:
    return state.part(Residents).members if Residents.stored_as in state.parts else {}


def deliver(state: SessionState, message: Message) -> None:
    """Puts speech in the inbox of each resident that it addresses."""
    for name in message.to:
        member = residents_of(state).get(name)
        if member and name != message.sender and (message.audience is None or name in message.audience):
            addressed = facts.Addressed(message.id, message.sender, message.text)
            member.residency = addressed.apply(member.residency, state.now_ms)
            state.part(Residents).addressed.add(name)
