"""The large parts of a game, of which only the records that are used are copied and compared.

A record is stored at `records[name][bucket][key]`, as JSON text, which is quick to copy and to compare. The buckets
keep short each dictionary that a patch copies.
"""

from collections.abc import Iterator, MutableMapping
from functools import lru_cache
from typing import Any
from zlib import crc32

import orjson

from nullspace_actors.environments.json_data import as_text
from nullspace_actors.history.patches import Document, Patch

_BUCKETS = 256
_DELETED = object()
_EMPTY: Document = {}


class Records(MutableMapping[str, Any]):
    """JSON values by key, which may be changed in place. It iterates in the order of the keys."""

    __slots__ = ("_buckets", "_used")

    def __init__(self, buckets: Document) -> None:
        self._buckets = buckets
        self._used: Document = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._used:
            value = self._used[key] = orjson.loads(self._buckets.get(_bucket(key), _EMPTY)[key])
        elif (value := self._used[key]) is _DELETED:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: Any) -> None:
        _bucket(key)
        self._used[key] = value

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._used[key] = _DELETED

    def __contains__(self, key: Any) -> bool:
        return self._used[key] is not _DELETED if key in self._used else key in self._stored_beside(key)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(filter(self.__contains__, set(self._used).union(*self._buckets.values()))))

    def __len__(self) -> int:
        added = sum((value is not _DELETED) - (key in self._stored_beside(key)) for key, value in self._used.items())
        return sum(map(len, self._buckets.values())) + added

    def edits(self, name: str) -> Patch:
        """What has changed, for the collection of that name."""
        path, called = ["records", name], f"records({name!r})"
        patch: Patch = []
        new_buckets: Document = {}
        for written, value in self._used.items():
            key = str.__str__(written)  # a subclass, such as NumPy's, cannot be a key in JSON
            bucket = _bucket(key)
            stored = self._buckets.get(bucket, _EMPTY).get(key)
            text = None if value is _DELETED else as_text(value, (called, key))
            if text == stored:
                continue
            if text is None:
                patch.append([[*path, bucket, key]])
            elif bucket in self._buckets:
                patch.append([[*path, bucket, key], text])
            else:
                new_buckets.setdefault(bucket, {})[key] = text
        return patch + [[[*path, bucket], records] for bucket, records in new_buckets.items()]

    def _stored_beside(self, key: str) -> Document:
        bucket: Document = self._buckets.get(_bucket(key), _EMPTY)
        return bucket


def state_with_records(document: Document) -> Document:
    """A game's state as it is shown and exported, with each collection under its name."""
    shown = dict(document["state"])
    for name, buckets in document.get("records", {}).items():
        texts = sorted(pair for bucket in buckets.values() for pair in bucket.items())
        shown[name] = {key: orjson.loads(text) for key, text in texts}
    return shown


@lru_cache(2**17)
def _bucket(key: object) -> str:
    """Where a key is stored. Raises `TypeError` unless it is text."""
    if not isinstance(key, str):
        raise TypeError(f"the key of a record is text, not {key!r}")
    return str(crc32(key.encode()) % _BUCKETS)
