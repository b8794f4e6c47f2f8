"""How many model calls a scenario's entities can make, and how many of them must follow one another."""

from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from nullspace_actors.actions.base import Changes
from nullspace_actors.rules import schedule
from nullspace_actors.scenario.action_lists import allowed_actions, allowed_in_phase
from nullspace_actors.scenario.opening import opening_state
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.influence import affected_by_turn, sees_every_charge, taking_time
from nullspace_actors.state.cycles import CycleRules, Phase
from nullspace_actors.state.session import Caps, SessionState

_MOST_TURNS_DRAWN = 200_000
"""A longer run gets the bound that holds for any order, so that `check` stays quick."""


@frozen
class CallEstimate:
    """Upper bounds, or None where the scenario sets none. Asking again after a provider's fault is no further call."""

    planned: int | None
    """Over all sessions, if every reply is valid and every player moves as soon as a sealed round asks."""
    in_sequence: int | None
    """The longest chain of those in which each needs the reply to the one before."""
    most: int | None
    """Over all sessions, whatever the replies."""


def estimate_calls(*scenarios: Scenario) -> CallEstimate:
    """Over the scenarios of one run together, such as one for each case."""
    each = [_for_scenario(scenario) for scenario in scenarios]
    return CallEstimate(
        _combined(sum, [one.planned for one in each]),
        _combined(max, [one.in_sequence for one in each]),
        _combined(sum, [one.most for one in each]),
    )


def _combined(combine: Callable[[list[int]], int], bounds: list[int | None]) -> int | None:
    known = [bound for bound in bounds if bound is not None]
    return combine(known) if len(known) == len(bounds) else None


def _for_scenario(scenario: Scenario) -> CallEstimate:
    if not any(entity.model for entity in scenario.entities):
        return CallEstimate(0, 0, 0)
    bounds = list(_session_bounds(scenario))
    planned = min((bound.planned for bound in bounds if bound.planned is not None), default=None)
    most = min((bound.most for bound in bounds if bound.most is not None), default=None)
    in_sequence = min((bound.in_sequence for bound in bounds if bound.in_sequence is not None), default=None)
    return CallEstimate(planned and planned * scenario.copies, in_sequence, most and most * scenario.copies)


class _Cycle:
    """Who waits for whom in a cycle of one phase."""

    def __init__(self, scenario: Scenario, state: SessionState, phase: Phase, *, is_predictable: bool) -> None:
        """Unless it `is_predictable`, the game may change who affects whom, so anyone is taken to affect everyone."""
        members = list(state.members_of(phase))
        self.phase, self.names = phase, [member.name for member in members]
        schedule.open_cycle(state, 1, schedule.NextCycle(tuple(self.names), phase.rules))
        self._on_models = {name for name in self.names if scenario.entity_specs[name].model}
        self._wait_for_all = {each.name for each in members if sees_every_charge(scenario, state, each)}
        slow, is_known = taking_time(scenario), is_predictable or state.cycle_start is not None
        self._affected = {
            each.name: affected_by_turn(scenario, state, each) if is_known and each.name not in slow else None
            for each in members
        }
        self.has_moves = any("env_act" in allowed_actions(scenario, state, each) for each in members)
        self.calls = len(self._on_models)
        self.most_calls = self.calls * phase.rules.attempts

    def chain(self, order: Sequence[str]) -> int:
        """The longest chain of calls when its members, all on models, take their turns in this order."""
        longest = all_wait_for = 0
        waits_for: dict[str, int] = {}
        for name in order:
            place = 1 + (longest if name in self._wait_for_all else max(all_wait_for, waits_for.get(name, 0)))
            longest = max(longest, place)
            if (affected := self._affected[name]) is None:
                all_wait_for = longest
            for other in affected or ():
                waits_for[other] = max(waits_for.get(other, 0), place)
        return longest

    def chain_in_any_order(self) -> int:
        """A bound for any order of any of its members: the largest group that hearing connects."""
        if self._wait_for_all & self._on_models:
            return self.calls
        linked: dict[str, set[str]] = {name: set() for name in self._on_models}
        for name, affected in self._affected.items():
            if affected is None or (affected and name not in linked):
                return self.calls  # a script's hearers wait until every earlier turn has committed
            for other in affected & self._on_models:
                linked[name].add(other)
                linked[other].add(name)
        return _largest_group(linked)


def _largest_group(linked: dict[str, set[str]]) -> int:
    largest, unseen = 0, set(linked)
    while unseen:
        group = [unseen.pop()]
        for name in group:
            group += linked[name] & unseen
            unseen -= linked[name]
        largest = max(largest, len(group))
    return largest


def _session_bounds(scenario: Scenario) -> Iterator[CallEstimate]:
    """One for each of the limits that end a session."""
    until = scenario.until
    if until.turns is not None:
        yield CallEstimate(until.turns, until.turns, until.turns)
    if scenario.enables(Changes.ENTITIES):
        return  # how many take turns is not known in advance
    if not until.forever:
        yield from _when_only_events_wake(scenario)
    state = opening_state(scenario, scenario.session_names[0])
    if state.environment_sets_phases:
        return
    phases = state.phases or (Phase("", CycleRules(state.order)),)
    environment = scenario.environment.in_session.referee.environment if scenario.environment else None
    in_step = _moves_in_step(scenario, state)
    is_predictable = environment is None or (
        environment.has_fixed_influence() and (in_step or not state.environment["asked"])
    )
    cycles = [_Cycle(scenario, state, phase, is_predictable=is_predictable) for phase in phases]
    if until.cycles is not None:
        yield _in_cycles(cycles, until.cycles)
    if until.rounds is not None:
        yield _in_rounds(scenario, state, cycles, until.rounds)
    if until.time_ms is not None:
        yield from _in_time(scenario, cycles, until.time_ms)
    game_rounds = environment.most_rounds() if environment and in_step else None
    if game_rounds is not None and any(cycle.has_moves and cycle.phase.rounds is None for cycle in cycles):
        bound = _in_rounds(scenario, state, cycles, game_rounds)
        yield CallEstimate(bound.planned, bound.in_sequence, None)  # a player that does not move prolongs a round


def _moves_in_step(scenario: Scenario, state: SessionState) -> bool:
    """Whether every player has a turn in each cycle that allows a move, so that sealed rounds end with cycles."""
    if scenario.events or scenario.residents or taking_time(scenario):
        return False
    players = state.entities.values()
    if not all("env_act" in allowed_in_phase(scenario, player, player.name, None) for player in players):
        return False
    if not state.phases:
        paces = {(entity.first_due_ms, entity.interval_ms) for entity in scenario.entities}
        return len(paces) == 1 and scenario.entities[0].interval_ms is not None
    with_moves = (phase for phase in state.phases if phase.rules.allows("env_act"))
    return all(phase.who is None or len(phase.who) == len(scenario.entities) for phase in with_moves)


def _in_cycles(cycles: Sequence[_Cycle], count: int) -> CallEstimate:
    return CallEstimate(
        count * max(cycle.calls for cycle in cycles),
        count * max(cycle.chain_in_any_order() for cycle in cycles),
        count * max(cycle.most_calls for cycle in cycles),
    )


def _in_rounds(scenario: Scenario, state: SessionState, cycles: Sequence[_Cycle], rounds: int) -> CallEstimate:
    counts = {cycle: cycle.phase.cycles_in(rounds) for cycle in cycles}
    turns = sum(count * len(cycle.names) for cycle, count in counts.items())
    if max(turns, rounds) * scenario.copies <= _MOST_TURNS_DRAWN and _everyone_stays(scenario, state):
        chain = max(_drawn_chain(scenario.seed, session, cycles, rounds) for session in scenario.session_names)
    else:
        chain = sum(count * cycle.chain_in_any_order() for cycle, count in counts.items())
    planned = sum(count * cycle.calls for cycle, count in counts.items())
    return CallEstimate(planned, chain, sum(count * cycle.most_calls for cycle, count in counts.items()))


def _everyone_stays(scenario: Scenario, state: SessionState) -> bool:
    """Whether each cycle has all its members, so that the seed alone gives their order."""
    if scenario.events or not scenario.is_topped_up or scenario.session.caps != Caps():
        return False
    if any(entity.compute is not None or not entity.model for entity in scenario.entities):
        return False  # it may run out of compute, or fail until it is suspended
    return not any("leave" in allowed_in_phase(scenario, each, each.name, None) for each in state.entities.values())


def _drawn_chain(seed: int, session: str, cycles: Sequence[_Cycle], rounds: int) -> int:
    chain = number = 0
    for round_number in range(1, rounds + 1):
        for cycle in cycles:
            if cycle.phase.first_round_from(round_number) == round_number:
                for _ in range(cycle.phase.cycles):
                    number += 1
                    chain += cycle.chain(schedule.in_order(cycle.names, cycle.phase.rules, seed, session, number))
    return chain


def _in_time(scenario: Scenario, cycles: Sequence[_Cycle], time_ms: int) -> Iterator[CallEstimate]:
    if scenario.phases:
        if gap_ms := min(cycle.phase.rules.every_ms for cycle in cycles):
            yield _in_cycles(cycles, len(range(0, time_ms, gap_ms)))
    elif gap_ms := scenario.session.wake_gap_ms:
        # Nothing brings a turn on sooner than the wake gap, except a retry, or an operator who resumes the entity.
        def calls(without_heartbeat_ms: int) -> int:
            intervals = (each.interval_ms or without_heartbeat_ms for each in scenario.entities if each.model)
            return sum(len(range(0, time_ms, min(gap_ms, each))) + len(scenario.events) for each in intervals)

        yield CallEstimate(calls(gap_ms), calls(gap_ms), calls(schedule.RETRY_DELAYS_MS[0]))


def _when_only_events_wake(scenario: Scenario) -> Iterator[CallEstimate]:
    """The bound for one entity with no heartbeat, alone with the operator."""
    entity, *others = scenario.entities
    if entity.interval_ms is None and not (others or scenario.residents or scenario.environment or scenario.phases):
        wake_ups = len(scenario.events) + (entity.first_due_ms is not None)
        yield CallEstimate(wake_ups, wake_ups, wake_ups * schedule.MOST_TRIES)
