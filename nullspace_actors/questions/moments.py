"""Finds the points of a log at which questions are due, and the session as it stood at each.

A moment depends on the log alone. So it makes no difference whether its questions are asked during the run, after a
resume, or long afterwards.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from nullspace_actors.history import fold
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.history.cycles import CycleOpened
from nullspace_actors.history.events import Ended
from nullspace_actors.questions.transcript import TranscriptEntry, transcript_lines
from nullspace_actors.rules.schedule import has_had_rounds
from nullspace_actors.scenario.questions import QuestionSpec, When
from nullspace_actors.state.session import SessionState


@frozen
class Moment:
    """A point of a session at which questions are due."""

    name: str  # the `when` of its answers
    seq: int  # the event with which it was reached
    state: SessionState  # a copy, whose time is the moment's
    transcript: Sequence[TranscriptEntry]  # empty unless one of these questions has a judge
    questions: Sequence[tuple[QuestionSpec, int]]  # each with how often it was due before
    only: str | None = None  # the one entity that is asked, whomever the questions name


def moment_after_turn(state: SessionState, question: QuestionSpec, entity: str) -> Moment:
    """For asking one entity, right after a turn has brought the session to this state."""
    as_seen = _as_seen(state, state.now_ms, is_last=not state.queue)
    return Moment(_turn_name(state.turns), state.seq, as_seen, (), [(question, 0)], entity)


class Timetable:
    """When a list of questions is due."""

    def __init__(self, questions: Sequence[QuestionSpec]) -> None:
        self.due: dict[When, list[QuestionSpec]] = defaultdict(list)
        for question in questions:
            for when in dict.fromkeys(question.when):
                self.due[when].append(question)
        self.times_ms = sorted(when for when in self.due if isinstance(when, int))

    def progress(self, state: SessionState) -> tuple[int, int, bool]:
        """How many of its times and rounds are past, and whether the end is. It changes with each new moment."""
        rounds = 0
        if state.round is not None and "each_round" in self.due:
            rounds = state.round if state.ended or _is_round_over(state) else state.round - 1
        return bisect_right(self.times_ms, state.now_ms), rounds, state.ended is not None

    def reached(self, state: SessionState) -> Iterator[str]:
        """The names of the moments that a session in this state may have passed."""
        times, rounds, has_ended = self.progress(state)
        if "start" in self.due:
            yield "start"
        yield from map(_time_name, self.times_ms[:times])
        yield from map(_round_name, range(1, rounds + 1))
        if has_ended and "end" in self.due:
            yield "end"


class MomentFinder:
    """Is fed a log from its first event, and gives each moment once."""

    def __init__(self, questions: Sequence[QuestionSpec], is_wanted: Callable[[str], bool] = lambda name: True) -> None:
        self.state = SessionState()
        self._timetable, self._is_wanted = Timetable(questions), is_wanted
        self._keeps_transcript = any(question.judges for question in questions)
        self._transcript: list[TranscriptEntry] = []
        self._times_passed = self._last_round = 0
        self._times_due: Counter[str] = Counter()

    def feed(self, body: bytes) -> Iterator[Moment]:
        """The moments that this event brings. Take them all before feeding the next."""
        event, state = decode(body), self.state
        if state.seq:
            yield from self._before(event)
        rows: list[object] = []
        state.rows = rows if self._keeps_transcript else None
        fold.apply(state, event, body)
        state.rows = None
        if self._keeps_transcript:
            self._transcript += transcript_lines(event, rows, state)
        if state.seq == 1:
            yield from self._moment("start", "start", state.now_ms, state.seq)
        if state.round is not None and state.round > self._last_round and _is_round_over(state):
            yield from self._round(state.now_ms, state.seq)

    def in_place_of_end(self) -> Iterator[Moment]:
        """The latest point of a session that has not ended, for the questions that are due at its end."""
        if not self.state.ended:
            yield from self._moment("end", _turn_name(self.state.turns), self.state.now_ms, self.state.seq + 1)

    def _before(self, event: Event) -> Iterator[Moment]:
        """A time comes before all that happens at it, as `until.time` does."""
        times_ms, seq = self._timetable.times_ms, self.state.seq + 1
        while self._times_passed < len(times_ms) and (t_ms := times_ms[self._times_passed]) <= event.t_ms:
            self._times_passed += 1
            yield from self._moment(t_ms, _time_name(t_ms), t_ms, seq)
        if isinstance(event, Ended) or (isinstance(event, CycleOpened) and event.round != self.state.round):
            yield from self._round(event.t_ms, seq)  # one that was cut short
        if isinstance(event, Ended):
            yield from self._moment("end", "end", event.t_ms, seq, is_last=True)

    def _round(self, t_ms: int, seq: int) -> Iterator[Moment]:
        if (number := self.state.round) is not None and number > self._last_round:
            self._last_round = number
            yield from self._moment("each_round", _round_name(number), t_ms, seq, is_last=True)

    def _moment(self, when: When, name: str, t_ms: int, seq: int, *, is_last: bool = False) -> Iterator[Moment]:
        due = [(question, self._times_due[question.name]) for question in self._timetable.due.get(when, ())]
        self._times_due.update(question.name for question, _ in due)
        if due and self._is_wanted(name):
            transcript = tuple(self._transcript) if any(question.judges for question, _ in due) else ()
            yield Moment(name, seq, _as_seen(self.state, t_ms, is_last=is_last), transcript, due)


def _as_seen(original: SessionState, t_ms: int, *, is_last: bool) -> SessionState:
    """A copy. With `is_last`, no turn of the open cycle is to come, so nothing of that cycle stays hidden."""
    state = fold.restore(fold.snapshot(original), ())
    state.now_ms = t_ms
    if is_last or state.cycle_start is None:
        state.open_cycle, state.queue = None, []
    return state


def _is_round_over(state: SessionState) -> bool:
    """What an environment makes of the round's last phase is part of the round."""
    game = state.environment
    if game.get("cycle_followed_up", state.cycle) != state.cycle or game.get("narrator_request"):
        return False
    return not (state.queue or state.turn) and has_had_rounds(state, state.round or 0, state.now_ms)


def _time_name(t_ms: int) -> str:
    return f"{t_ms // 1000}.{t_ms % 1000:03}".rstrip("0").removesuffix(".") + "s"


def _turn_name(number: int) -> str:
    return f"turn {number}"


def _round_name(number: int) -> str:
    return f"round {number}"
