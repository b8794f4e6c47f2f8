"""All that a mind is shown. It holds nothing private to another entity, and its size is bounded."""

from collections.abc import Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any

import orjson
from attrs import frozen

from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.minds.model_access import CallsModels, ModelAccess
from nullspace_actors.randomness import generator
from nullspace_actors.scenario.action_lists import allowed_actions, offered_actions
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import Artifact, ArtifactEntry, Message, Timed, WebResult
from nullspace_actors.state.session import TREASURY, EntityState, LastTurn, SessionState


@frozen(slots=False)  # with this many fields, that takes half the time to make
class Observation(Timed, CallsModels):
    """All that a mind is shown for one turn. It holds nothing that is private to another entity."""

    session: str
    """The session's name."""
    name: str
    """The entity's name."""
    directive: str
    """Its private objective."""
    t_ms: int
    turn: int  # how many turns this entity has had
    names: tuple[str, ...]  # everyone who can be addressed, this entity included
    actions: tuple[str, ...]  # those offered; if there are none, no mind is asked and the turn is a wait
    messages: tuple[Message, ...]  # the latest that it heard or said, oldest first
    seen: int  # the id of the last message that it had heard by its last executed turn
    notes: tuple[str, ...]
    """Its latest 20 `remember` notes."""
    artifacts: Mapping[str, ArtifactEntry]
    """The shared files, by path."""
    reading: Artifact | None  # the file that it asked for on its last turn
    last: LastTurn | None
    """How its last turn went."""
    balance: int
    """The credits in the account from which it pays."""
    seed: int
    _mind_state: str | None
    environment: EnvironmentView | None = None
    """Its view of the environment, with its legal moves."""
    web: WebResult | None = None  # the answer to its last turn's `browse` or `search`
    treasury: int | None = None  # shown only to those who may buy from it
    parent: str | None = None
    """The entity that spawned it."""
    heard: int = 0  # how many messages it could hear, its own included
    round: int | None = None
    phase: str | None = None
    phase_prompt: str | None = None
    """The instruction of the phase. Like `round` and `phase`, it is None without phases."""
    _paired_as: str | None = None

    @property
    def new_messages(self) -> tuple[Message, ...]:
        """What others have said since its last executed turn."""
        return tuple(each for each in self.messages if each.id > self.seen and each.sender != self.name)

    @property
    def mind_state(self) -> Any:
        """A fresh copy of what the mind last returned as `Reply.mind_state`, or None."""
        return None if self._mind_state is None else orjson.loads(self._mind_state)

    def _give_access(self, access: ModelAccess) -> None:
        vars(self)["_access"] = access  # it is no field, since it is no part of what is observed

    def random(self) -> Random:
        """A generator for this turn. Each call, and a resumed run, starts it from the same point."""
        return generator(self.seed, self._paired_as or self.session, "mind", self.name, self.turn)


def observe(
    state: SessionState,
    entity: EntityState,
    now_ms: int,
    scenario: Scenario,
    reading: Artifact | None = None,
    *,
    with_view: bool = True,
) -> Observation:
    """What the entity is shown. In a `together` cycle that is the same at any point up to its own turn.

    Without `with_view`, none of the environment's code runs.
    """
    cycle = state.open_cycle
    inbox: Sequence[Message]
    if cycle and cycle.start and entity.name in cycle.start.balances:
        state, now_ms = state.as_observed(), cycle.start.t_ms
        inbox, balance = cycle.start.inboxes.get(entity.name, ()), cycle.start.balances[entity.name]
    else:
        inbox, balance = entity.inbox, state.balances[entity.account]
    view = scenario.environment.in_session.view(state, entity, now_ms) if scenario.environment and with_view else None
    messages = state.messages
    if inbox:
        by_id = {message.id: message for message in (*inbox, *messages)}
        messages = tuple(by_id[number] for number in sorted(by_id))
    return Observation(
        state.name,
        entity.name,
        entity.directive,
        now_ms,
        entity.turns,
        state.names_known_to(entity.name),
        offered_actions(scenario, state, entity, view) if with_view else allowed_actions(scenario, state, entity),
        messages,
        entity.seen,
        entity.notes,
        MappingProxyType(state.artifacts),
        reading,
        entity.last,
        balance,
        state.seed,
        entity.mind_state,
        view,
        entity.web,
        state.balances[TREASURY] if scenario.session.control == "entity" else None,
        entity.parent,
        state.message_count - state.hearing.unheard(entity.name),
        state.round,
        state.phase,
        cycle.rules.prompt if cycle else None,
        state.paired_as,
    )
