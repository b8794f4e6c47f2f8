"""Puts a scenario's minds and runtimes within the reach of faults, and watches what they send out."""

import functools
from collections.abc import Callable
from typing import Any

from nullspace.testing.fakes.trouble import troubled_mind, troubled_runtime
from nullspace.testing.fakes.wire import Wire
from nullspace.testing.simulator.simulation import current
from nullspace.testing.subjects.witness import Witness
from nullspace_actors.minds.protocol import Mind
from nullspace_actors.residents.runtime import Context
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.live import LiveSession, SessionExtension
from nullspace_actors.sessions.services import Services
from nullspace_actors.state.session import EntityState
from supervisors.residents.session_host import MakeRuntime, SessionResidents


def add_trouble(wiring: Services, witness: Witness) -> None:
    mind_for, extensions_for = wiring.mind_for, wiring.extensions_for
    not_models = {each.name for each in wiring.scenario.entities if not each.model}
    has_models = len(not_models) < len(wiring.scenario.entities)

    def troubled_mind_for(session: LiveSession, entity: EntityState) -> Mind:
        is_model = has_models and entity.name not in not_models
        return troubled_mind(mind_for(session, entity), _turn_watcher(witness, session, entity), is_model=is_model)

    def troubled_companions_for(session: LiveSession) -> list[SessionExtension]:
        extensions = extensions_for(session)
        for host in extensions:
            if isinstance(host, SessionResidents) and host.make_runtime:
                host.make_runtime = functools.partial(_make_troubled, witness, host.make_runtime)
        return extensions

    wiring.mind_for, wiring.extensions_for = troubled_mind_for, troubled_companions_for  # type: ignore[method-assign]


def _turn_watcher(witness: Witness, session: LiveSession, entity: EntityState) -> Callable[[bool], None]:
    """One turn may start while a cancellation is still on its way to the session. A second may not."""
    simulation, process = current(), current().machine.current()
    turns_since_cancel = 0

    def on_turn(is_outward: bool) -> None:
        nonlocal turns_since_cancel
        turns_since_cancel += bool(process and process.is_ending)
        if turns_since_cancel > 1:
            simulation.fail("stop-holds", f"{entity.name} keeps taking turns in a process that was cancelled")
        if is_outward and (session.journal.session_id, entity.name, session.state.cycle) not in witness.turns_begun:
            simulation.fail("intent-before-send", f"{entity.name} calls out before its turn's start is durable")

    return on_turn


def _make_troubled(witness: Witness, make_runtime: MakeRuntime, session: LiveSession, spec: ResidentSpec) -> Any:
    runtime = make_runtime(session, spec)

    def on_call(context: Context) -> None:
        if witness.decisions_begun[session.journal.session_id, spec.name] < context.decision:
            current().fail("intent-before-send", f"{spec.name} calls out before its decision is durable")

    troubled = troubled_runtime(runtime, on_call, is_model=spec.model is not None)
    troubled.receivers = {
        name: Wire(receiver, lambda publication: (publication.key, publication.token) in witness.intents)
        for name, receiver in getattr(runtime, "receivers", {}).items()
    }
    return troubled
