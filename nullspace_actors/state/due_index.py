"""Finds who in a crowd is due next, without visiting everyone."""

import heapq
from collections.abc import Iterable
from typing import Protocol

from nullspace_actors.clocks import END_OF_TIME

_MOST_ENTRIES_EACH = 4


class Scheduled(Protocol):
    name: str
    due_ms: int


class DueIndex:
    """A heap of due times. It must be told of each new one; an entry whose entity has moved on is passed over."""

    def __init__(self, entities: Iterable[Scheduled]) -> None:
        self._entities = list(entities)
        self._places = {entity.name: place for place, entity in enumerate(self._entities)}
        self._heap = self._current_entries()

    def note(self, entity: Scheduled) -> None:
        """Call it after the entity's `due_ms` has changed."""
        if len(self._heap) >= _MOST_ENTRIES_EACH * len(self._entities):
            self._heap = self._current_entries()
        elif entity.due_ms < END_OF_TIME:
            heapq.heappush(self._heap, (entity.due_ms, self._places[entity.name]))

    def soonest_ms(self) -> int:
        heap = self._heap
        while heap and not self._is_current(*heap[0]):
            heapq.heappop(heap)
        return heap[0][0] if heap else END_OF_TIME

    def due_at(self, now_ms: int) -> list[str]:
        """The names of those who are due by then, in listed order."""
        heap, found = self._heap, set()
        while heap and heap[0][0] <= now_ms:
            entry = heapq.heappop(heap)
            if self._is_current(*entry):
                found.add(entry)
        for entry in found:
            heapq.heappush(heap, entry)
        return [self._entities[place].name for place in sorted(place for _, place in found)]

    def _is_current(self, due_ms: int, place: int) -> bool:
        return self._entities[place].due_ms == due_ms

    def _current_entries(self) -> list[tuple[int, int]]:
        return sorted((each.due_ms, place) for place, each in enumerate(self._entities) if each.due_ms < END_OF_TIME)
