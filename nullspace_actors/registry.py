"""Things that a scenario may name. A scenario only ever names them; the operator decides what is registered."""

import difflib
import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote

Entry = TypeVar("Entry")
Registered = TypeVar("Registered")


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known word, or else the first few of them."""
    by_case = {each.lower(): each for each in known}
    if nearest := difflib.get_close_matches(word[:100].lower(), by_case, n=1, cutoff=0.5):
        return f"did you mean {quote(by_case[nearest[0]])}?"
    words = list(by_case.values())
    return "known: " + (", ".join(words[:20]) or "none") + (", ..." if len(words) > 20 else "")


class Registry(Generic[Entry]):
    """Entries by name: those that were registered, then those of the shipped modules, then an entry-point group's.

    The last two are imported only when a name is missing, which keeps start-up short.
    """

    def __init__(self, noun: str, *, modules: Sequence[str] = (), group: str | None = None) -> None:
        self._noun = noun
        self._modules = modules
        self._group = group
        self.entries: dict[str, Entry] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        """A decorator. A later entry replaces an earlier one, as when a notebook cell is run again."""
        if not isinstance(name, str):
            raise TypeError(f'give the {self._noun} a name, as in @{self._noun}("name")')

        def add(entry: Registered) -> Registered:
            self.entries[name] = entry  # type: ignore[assignment]
            return entry

        return add

    def get(self, name: str) -> Entry:
        if name not in self.entries and name not in (known := self.names(load=name)):
            advice = f" (your own {self._noun} needs --plugin FILE)" if self._group else ""
            raise BadInput(f"unknown {self._noun} {quote(name)}; {suggest(name, known)}{advice}")
        return self.entries[name]

    def names(self, load: str | None = None) -> list[str]:
        own = dict(self.entries)
        for module in self._modules:
            importlib.import_module(module)
        self.entries.update(own)
        if self._group is None or load in self.entries:
            return list(self.entries)
        from importlib.metadata import entry_points  # heavy, and needed only for a name that is missing

        points = entry_points(group=self._group)
        for point in points.select(name=load or ""):
            self.entries[point.name] = point.load()
        return sorted({*self.entries, *points.names})


def is_shipped(code: object) -> bool:
    """Whether a function or class is the package's own, which is known not to hang or to call a model."""
    return str(getattr(code, "__module__", "")).startswith("nullspace_actors.")
