"""Short labels for names and values. Two things that differ never get the same label."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from nullspace.research.measures.contrasts import Contrast
from nullspace.research.study import Study

CELL_CHARS = 40


def show_parameter(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def clip(text: str, most_chars: int = CELL_CHARS) -> str:
    return text if len(text) <= most_chars else text[: most_chars - 1] + "…"


def clip_apart(texts: Iterable[str], most_chars: int = CELL_CHARS) -> dict[str, str]:
    """Each text's label. Those that start alike show where they part, and any that are still alike get a number."""
    alike: dict[str, list[str]] = {}
    labels = {text: clip(text, most_chars) for text in texts}
    for text, label in labels.items():
        alike.setdefault(label, []).append(text)
    for group in alike.values():
        if len(group) > 1:
            labels |= _from_where_they_part(group, most_chars)
    uses = Counter(labels.values())
    for number, (text, label) in enumerate(labels.items(), 1):
        if uses[label] > 1:
            mark = f" #{number}"
            labels[text] = clip(label, most_chars - len(mark)) + mark
    return labels


def _from_where_they_part(texts: Sequence[str], most_chars: int) -> dict[str, str]:
    head = most_chars // 3
    room = most_chars - head - 1
    shared = sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False)))
    start = min(shared - room // 4, max(map(len, texts)) - room)
    return {text: f"{text[:head]}…{clip(text[start:], room)}" for text in texts}


def shortest_endings(paths: Iterable[str], separator: str) -> dict[str, str]:
    """For each path, as few of its last parts as tell it from the others."""
    parts = {path: path.split(separator) for path in paths}
    endings = Counter(separator.join(each[at:]) for each in parts.values() for at in range(len(each)))
    shortest = {}
    for path, each in parts.items():
        candidates = (separator.join(each[at:]) for at in reversed(range(len(each))))
        shortest[path] = next((ending for ending in candidates if endings[ending] == 1), path)
    return shortest


class GridLabels:
    """Labels for the axes of a study, their values, its points and its contrasts."""

    def __init__(self, study: Study, most_chars: int = CELL_CHARS) -> None:
        self.varied = study.varied
        self._keys = shortest_endings(self.varied, ".")
        points = {cell.point: cell.parameters for cell in study.cells}.values()
        self._values = {
            key: clip_apart((show_parameter(point.get(key)) for point in points), most_chars) for key in self.varied
        }

    def value(self, key: str, value: Any) -> str:
        text = show_parameter(value)
        return self._values.get(key, {}).get(text, text)

    def point(self, parameters: Mapping[str, Any], keys: Iterable[str]) -> str:
        """As in "size=8, rounds=3"."""
        return ", ".join(f"{self._keys[key]}={self.value(key, parameters.get(key))}" for key in keys)

    def contrast(self, contrast: Contrast) -> str:
        """As in "size: 8 vs 2, at rounds=3"."""
        value, baseline = (self.value(contrast.axis, each) for each in (contrast.value, contrast.baseline))
        others = self.point(contrast.parameters, [key for key in self.varied if key != contrast.axis])
        return f"{self._keys[contrast.axis]}: {value} vs {baseline}" + (f", at {others}" if others else "")
