"""Orders memories by relevance, importance and recency. Only what the entity itself can remember counts."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from attrs import frozen

from nullspace_actors.history.memories import MemoryItem, Recalled
from nullspace_actors.minds.observation import Observation
from nullspace_actors.models.recall.terms import terms

RECALLED = 12
CANDIDATES = 48
"""For each query. Some are in the prompt already."""
OF_A_KIND = 3
"""So that a room that repeats itself cannot fill the list. Two texts are of a kind if most of their terms agree."""
LATEST_ACTIONS = 3
"""What an entity has just done is relevant whatever the query."""
TERMS_PER_QUERY = 24
PAIRS_PER_QUERY = 4
QUERY_CHARS = 2_000
MATCHES_PER_TERM = 256
"""A term is followed back to this many memories. One that occurs more often says little, and the cost stays flat."""

IMPORTANCE_WEIGHT = 0.2
RECENCY_WEIGHT = 0.1
HALF_RECENCY_MS = 600_000
_HALF_RELEVANCE = math.log(1_001)  # the evidence of one term that occurs once
_ACTION_RELEVANCE = 0.5
_LONG_CHARS = 2_000


@frozen
class Query:
    """A text that may bring memories back."""

    text: str
    weight: float


def queries(observation: Observation) -> list[Query]:
    """What was just said to the entity counts most; then the latest talk, its own train of thought, and its aim."""
    me, new = observation.name, observation.new_messages
    weights = {observation.directive: 0.6}
    weights |= dict.fromkeys(observation.notes[-1:], 0.6)
    weights |= {message.text: 0.8 for message in (new or observation.messages)[-2:]}
    weights |= {message.text: 1.0 for message in [each for each in new if me in each.to][-2:]}
    return [Query(text[:QUERY_CHARS], weight) for text, weight in weights.items() if text]


@lru_cache(1024)
def words_of(query: Query) -> Sequence[str]:
    return _both_ends(terms(query.text), TERMS_PER_QUERY)


def lexical_relevance(queries: Iterable[Query], matches: Callable[[str], Collection[int]]) -> dict[int, float]:
    """From 0 to 1, by position. A term weighs more the rarer it is among the entity's memories.

    Two common terms may be rare together, so neighbours among them are looked up as a pair, with a space between.
    """
    relevance: dict[int, float] = {}
    for query in queries:
        evidence: defaultdict[int, float] = defaultdict(float)
        words = words_of(query)
        common = [word for word in words if len(matches(word)) >= MATCHES_PER_TERM]
        pairs = _both_ends([f"{one} {other}" for one, other in itertools.pairwise(common)], PAIRS_PER_QUERY)
        for positions in map(matches, (*words, *pairs)):
            weight = math.log(1 + 1_000 / max(1, len(positions)))
            for position in positions:
                evidence[position] += weight
        for position, total in _best(evidence):
            relevance[position] = max(relevance.get(position, 0), query.weight * total / (total + _HALF_RELEVANCE))
    return relevance


def candidates(
    lexical: Mapping[int, float], semantic: Mapping[int, float], own_actions: Iterable[int]
) -> dict[int, float]:
    """Combines the two kinds of relevance, by position. Either is enough, and both are better."""
    pairs = {position: (lexical.get(position, 0), semantic.get(position, 0)) for position in {*lexical, *semantic}}
    relevance = {position: max(pair) + min(pair) / 4 for position, pair in pairs.items()}
    return relevance | {position: max(_ACTION_RELEVANCE, relevance.get(position, 0)) for position in own_actions}


def choose(
    items: Mapping[int, MemoryItem], relevance: Mapping[int, float], me: str, now_ms: int, shown: Collection[str]
) -> tuple[Recalled, ...]:
    """The best, best first, without repeats or texts that the prompt holds anyway."""

    def rank(position: int) -> tuple[float, int]:
        item = items[position]
        dilution = 1 + min(len(item.text), _LONG_CHARS) / _LONG_CHARS / 4  # a long text matches more by chance
        recency = HALF_RECENCY_MS / (HALF_RECENCY_MS + max(0, now_ms - item.t_ms))
        worth = IMPORTANCE_WEIGHT * _importance(item, me) + RECENCY_WEIGHT * recency
        return relevance[position] / dilution + worth, position

    chosen: list[Recalled] = []
    kinds: list[frozenset[str]] = []
    passed = set(shown)
    for position in sorted(items, key=rank, reverse=True):
        item = items[position]
        if item.text not in passed and len(chosen) < RECALLED:
            passed.add(item.text)
            kind = _kind_of(item.text[:_LONG_CHARS])
            if sum(3 * len(kind & other) > len(kind) + len(other) for other in kinds) < OF_A_KIND:
                chosen.append(Recalled(position, item))
                kinds.append(kind)
    return tuple(chosen)


@lru_cache(1024)
def _kind_of(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _importance(item: MemoryItem, me: str) -> float:
    if item.kind == "note":
        return 1.0
    return 0.6 if me in item.to else 0.4 if item.author == me else 0.2


def _best(scores: Mapping[int, float]) -> list[tuple[int, float]]:
    """The highest scores with their positions. The newer of two equals wins."""
    best = heapq.nlargest(CANDIDATES, zip(scores.values(), scores, strict=True))
    return [(position, score) for score, position in best]


def _both_ends(items: Sequence[str], count: int) -> Sequence[str]:
    """The first and last items, since a long message tends to state its subject first and its question last."""
    return items if len(items) <= count else [*items[: count // 2], *items[-count // 2 :]]
