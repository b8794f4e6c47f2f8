"""Lets a study's cells share what they have in common, since it keeps them all."""

from functools import lru_cache

from nullspace.research.measures.built_in import Values
from nullspace.research.measures.quality import Quality

_SHARED_SIZES = range(11, 30)  # a smaller dictionary gains nothing, and CPython shares no more keys


def with_shared_names(values: Values) -> Values:
    """An equal dictionary that holds little but its numbers."""
    return _blank(tuple(values)) | values if len(values) in _SHARED_SIZES else dict(values.items())


@lru_cache(64)
def _blank(names: tuple[str, ...]) -> Values:
    """CPython keeps one table of keys for an instance's attributes and for all copies of them."""
    blank: Values = vars(type("Measures", (), {})())
    blank.update((name, None) for name in names)
    return blank


@lru_cache(1_024)
def shared_quality(quality: Quality) -> Quality:
    """An equal one that another cell has, or else this one."""
    return quality
