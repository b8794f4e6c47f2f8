"""The difference between two JSON documents, small enough to record with every move.

A patch is a list of edits. `[path, value]` sets, or appends when the path ends just past a list; `[path]` deletes.
JSON Merge Patch would be the standard choice, but it can neither store a null nor append to a list.
The order of keys is a part of a document, so a key that has moved is deleted and set again.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import orjson

Document = dict[str, Any]
Patch = list[list[Any]]


def difference(old: Document, new: Document, path: Sequence[str] = ()) -> Patch:
    """`path` leads to where the two stand in a larger document."""
    return list(_dict_edits(old, new, list(path)))


def patched(document: Document, patch: Patch) -> Document:
    """A new document. It shares what did not change with the old one, and neither argument is touched."""
    root = dict(document)
    copies = {id(root): root}
    for path, *value in patch:
        parent: Any = root
        for key in path[:-1]:
            if id(parent[key]) not in copies:
                parent[key] = parent[key].copy()
                copies[id(parent[key])] = parent[key]
            parent = parent[key]
        if not value:
            del parent[path[-1]]
        elif isinstance(parent, list) and path[-1] == len(parent):
            parent.append(value[0])
        else:
            parent[path[-1]] = value[0]
    return root


def _edits(old: Any, new: Any, path: list[str | int]) -> Iterator[list[Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and not _all_replaced(old, new):
        yield from _dict_edits(old, new, path)
    elif isinstance(old, list) and isinstance(new, list) and _mostly_kept(old, new):
        for index, item in enumerate(new):
            if index >= len(old):
                yield [[*path, index], item]
            elif _differ(old[index], item):
                yield from _edits(old[index], item, [*path, index])
    else:
        yield [path, new]


def _dict_edits(old: Document, new: Document, path: list[str | int]) -> Iterator[list[Any]]:
    kept = _keys_in_place(old, new)
    for key in old:
        if key not in kept:
            yield [[*path, key]]
    for key, value in new.items():
        if key not in kept:
            yield [[*path, key], value]
        elif _differ(old[key], value):
            yield from _edits(old[key], value, [*path, key])


def _keys_in_place(old: Document, new: Document) -> set[str]:
    """The first keys of `new`, for as long as `old` has them in the same order."""
    remaining = iter(old)
    return set(takewhile(lambda key: key in remaining, new))  # each search goes on where the last one ended


def _differ(old: Any, new: Any) -> bool:
    """Unlike `!=`, it sees the order of keys, and tells 1 from 1.0 and true."""
    return old is not new and (bool(old != new) or orjson.dumps(old) != orjson.dumps(new))


def _all_replaced(old: Document, new: Document) -> bool:
    """Whether one edit is shorter than many. A nested container may hide a small change, so it counts as kept."""
    return not any(key in old and (isinstance(value, dict | list) or old[key] == value) for key, value in new.items())


def _mostly_kept(old: list[Any], new: list[Any]) -> bool:
    return len(old) <= len(new) < 2 * sum(before == after for before, after in zip(old, new, strict=False))
