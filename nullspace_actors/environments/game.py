"""What an environment's code is handed: the game's data, and the ways to act on the session."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, get_args

from nullspace_actors import limits, names
from nullspace_actors.environments.json_data import copied
from nullspace_actors.environments.records import Records
from nullspace_actors.history.environment import Telling
from nullspace_actors.history.patches import Document
from nullspace_actors.state.cycles import CycleRules, Order, Phase

Copies = dict[str, tuple[object, Any]]
"""By a document's key, the value that was copied and its copy."""

ACTION_KINDS: set[str] = set()
"""The names that a phase may list. `@action` adds to them, since actions are built on environments."""


class Game:
    """All that an environment knows, as JSON data. Moves that are still sealed are never in it.

    Each part is copied when it is first used. The runtime records what `start`, `play`, `on_timer`, `after_phase`
    and `on_narration` change. The other methods only read.
    """

    def __init__(self, document: Document, t_ms: int | None = None, copies: Copies | None = None) -> None:
        self._document, self.t_ms = document, t_ms
        self._copies = {} if copies is None else copies
        self.ended: str | None = document.get("ended")
        self.round: int | None = document.get("round")
        """With `phase`, where the session's phases stand. None without them, and in `start`."""
        self.phase: str | None = document.get("phase")
        self.missed = 0
        """In `play`: how many moves were asked for and not made, those of this round included."""
        self.format_1 = False
        """Whether the session began in release 0.1.0. A shipped game then treats a missed move as that release did."""
        self.asked: list[str] = []
        self.woken: list[str] = []
        self.news: str | None = None
        self.told: list[Telling] = []
        self.removed: list[str] = []
        self.new_phases: tuple[Phase, ...] = ()
        self.new_timers: dict[str, int | None] = {}  # when each is due; None cancels it
        self.request: Document | None = None  # to the narrator
        self.collections: dict[str, Records] = {}

    @cached_property
    def players(self) -> list[str]:
        """All who began the game, those who have been removed included."""
        return self._copy_of("players")  # type: ignore[no-any-return]

    @cached_property
    def state(self) -> dict[str, Any]:
        """The environment's own JSON data, which it changes in place."""
        return self._copy_of("state")  # type: ignore[no-any-return]

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each player's score."""
        return self._copy_of("scores")  # type: ignore[no-any-return]

    @cached_property
    def measures(self) -> dict[str, float]:
        """Outcomes of the whole session, for expectations and sweeps."""
        return self._copy_of("measures")  # type: ignore[no-any-return]

    @property
    def t(self) -> float:
        """Seconds from the session's start."""
        return self._now_ms() / 1000

    def records(self, name: str) -> Records:
        """A collection that may grow large. Using it costs only as much as the records that are used."""
        if name not in self.collections:
            if type(name) is not str:
                raise TypeError(f"the name of a collection of records is text, not {name!r}")
            self.collections[name] = Records(self._document.get("records", {}).get(name, {}))
        return self.collections[name]

    def ask(self, players: Iterable[str]) -> None:
        """Wake these players for a sealed round. `play` gets their moves together, once all are in."""
        self.asked = list(_names(players))
        self.wake(self.asked)

    def wake(self, players: Iterable[str]) -> None:
        """Give these players a turn after one `wake_gap`."""
        self.woken.extend(_names(players))

    def tell(self, players: str | Iterable[str], text: str) -> None:
        """Give these players news in prose. It wakes them and enters their memory. Nobody else learns of it."""
        if not isinstance(text, str) or not 0 < len(text) <= limits.TEXT_CHARS:
            raise ValueError(f"what a player is told must be text of 1 to {limits.TEXT_CHARS:,} characters")
        if recipients := _names(players):
            self.told.append(Telling(recipients, copied(text)))
            self.wake(recipients)

    def narrate(self, text: str) -> None:
        """Add to the transcript. No entity sees it."""
        self.news = f"{self.news}; {text}" if self.news else text

    def set_timer(self, name: str, seconds: float) -> None:
        """Have `on_timer` called with this name after so long. It replaces a timer of the same name."""
        if not isinstance(name, str):
            raise TypeError(f"a timer's name is text, not {name!r}")
        self.new_timers[name] = self._now_ms() + _milliseconds(seconds)

    def cancel_timer(self, name: str) -> None:
        """Keep the timer of this name from firing."""
        self.new_timers[name] = None

    def set_phases(self, *phases: Phase) -> None:
        """Replace the session's phases, from the next cycle on. Make each with `phase`."""
        if not phases or len({each.name for each in phases}) < len(phases):
            raise ValueError("give at least one phase, and no two with the same name")
        for each in phases:
            if unknown := set(each.rules.actions or ()) - ACTION_KINDS:
                raise ValueError(
                    f"the phase {each.name!r} lists the unknown action {min(unknown)!r}; `env_act` stands for all moves"
                )
        self.new_phases = phases

    def ask_narrator(self, instructions: str, material: Mapping[str, Any], **choices: Iterable[str]) -> None:
        """Have `on_narration` called with the narrator's reply, before the next cycle.

        `instructions` are the author's own words. Whatever a player wrote belongs in `material`, which is quoted.
        `choices` limit the reply's text fields of those names.
        """
        if self.request or self._document.get("narrator_request"):
            raise ValueError("the narrator has been asked already, and has not answered yet")
        limited = {name: _names(values) for name, values in choices.items()}
        quoted = copied(dict(material), "material")
        self.request = copied({"instructions": str(instructions), "material": quoted, "choices": limited})

    def remove(self, player: str) -> None:
        """Take a player out for good. It has no more turns, and no sealed round waits for it."""
        self.removed.append(player)

    def end(self, reason: str) -> None:
        """Finish the game, and with it the session."""
        self.ended = reason

    def _now_ms(self) -> int:
        if self.t_ms is None:
            raise ValueError("this method is not given the time; set a timer, and change the game when it fires")
        return self.t_ms

    def _copy_of(self, key: str) -> Any:
        original = self._document[key]
        if key not in self._copies or self._copies[key][0] is not original:
            self._copies[key] = original, copied(original)
        return self._copies[key][1]


def phase(
    name: str,
    *,
    who: Iterable[str] | None = None,
    order: Order = "shuffled",
    cycles: int = 1,
    actions: Iterable[str] | None = None,
    prompt: str | None = None,
    attempts: int = 3,
    every: float = 1,
) -> Phase:
    """A phase for `Game.set_phases`, with a scenario's keys. `who` names players, and `every` is in seconds."""
    if fault := names.why_invalid(name):
        raise ValueError(f"the phase {name!r}: {fault}")
    if order not in get_args(Order) or min(cycles, attempts) < 1:
        raise ValueError(f"the phase {name!r} needs a cycle, an attempt, and an order of {', '.join(get_args(Order))}")
    rules = CycleRules(order, None if actions is None else _names(actions), prompt, attempts, _milliseconds(every))
    return Phase(name, rules, None if who is None else _names(who), cycles)


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    """Each once. A set is sorted, since its order differs from one process to the next."""
    if isinstance(given, str):
        return (given,)
    return tuple(sorted(given) if isinstance(given, set | frozenset) else dict.fromkeys(given))


def _milliseconds(seconds: float) -> int:
    """At least one, so that time passes."""
    if not (math.isfinite(seconds) and 0 <= seconds * 1000 <= limits.DURATION_MS):
        raise ValueError(f"{seconds!r} is not a number of seconds to wait")
    return max(1, round(float(seconds) * 1000))
