"""The events of a session's log that change its residents."""

from typing import Any

from attrs import define, frozen

from nullspace_actors import names
from nullspace_actors.history.base import Effect, Event, recorded
from nullspace_actors.history.effects import Said
from nullspace_actors.residency import facts
from nullspace_actors.residency.facts import FACTS, Fact
from nullspace_actors.residency.rows import row_for
from nullspace_actors.residency.state import Residency
from nullspace_actors.rules import ledger
from nullspace_actors.state.residents import OWNER, ResidentEntry, Residents, residents_of
from nullspace_actors.state.rows import Happening
from nullspace_actors.state.serialization import converter
from nullspace_actors.state.session import COMPUTE, SessionState


@recorded
@frozen
class ResidentJoined(Effect):
    kind = "moved_in"
    name: str
    role: str = ""
    remote: bool = False

    def apply(self, state: SessionState, actor: str) -> None:
        state.known[names.fold(self.name)] = self.name
        residency = Residency(owner=OWNER, status="ready")
        state.part(Residents).members[self.name] = ResidentEntry(self.role, self.remote, residency)


def fact_to_data(fact: Fact) -> dict[str, Any]:
    """Its stored form, which has every field."""
    return {"k": fact.kind, **vars(fact)}


def _fact_from_data(data: dict[str, Any], _cls: object) -> Fact:
    return FACTS[data["k"]](**{key: value for key, value in data.items() if key != "k"})


converter.register_structure_hook(Fact, _fact_from_data)


@recorded
@define
class ResidencyChanged(Event):
    kind = "residency"
    resident: str
    fact: Fact

    def apply(self, state: SessionState) -> None:
        member, fact = residents_of(state)[self.resident], self.fact
        if state.rows is not None:
            reports = (row_for(self.resident, member.residency, self.t_ms, fact), self._happening())
            state.rows += filter(None, reports)
        member.residency = fact.apply(member.residency, self.t_ms)
        if isinstance(fact, facts.Settled) and fact.receipt_json is not None:
            member.keep_receipt(fact.key, fact.receipt_json)
        elif isinstance(fact, facts.CallbackBegan) and fact.callback == "decide":
            state.halt = None
            member.decisions_then = member.decisions_then + 1 if member.decided_ms == self.t_ms else 1
            member.decided_ms = self.t_ms

    def _happening(self) -> Happening | None:
        match self.fact:
            case facts.Started():
                return Happening(self.t_ms, "started", self.resident)
            case facts.GenerationRaised(reason=reason):
                return Happening(self.t_ms, "stopped", self.resident, reason)
            case facts.RunEnded(result="blocked") | facts.RunRefused():
                return Happening(self.t_ms, "blocked", self.resident, self.fact.reason, self.fact.detail)
            case facts.Audited(what=what, detail=detail) if what != "cancelled":
                return Happening(self.t_ms, what, self.resident, detail=detail)
        return None


@recorded
@frozen
class Published(Event):
    kind = "published"
    resident: str
    key: str
    speech: Said

    def apply(self, state: SessionState) -> None:
        self.speech.apply(state, self.resident)
        residents_of(state)[self.resident].keep_receipt(self.key, f'{{"id":{state.message_count}}}')


@recorded
@frozen
class FirstOwnCall(Event):
    """A user's runtime has begun to call models. In virtual time, a resume now restarts its open callback."""

    kind = "first_own_call"
    resident: str

    def apply(self, state: SessionState) -> None:
        residents_of(state)[self.resident].calls_models = True


@recorded
@define
class DecisionCharged(Event):
    kind = "decision_charged"
    resident: str
    charge: int
    input_tokens: int = 0
    output_tokens: int = 0
    top_up: int = 0
    inner: bool = False  # for the calls that a user's own runtime made in a decision or a step

    def apply(self, state: SessionState) -> None:
        member = residents_of(state)[self.resident]
        member.input_tokens += self.input_tokens
        member.output_tokens += self.output_tokens
        state.halt = None
        ledger.charge(state, self.resident, COMPUTE, self.charge, self.top_up)
