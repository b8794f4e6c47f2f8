"""How a scenario's session begins."""

from nullspace_actors.actions.base import ACTIONS, Changes
from nullspace_actors.actions.env_act import move_types_of
from nullspace_actors.history import fold
from nullspace_actors.history.base import Effect
from nullspace_actors.history.codec import encode
from nullspace_actors.history.cycles import ScheduleSet
from nullspace_actors.history.economy import SpawningEnabled
from nullspace_actors.history.effects import Joined, Paid
from nullspace_actors.history.events import Opened
from nullspace_actors.history.residents import ResidentJoined
from nullspace_actors.rules.ledger import OPERATOR, own_account
from nullspace_actors.scenario.phases import resolve_phases
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.session import COMPUTE, TREASURY, SessionState
from nullspace_actors.validation import InvalidValue


def opening_event(scenario: Scenario, session_name: str) -> Opened:
    """A session's first event. It leaves out the number of copies, so a history is the same alone as beside others."""
    session = scenario.session
    deposits = {COMPUTE: session.compute, TREASURY: session.treasury}
    deposits |= {own_account(entity.name): entity.compute for entity in scenario.entities if entity.compute}
    effects: list[Effect] = [
        Paid(OPERATOR, account, amount, "deposit") for account, amount in deposits.items() if amount
    ]
    effects += [
        Joined(entity.name, entity.interval_ms, entity.directive, entity.first_due_ms, entity.compute is not None)
        for entity in scenario.entities
    ]
    effects += [ResidentJoined(resident.name, resident.role, resident.remote) for resident in scenario.residents]
    if scenario.enables(Changes.ENTITIES):
        effects.append(SpawningEnabled())
    if scenario.phases or session.order != "shuffled":
        effects.append(ScheduleSet(session.order, resolve_phases(scenario)))
    if scenario.narrator and not scenario.needs_narrator:
        raise InvalidValue("there is no environment that has a narrator", "narrator")
    paired_as = scenario.paired_as and scenario.paired_as + session_name.removeprefix(scenario.name)
    if scenario.environment:
        players = [entity.name for entity in scenario.entities]
        start = scenario.environment.in_session.opening(players, scenario.seed, paired_as or session_name)
        _check_environment(scenario, sets_phases=bool(start.phases))
        effects.append(start)
    rules = session.wake_gap_ms, session.window, session.caps
    return Opened(0, session_name, scenario.seed, *rules, effects=tuple(effects), paired_as=paired_as)


def _check_environment(scenario: Scenario, *, sets_phases: bool) -> None:
    if sets_phases and scenario.phases:
        raise InvalidValue("the environment sets its own phases, so leave these out", "phases")
    if scenario.until.rounds is not None and not (sets_phases or scenario.phases):
        raise InvalidValue("a round is one pass through `phases`, and there are none", "until", "rounds")
    if taken := sorted(move_types_of(scenario).keys() & ACTIONS.entries.keys()):
        raise InvalidValue(f"its move {taken[0]!r} has the name of an action", "environment")


def opening_state(scenario: Scenario, session_name: str) -> SessionState:
    return fold.restore(None, [encode(opening_event(scenario, session_name))])
