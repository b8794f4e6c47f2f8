"""The large parts of a game, of which only the records that are used are copied and compared.

A collection is stored as `records[name][bucket][key]`. The buckets keep short each dictionary that a patch copies.
"""

from collections.abc import Iterator, MutableMapping
from typing import Any
from zlib import crc32

from nullspace_actors.environments.json_data import copied, is_stored_as
from nullspace_actors.history.patches import Document, Patch, difference

_BUCKETS = 256
_DELETED = object()


class Records(MutableMapping[str, Any]):
    """JSON values by key, which may be changed in place. It iterates in the order of the keys."""

    def __init__(self, buckets: Document) -> None:
        self._buckets = buckets
        self._used: Document = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._used:
            self._used[key] = copied(self._stored_beside(key)[key])
        if (value := self._used[key]) is _DELETED:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: Any) -> None:
        _require_text(key)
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

    def edits(self, path: list[str]) -> Patch:
        """What has changed, for a collection that is stored at that path."""
        patch: Patch = []
        new_buckets: Document = {}
        for key, value in self._used.items():
            bucket, stored = _bucket(key), self._stored_beside(key)
            if key in stored and value is not _DELETED and is_stored_as(value, stored[key]):
                continue  # it was only read
            before = {key: stored[key]} if key in stored else {}
            after = {} if value is _DELETED else {key: copied(value)}
            if bucket in self._buckets:
                patch += difference(before, after, [*path, bucket])
            elif after:
                new_buckets.setdefault(bucket, {}).update(after)
        return patch + [[[*path, bucket], records] for bucket, records in new_buckets.items()]

    def _stored_beside(self, key: str) -> Document:
        _require_text(key)
        bucket: Document = self._buckets.get(_bucket(key), {})
        return bucket


def state_with_records(document: Document) -> Document:
    """A game's state as it is shown and exported, with each collection under its name."""
    shown = dict(document["state"])
    for name, buckets in document.get("records", {}).items():
        shown[name] = dict(sorted(pair for bucket in buckets.values() for pair in bucket.items()))
    return shown


def _bucket(key: str) -> str:
    return str(crc32(key.encode()) % _BUCKETS)


def _require_text(key: object) -> None:
    if not isinstance(key, str):
        raise TypeError(f"the key of a record is text, not {key!r}")
