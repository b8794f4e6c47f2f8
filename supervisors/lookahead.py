"""Starts each model call of a cycle as soon as no earlier unfinished turn can change what its entity observes.

Turns still commit one by one in token order, so the history is the one that no overlap would give.

The cycle's order is scanned once. Each turn names those whom it can affect, and they wait for it. A turn that could
affect anyone is a *barrier*, at which the scan pauses until it has committed. A reply that is only speech lets its
hearers go on before it commits, since what they will hear is known.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from attrs import Factory, define, evolve

from nullspace_actors.rules import gate
from nullspace_actors.rules.gate import Hold
from nullspace_actors.rules.schedule import TurnToken
from nullspace_actors.sessions.early_call import EarlyCall
from nullspace_actors.sessions.influence import (
    affected_by_turn,
    foreseen_speech,
    observe_ahead,
    sees_every_charge,
    taking_time,
)
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.rows import Message
from nullspace_actors.state.session import COMPUTE, Caps, EntityState

_FORESEEN_IDS = 2**50
"""A message that is not committed yet has this id plus its turn's place, which puts it last and in order."""


@define(eq=False)
class _Turn:
    """A scanned turn that has not committed."""

    place: int
    entity: EntityState
    hold: Hold | None  # the most that it can hold, where the session's money could run out
    may_go_early: bool
    affected: set[str] = Factory(set)  # those who still wait for it
    has_call: bool = False


class Lookahead:
    def __init__(self, session: LiveSession, services: Services, post: Callable[[str, EarlyCall], None]) -> None:
        self._session, self._services, self._post = session, services, post
        entities = session.scenario.entities
        self._on_models = {each.name for each in entities if each.model}
        self._take_time = taking_time(session.scenario)
        self._open_calls: dict[str, EarlyCall] = {}
        self._last_call: EarlyCall | None = None
        self._cycle = -1
        self._begin([])
        session.on_stop = self._cancel

    def advance_to(self, token: TurnToken) -> None:
        """Notes that the turns before this one have committed, and starts the calls that can now be made."""
        state = self._session.state
        if token.cycle != self._cycle or self._places.get(token.entity, -1) < self._head:
            self._cycle = token.cycle
            self._begin(list(state.queue) if token.cycle == state.cycle else [token.entity, *token.followers])
        ready: list[_Turn] = []
        while self._head < self._places[token.entity]:
            ready += self._commit(self._order[self._head])
            self._head += 1
        ready += self._scan()
        ready = [turn for turn in ready if turn.may_go_early and turn.place >= self._head]
        if any(turn.place > self._head for turn in ready):  # the head alone is simply taken in its turn
            for turn in sorted(ready, key=lambda turn: turn.place):
                self._start(turn)

    async def finish(self) -> None:
        """Starts no more calls, and waits for the replies that are on their way, so that they are stored."""
        self._begin([])
        for call in self._open_calls.values():
            call.wind_down()
        for call in list(self._open_calls.values()):
            await call.ended.wait()

    def _begin(self, order: list[str]) -> None:
        self._order, self._places = order, {name: place for place, name in enumerate(order)}
        self._head = self._scanned = 0
        self._barrier = -1
        self._turns: dict[str, _Turn] = {}
        self._waiting: Counter[str] = Counter()  # how many earlier turns each entity waits for
        self._foreseen: dict[str, list[Message]] = {}
        self._true_ids: dict[int, int] = {}
        self._held: Counter[str] = Counter()  # by account, and in all under ""
        self._awaited: set[str] | None = None
        self._last_call = None

    def _scan(self) -> Iterator[_Turn]:
        """Takes in turns up to the next barrier, and yields those that wait for none."""
        session, state = self._session, self._session.state
        if self._scanned <= self._head:
            self._scanned = self._head
            environment = session.scenario.environment
            self._awaited = environment.in_session.awaited(state) if environment else None
        while self._scanned < len(self._order) and self._barrier < self._head:
            entity = state.entities[self._order[self._scanned]]
            hold = self._largest_hold(entity)
            if self._scanned > self._head and not self._is_sure_to_come(hold):
                return
            turn = self._turns[entity.name] = _Turn(self._scanned, entity, hold, self._may_go_early(entity))
            self._scanned += 1
            if hold:
                self._held.update({hold.account: hold.amount, "": hold.amount})
            if (affected := self._affected_by(entity)) is None:
                self._barrier = turn.place
            else:
                turn.affected = {name for name in affected if self._places.get(name, -1) > turn.place}
                self._waiting.update(turn.affected)
            if not self._waiting[entity.name]:
                yield turn

    def _affected_by(self, entity: EntityState) -> set[str] | None:
        session = self._session
        if self._awaited is not None:
            self._awaited.discard(entity.name)
            if not self._awaited:
                return None  # it may end the sealed round
        if entity.name in self._take_time:
            return None
        try:
            return affected_by_turn(session.scenario, session.state, entity)
        except Exception:  # an environment's own error, which the turn itself will meet
            return None

    def _may_go_early(self, entity: EntityState) -> bool:
        scenario, state = self._session.scenario, self._session.state
        return state.founder_of(entity) in self._on_models and not sees_every_charge(scenario, state, entity)

    def _largest_hold(self, entity: EntityState) -> Hold | None:
        spend_gate, state = self._session.gate, self._session.state
        topped_up = spend_gate.tops_up and entity.account == COMPUTE
        if topped_up and state.caps == Caps():
            return None
        founder = state.founder_of(entity)
        pays_tokens = founder in self._on_models and not spend_gate.operator_pays_tokens
        amount = spend_gate.turn_cost + (self._services.most_a_call_costs(founder) if pays_tokens else 0)
        attempts = state.open_cycle.rules.attempts if state.open_cycle else 1
        return Hold(entity.name, entity.account, amount * attempts, topped_up=topped_up)

    def _is_sure_to_come(self, hold: Hold | None) -> bool:
        """Whether the next turn to be scanned will start, however many attempts and credits the earlier ones take."""
        session, state = self._session, self._session.state
        attempts = state.open_cycle.rules.attempts if state.open_cycle else 1
        most_turns = session.scenario.until.turns
        if most_turns is not None and state.turns + (self._scanned - self._head) * attempts >= most_turns:
            return False
        if hold is None:
            return True
        same_account = self._held[hold.account]
        earlier = [Hold("", hold.account, same_account), Hold("", "", self._held[""] - same_account)]
        return not gate.check(state, session.clock.now_ms(), hold, [*earlier, *session.gate.holds])

    def _commit(self, name: str) -> list[_Turn]:
        if (turn := self._turns.pop(name, None)) is None:
            return []
        self._true_ids[_FORESEEN_IDS + turn.place] = self._session.state.message_count
        if turn.hold:
            self._held.subtract({turn.hold.account: turn.hold.amount, "": turn.hold.amount})
        return self._release(turn)

    def _release(self, turn: _Turn) -> list[_Turn]:
        """Ends others' wait for the turn, and gives those that now wait for none."""
        affected, turn.affected = turn.affected, set()
        self._waiting.subtract(affected)
        return [self._turns[name] for name in affected if name in self._turns and not self._waiting[name]]

    def _start(self, turn: _Turn) -> None:
        session, entity = self._session, turn.entity
        is_due = session.state.switch == "ACTIVE" and entity.status == "ACTIVE"
        if not is_due or turn.has_call or entity.name in self._open_calls:
            return
        try:
            observation = observe_ahead(
                session.scenario, session.state, entity, session.clock.now_ms(), self._uncommitted_for(entity.name)
            )
        except Exception:  # as in `_affected_by`
            return
        if observation.actions:
            call = EarlyCall(observation, self._last_call, lambda: self._on_end(turn))
            turn.has_call = True
            self._last_call = self._open_calls[entity.name] = call
            self._post(entity.name, call)

    def _uncommitted_for(self, name: str) -> list[Message]:
        foreseen = sorted(self._foreseen.pop(name, ()), key=lambda message: message.id)
        return [
            evolve(message, reply_to=self._true_ids.get(message.reply_to or 0, message.reply_to))
            for message in foreseen
            if message.id not in self._true_ids
        ]

    def _on_end(self, turn: _Turn) -> None:
        """Lets those who wait for a turn go on, if its reply shows what they will observe."""
        session, state, name = self._session, self._session.state, turn.entity.name
        reply = self._open_calls.pop(name).reply
        # On the wall clock, nobody knows the time that a message will bear.
        if not (reply and turn.affected and session.clock.virtual and self._turns.get(name) is turn):
            return
        if (speeches := foreseen_speech(session.scenario, state, turn.entity, reply)) is None:
            return
        for said in speeches:
            message = said.as_message(_FORESEEN_IDS + turn.place, session.clock.now_ms(), name, state)
            for hearer in turn.affected.intersection(said.audience or ()):
                self._foreseen.setdefault(hearer, []).append(message)
        for ready in sorted(self._release(turn), key=lambda turn: turn.place):
            if ready.may_go_early:
                self._start(ready)

    def _cancel(self, entity: str | None) -> None:
        for name, call in self._open_calls.items():
            if entity in (None, name):
                call.cancel()
