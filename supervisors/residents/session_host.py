"""The host of a session's residents. It carries out the operator's commands, and tells each actor when to look."""

from collections.abc import Callable

import trio

from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.history.base import Event
from nullspace_actors.registry import suggest
from nullspace_actors.residency import commands
from nullspace_actors.residency.facts import Fact, GenerationRaised
from nullspace_actors.residency.state import Residency
from nullspace_actors.residents.runtime import CallingRuntime, Runtime
from nullspace_actors.residents.state import Rule
from nullspace_actors.scenario.commands import Command
from nullspace_actors.scenario.residents import ResidentSpec
from nullspace_actors.sessions.live import OPERATOR_RANK, TURN_RANK, LiveSession, SessionExtension
from nullspace_actors.sessions.resident_state import LoggedState
from nullspace_actors.state.residents import Residents, residents_of
from nullspace_actors.units import quote
from supervisors.residents.in_session import SessionResident

MakeRuntime = Callable[[LiveSession, ResidentSpec], Runtime | CallingRuntime]
SESSION_STOPPED = "session_stopped"


class SessionResidents(SessionExtension):
    """Hosts a session's residents. Until it is started, it only obeys commands."""

    def __init__(self, session: LiveSession, make_runtime: MakeRuntime | None = None) -> None:
        self._session = session
        self.make_runtime = make_runtime
        self._members = residents_of(session.state)
        self._running: dict[str, SessionResident] = {}
        self._held_back: dict[str, None] = {}
        self._addressed = session.state.part(Residents).addressed
        self._addressed.clear()
        self._run_ended = session.clock.wake_signal()

    def start(self, nursery: trio.Nursery) -> None:
        """Starts them. At one instant they act after the operator and before any turn, in the scenario's order."""
        assert self.make_runtime is not None
        for place, spec in enumerate(self._session.scenario.residents):
            if not spec.remote:
                runtime, rank = self.make_runtime(self._session, spec), (*OPERATOR_RANK, place)
                self._running[spec.name] = SessionResident(
                    self._session,
                    spec,
                    runtime,
                    nursery,
                    rank,
                    on_result=lambda result: self._run_ended.wake(),
                    on_held_back=self._held_back.setdefault,
                )
                self._running[spec.name].start(nursery)

    def handle_command(self, command: Command) -> bool:
        state = self._session.state
        if state.ended or command.say:
            return False
        if command.stop is True or command.start is True:
            for name in self._members:
                self._apply(name, _stop_with_session if command.stop else _start_with_session)
            return False
        named = state.find(command.names[0]) if command.names else None
        if named is not None and named in self._members:
            self._apply(named, _rule_for(command, named))
            return True
        if command.names and named is None and not state.entities:
            raise BadInput(f"unknown resident {quote(command.names[0])}; {suggest(command.names[0], self._members)}")
        return False

    def on_event(self, event: Event) -> None:
        while self._addressed:
            if resident := self._running.get(self._addressed.pop()):
                resident.notice()
        while self._held_back and self._session.state.switch == "ACTIVE" and not self._session.why_over():
            self._running[self._held_back.popitem()[0]].notice()

    def has_unlogged_work(self) -> bool:
        return any(resident.awaits_late_outcome for resident in self._running.values())

    async def drain(self) -> None:
        """Waits for the open runs to end, but not for a callback that was abandoned."""
        while any(self._members[name].residency.run for name in self._running) and not self._session.halted:
            await self._run_ended.wait(None, TURN_RANK)

    def _apply(self, name: str, rule: Rule) -> None:
        try:
            LoggedState(self._session, name).change(rule)
        except CannotContinue as refusal:
            raise BadInput(f"{name}: {refusal}") from None
        if resident := self._running.get(name):
            resident.notice()


def _rule_for(command: Command, name: str) -> Rule:
    if resolution := command.resolve:
        receipt_json = "null" if resolution.sent else None
        return lambda residency, now_ms: commands.resolve(residency, now_ms, resolution.key, receipt_json)
    if command.stop:
        return commands.stop
    if command.start:
        return commands.start
    raise BadInput(f"{quote(name)} is a resident, and takes stop and start but not {command.verb}")


def _stop_with_session(residency: Residency, now_ms: int) -> list[Fact]:
    if residency.status in ("stopped", "blocked"):
        return []
    return [GenerationRaised(residency.generation + 1, SESSION_STOPPED, "the operator stopped the session")]


def _start_with_session(residency: Residency, now_ms: int) -> list[Fact]:
    """Starting the session undoes its own stop, and no other."""
    stopped_with_it = (residency.status, residency.reason) == ("stopped", SESSION_STOPPED)
    return commands.start(residency, now_ms) if stopped_with_it else []
