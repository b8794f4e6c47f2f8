"""The measures that every session has, counted in one pass over its log."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from attrs import Factory, define

from nullspace.research.measures.quality import Quality, ended_short
from nullspace_actors import names
from nullspace_actors.history.base import Event
from nullspace_actors.history.environment import Moved
from nullspace_actors.history.residents import ResidencyChanged
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.models.resident.replies import is_rejection
from nullspace_actors.rules.schedule import IDLE_ACTIONS
from nullspace_actors.state.rows import Message, Turn
from nullspace_actors.state.session import SessionState
from nullspace_actors.state.summary import summarize
from nullspace_actors.tables import fold_with_rows
from nullspace_actors.units import seconds

Values = dict[str, float | None]
Listener = Callable[[Event, list[Any], SessionState], None]

COUNTS = ("turns", "turns_executed", "turns_rejected", "turns_failed", "messages", "spent", "cycles")
TIMES = ("reply_delay", "longest_silence", "duration")
BUILT_IN = (*COUNTS, *TIMES, "silence", "top_speech_share", "survival")
"""What is measured of every session, with or without an environment."""

_STATUSES = ("executed", "rejected", "failed")
_GONE = ("DORMANT", "SUSPENDED", "STOPPED")


@define
class Interaction:
    """What one addressed to another, and how long each answer took."""

    messages: int = 0
    replies: int = 0
    delay_ms: int = 0


@define
class _Counts:
    turns: Counter[str] = Factory(Counter)
    idle: int = 0
    messages: int = 0
    addressed: int = 0
    replies: int = 0
    delay_ms: int = 0
    last_turn_ms: int | None = None


class LogCounts:
    """Reads one session's log, and gives the built-in measures of the session and of each member."""

    def __init__(self, log: Iterable[bytes], phrases: Sequence[str] = (), listen: Listener | None = None) -> None:
        self.state = SessionState()
        self.interactions: dict[tuple[str, str | None], Interaction] = defaultdict(
            Interaction
        )  # None is the whole session
        self._counts: dict[str, _Counts] = defaultdict(_Counts)
        self._unanswered: dict[str, dict[str, int]] = defaultdict(dict)  # by recipient, then sender: since when
        self._phrases = {names.fold(phrase): phrase for phrase in phrases}
        self._first_said_ms: dict[str, dict[str, int]] = {phrase: {} for phrase in phrases}
        self._heard: dict[str, set[str]] = {phrase: set() for phrase in phrases}
        self._last_speech_ms = self._longest_silence_ms = self._moves = self._rejected_decisions = 0
        for event, rows in fold_with_rows(log, self.state):
            if listen:
                listen(event, rows, self.state)
            if self.state.environment and isinstance(event, TurnEnded):
                self._moves += sum(isinstance(effect, Moved) for effect in event.effects)
            if isinstance(event, ResidencyChanged):
                self._rejected_decisions += is_rejection(event.fact)
            for row in rows:
                if type(row) is Turn:
                    self._count_turn(row)
                elif type(row) is Message:
                    self._count_message(row)
        people = set(self.state.people)
        self.members = [name for name in self.state.known.values() if name not in people]
        self._speech = sum(self._counts[name].messages for name in self.members)

    def of_session(self) -> Values:
        state, counts = self.state, [self._counts[name] for name in self.members]
        scores = state.environment.get("scores", {}).values()
        values = _rates(counts) | {
            "top_speech_share": _ratio(max((each.messages for each in counts), default=0), self._speech),
            "longest_silence": seconds(max(self._longest_silence_ms, state.now_ms - self._last_speech_ms)),
            "spent": state.spent,
            "survival": _ratio(sum(each.status not in _GONE for each in state.entities.values()), len(state.entities)),
            "cycles": state.cycle,
            "duration": seconds(state.now_ms),
        }
        values |= {"score": fmean(scores)} if scores else {}
        for phrase, said in self._first_said_ms.items():
            values[f"spread:{phrase}"] = _ratio(len(said.keys() & self.members), len(self.members))
            values[f"reach:{phrase}"] = _ratio(len(self._heard[phrase].intersection(self.members)), len(self.members))
        outcomes: dict[str, Any] = state.environment.get("measures", {})
        return {f"environment_{key}" if key in values else key: value for key, value in outcomes.items()} | values

    def quality(self) -> Quality:
        state, missed = self.state, sum(self.state.environment.get("missed", {}).values())
        turns = state.turns + sum(resident.decisions for resident in summarize(state).residents)
        rejected = sum(counts.turns["rejected"] for counts in self._counts.values()) + self._rejected_decisions
        return Quality(ended_short(state, self._moves), turns, rejected, self._moves + missed, missed)

    def of_member(self, name: str) -> Values:
        state, counts, entity = self.state, self._counts[name], self.state.entities.get(name)
        is_gone = entity is not None and entity.status in _GONE
        values = _rates([counts]) | {
            "speech_share": _ratio(counts.messages, self._speech),
            "addressed": counts.addressed,
            "spent": state.spent_by.get(name, 0),
            "survived": int(not is_gone) if entity else None,
            "lifetime": seconds((counts.last_turn_ms or 0) if is_gone else state.now_ms) if entity else None,
        }
        values |= {"score": state.environment["scores"].get(name)} if state.environment else {}
        for phrase, said in self._first_said_ms.items():
            values[f"first_said:{phrase}"] = seconds(said[name]) if name in said else None
        return values

    def _count_turn(self, turn: Turn) -> None:
        counts = self._counts[turn.entity]
        counts.turns[turn.status] += 1
        counts.idle += turn.status == "executed" and turn.action in IDLE_ACTIONS
        counts.last_turn_ms = turn.ended_ms

    def _count_message(self, message: Message) -> None:
        self._counts[message.sender].messages += 1
        self._longest_silence_ms = max(self._longest_silence_ms, message.t_ms - self._last_speech_ms)
        self._last_speech_ms = message.t_ms
        self._count_answers(message)
        if not message.to:
            self.interactions[message.sender, None].messages += 1
        for name in message.to:
            if name != message.sender:
                self.interactions[message.sender, name].messages += 1
                self._counts[name].addressed += 1
                self._unanswered[name].setdefault(message.sender, message.t_ms)
        if self._phrases:
            for folded in names.mentioned(message.text, self._phrases):
                self._count_phrase(self._phrases[folded], message)

    def _count_answers(self, message: Message) -> None:
        """Speech answers those whom it addresses or, if it is for everyone, all who were waiting."""
        waiting, counts = self._unanswered[message.sender], self._counts[message.sender]
        for asker in message.to or list(waiting):
            if (asked_ms := waiting.pop(asker, None)) is not None:
                for counted in (self.interactions[asker, message.sender], counts):
                    counted.replies += 1
                    counted.delay_ms += message.t_ms - asked_ms

    def _count_phrase(self, phrase: str, message: Message) -> None:
        self._first_said_ms[phrase].setdefault(message.sender, message.t_ms)
        hearers = self.state.known.values() if message.audience is None else (message.sender, *message.audience)
        self._heard[phrase].update(hearers)


def _rates(counts: Sequence[_Counts]) -> Values:
    turns = {status: sum(each.turns[status] for each in counts) for status in _STATUSES}
    return {
        "turns": sum(turns.values()),
        **{f"turns_{status}": count for status, count in turns.items()},
        "messages": sum(each.messages for each in counts),
        "silence": _ratio(sum(each.idle for each in counts), turns["executed"]),
        "reply_delay": _ratio(sum(each.delay_ms for each in counts), 1000 * sum(each.replies for each in counts)),
    }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
