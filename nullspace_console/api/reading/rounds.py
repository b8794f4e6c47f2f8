"""A session's rounds and their phases, with the turns that were taken in each."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from attrs import frozen

from nullspace.live.reading.history import StoredHistory
from nullspace.live.reading.pages import MOST_ROWS, PageQuery, read_page
from nullspace.live.reading.rows import Row
from nullspace_actors.units import Credits
from nullspace_actors.validation import setting

_TURNS_LISTED = 120
_TURNS_IN_A_PAGE = 600  # a page takes no further round once it has so many


@frozen(kw_only=True)
class RoundQuery:
    from_: int = setting("The first round to give.", 1, least=1, most=2**62)
    limit: int = setting("The most rounds to give. Large ones come fewer to a page.", 20, least=1, most=100)


@frozen
class TurnInPhase:
    number: int
    entity: str
    status: str
    action: str | None


@frozen(kw_only=True)
class PlayedPhase:
    name: str
    t: float
    ended: float
    cycles: int
    turns: int
    rejected: int
    failed: int
    charged: Credits
    first_turns: list[TurnInPhase] = setting(f"Up to {_TURNS_LISTED}.")


@frozen
class PlayedRound:
    number: int
    phases: list[PlayedPhase] = setting("Those in which anyone took a turn.")


@frozen
class RoundPage:
    rounds: list[PlayedRound]
    next: int | None = setting("Pass it as `from` for the next page.")
    last: int = setting("The round of the latest turn, or 0.")


def read_rounds(history: StoredHistory, query: RoundQuery) -> RoundPage:
    def round_of(number: int) -> int:
        return history.rows_of_turn(number)[0]["round"] or 0

    numbers = range(1, history.state_at(history.last).turns + 1)
    last = round_of(numbers[-1]) if numbers else 0
    if query.from_ > last:
        return RoundPage([], None, last)
    first_turn = numbers[bisect_left(numbers, query.from_, key=round_of) if query.from_ > 1 else 0]
    rounds: list[PlayedRound] = []
    for number, turns in groupby(_turns_from(history, first_turn), itemgetter("round")):
        if len(rounds) == query.limit or sum(each.turns for one in rounds for each in one.phases) >= _TURNS_IN_A_PAGE:
            return RoundPage(rounds, number, last)
        if number is not None:
            phases = [_phase(name, list(of_phase)) for name, of_phase in groupby(turns, itemgetter("phase"))]
            rounds.append(PlayedRound(number, phases))
    return RoundPage(rounds, None, last)


def _turns_from(history: StoredHistory, number: int) -> Iterator[Row]:
    """Each page is longer than the last, since each may cost a restore of the whole session."""
    after, limit = history.rows_of_turn(number)[0]["seq"] - 1, _TURNS_IN_A_PAGE
    while after < history.last:
        page = read_page(history, PageQuery(tables="turns", after=after, limit=limit))
        yield from page.rows
        after, limit = page.after, min(4 * limit, MOST_ROWS)


def _phase(name: str, turns: list[Row]) -> PlayedPhase:
    verdicts = Counter(turn["status"] for turn in turns)
    return PlayedPhase(
        name=name,
        t=turns[0]["t"],
        ended=turns[-1]["ended"],
        cycles=len({turn["cycle"] for turn in turns}),
        turns=len(turns),
        rejected=verdicts["rejected"],
        failed=verdicts["failed"],
        charged=sum(turn["charge"] for turn in turns),
        first_turns=[
            TurnInPhase(turn["number"], turn["entity"], turn["status"], turn["action"])
            for turn in turns[:_TURNS_LISTED]
        ],
    )
