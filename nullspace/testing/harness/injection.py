"""Wraps a worker's minds and runtimes so that faults can strike them, and checks when they call out."""

import functools
from collections.abc import Callable
from typing import Any

from nullspace.models.agents.members import AgentMind
from nullspace.testing.fakes.faulty import FaultyCallingRuntime, FaultyRuntime, faulty_mind, faulty_think
from nullspace.testing.fakes.receiver import FaultyReceiver
from nullspace.testing.harness.monitor import WorkerMonitor
from nullspace.testing.simulator.simulation import current
from nullspace_actors.minds.protocol import CallingMind, Mind
from nullspace_actors.residents.runtime import CallingRuntime, Context
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.session import EntityState
from supervisors.residents.session_host import MakeRuntime, SessionResidents


def inject_faults(services: Services, monitor: WorkerMonitor) -> None:
    mind_for, extensions_for = services.mind_for, services.extensions_for
    not_models = {each.name for each in services.scenario.entities if not each.model}
    has_models = len(not_models) < len(services.scenario.entities)

    def faulty_mind_for(session: LiveSession, entity: EntityState) -> Mind:
        is_model = has_models and entity.name not in not_models
        mind = mind_for(session, entity)
        if isinstance(mind, CallingMind):
            (monitor.models if is_model else monitor.own_callers).add(entity.name)
        on_turn = _turn_watcher(monitor, session, entity)
        if isinstance(agent := getattr(mind, "__self__", None), AgentMind):
            # Nothing can happen between a turn's start and `take_turn`, so faults strike inside it.
            agent.think = faulty_think(agent.think, on_turn)
            return mind
        return faulty_mind(mind, on_turn, is_model=is_model)

    def faulty_extensions_for(session: LiveSession) -> list[SessionExtension]:
        extensions = extensions_for(session)
        for host in extensions:
            if isinstance(host, SessionResidents) and host.make_runtime:
                host.make_runtime = functools.partial(_make_faulty, monitor, host.make_runtime)
        return extensions

    services.mind_for, services.extensions_for = faulty_mind_for, faulty_extensions_for  # type: ignore[method-assign]


def _turn_watcher(monitor: WorkerMonitor, session: LiveSession, entity: EntityState) -> Callable[[bool], None]:
    """Makes the check of each turn's start. One may start while a cancellation is on its way, and no second."""
    simulation, process = current(), current().machine.current()
    turns_since_cancel = 0

    def on_turn(is_outward: bool) -> None:
        nonlocal turns_since_cancel
        turns_since_cancel += bool(process and process.is_ending)
        if turns_since_cancel > 1:
            simulation.fail("stop-holds", f"{entity.name} keeps taking turns in a process that was cancelled")
        monitor.check_not_stopped(session.journal.session_id, entity.name, "thinks")
        if entity.heartbeat_ms is None:
            simulation.features.add("a turn of an entity with no heartbeat")
        if is_outward and not monitor.has_stored_start(session, entity.name):
            simulation.fail("intent-before-send", f"{entity.name} calls out before its turn's start is durable")

    return on_turn


def _make_faulty(monitor: WorkerMonitor, make_runtime: MakeRuntime, session: LiveSession, spec: ResidentSpec) -> Any:
    runtime = make_runtime(session, spec)

    def on_call(context: Context) -> None:
        if monitor.decisions_begun[session.journal.session_id, spec.name] < context.decision:
            current().fail("intent-before-send", f"{spec.name} calls out before its decision is durable")

    faulty: Any = FaultyRuntime(runtime)
    if isinstance(runtime, CallingRuntime):
        faulty = FaultyCallingRuntime(runtime, on_call, is_model=spec.model is not None)
    faulty.receivers = {
        name: FaultyReceiver(receiver, monitor.intents) for name, receiver in getattr(runtime, "receivers", {}).items()
    }
    return faulty
