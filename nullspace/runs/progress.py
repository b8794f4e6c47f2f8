"""How far a command's sessions have come, and what they have called and spent on the way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import trio
from attrs import astuple, evolve, frozen

from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.session import SessionState
from supervisors.worker import Worker

_REPORT_EVERY_S = 0.5


@frozen
class RunTally:
    """What this command has done. Work is counted in sessions, of which it may be a fraction."""

    calls: int = 0
    in_flight: int = 0
    spent: int = 0  # against the spending cap
    work_done: float = 0
    finished: int = 0
    under_way: float = 0  # how far the running sessions have come, with what they had before this command

    def __add__(self, other: "RunTally") -> "RunTally":
        return RunTally(*(own + others for own, others in zip(astuple(self), astuple(other), strict=True)))


OnTally = Callable[[RunTally], None]


class Tallier:
    """Reports a worker's tally twice a second. Make it before the worker's sessions start."""

    def __init__(self, worker: Worker, on_tally: OnTally) -> None:
        self._worker, self._on_tally = worker, on_tally
        self._started: dict[int, tuple[LiveSession, float]] = {}  # each with the share that it had then
        self._work_of_closed, self._finished = 0.0, 0
        worker.on_start = self._note_start
        worker.nursery.start_soon(self._keep_reporting)

    def report(self) -> None:
        work_of_running = under_way = 0.0
        for session_id, (session, at_start) in list(self._started.items()):
            share = share_done(session.scenario, session.state)
            if session_id in self._worker.running:
                work_of_running += share - at_start
                under_way += share
            else:
                self._work_of_closed += share - at_start
                self._finished += session.state.ended is not None
                del self._started[session_id]
        calls, (spent, _) = self._worker.budget.calls, self._worker.writer.money()
        work_done = self._work_of_closed + work_of_running
        self._on_tally(RunTally(calls.answered, calls.in_flight, spent, work_done, self._finished, under_way))

    def _note_start(self, session_id: int, session: LiveSession) -> None:
        before_restart = self._started.get(session_id)
        at_start = before_restart[1] if before_restart else share_done(session.scenario, session.state)
        self._started[session_id] = session, at_start

    async def _keep_reporting(self) -> None:
        while True:
            await trio.sleep(_REPORT_EVERY_S)
            self.report()


class TallySum:
    """Adds up the tallies of several processes."""

    def __init__(self, on_tally: OnTally) -> None:
        self._on_tally = on_tally
        self._ended = RunTally()
        self._latest: dict[object, RunTally] = {}

    @contextmanager
    def part(self) -> Iterator[OnTally]:
        """Gives what one process reports to. After the block, nothing of it is in flight or under way."""
        key = object()

        def note(tally: RunTally) -> None:
            self._latest[key] = tally
            self._on_tally(sum(self._latest.values(), self._ended))

        try:
            yield note
        finally:
            self._ended += evolve(self._latest.pop(key, RunTally()), in_flight=0, under_way=0)


def share_done(scenario: Scenario, state: SessionState) -> float:
    """From 0 to 1, by the limit that the session is nearest to. With none to measure, it is 0 until the end."""
    if state.ended is not None:
        return 1.0
    until = scenario.until
    reached: list[tuple[float, int | None]] = [(state.turns, until.turns), (state.now_ms, until.time_ms)]
    if state.cycle:
        phase = next((each for each in state.phases if each.name == state.phase), None)
        members = len(phase.who if phase and phase.who else state.entities)
        cycles = state.cycle - min(1.0, len(state.queue) / members)
        reached.append((cycles, until.cycles))
        if until.rounds:
            reached.append((cycles, sum(each.cycles_in(until.rounds) for each in state.phases)))
    if scenario.environment:
        reached.append((state.environment["plays"], scenario.environment.in_session.referee.environment.most_rounds()))
    return min(1.0, max((done / limit for done, limit in reached if limit), default=0.0))
