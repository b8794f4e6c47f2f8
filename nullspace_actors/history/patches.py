"""The difference between two JSON documents, small enough to record with every move.

A patch is a list of edits. `[path, value]` sets, or appends when the path ends just past a list; `[path]` deletes.
JSON Merge Patch would be the standard choice, but it can neither store a null nor append to a list.
The order of keys is a part of a document, so a key that has moved is deleted and set again.
"""

from collections.abc import Container
from itertools import takewhile
from operator import eq
from typing import Any

import orjson

Document = dict[str, Any]
Patch = list[list[Any]]


def difference(old: Document, new: Document) -> Patch:
    patch: Patch = []
    _add_dict_edits(patch, old, new, [])
    return patch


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


def _add_edits(patch: Patch, old: Any, new: Any, path: list[str | int]) -> None:
    """Adds the edits, if any, that turn one value at that path into the other."""
    kind = type(new)
    if old == new and type(old) is kind and (kind in (int, str) or orjson.dumps(old) == orjson.dumps(new)):
        return  # `==` alone does not see the order of keys, or tell 1 from 1.0 and true
    if kind is dict and type(old) is dict and not _all_replaced(old, new):
        _add_dict_edits(patch, old, new, path)
    elif kind is list and type(old) is list and _mostly_kept(old, new):
        for index, item in enumerate(new):
            if index >= len(old):
                patch.append([[*path, index], item])
            else:
                _add_edits(patch, old[index], item, [*path, index])
    else:
        patch.append([path, new])


def _add_dict_edits(patch: Patch, old: Document, new: Document, path: list[str | int]) -> None:
    kept: Container[str] = old
    if list(old) != list(new):
        kept = _keys_in_place(old, new)
        patch += ([[*path, key]] for key in old if key not in kept)
    for key, value in new.items():
        if key not in kept:
            patch.append([[*path, key], value])
        elif old[key] is not value:
            _add_edits(patch, old[key], value, [*path, key])


def _keys_in_place(old: Document, new: Document) -> set[str]:
    """The first keys of `new`, for as long as `old` has them in the same order."""
    remaining = iter(old)
    return set(takewhile(lambda key: key in remaining, new))  # each search goes on where the last one ended


def _all_replaced(old: Document, new: Document) -> bool:
    """Whether one edit is shorter than many. A nested container may hide a small change, so it counts as kept."""
    for key, value in new.items():
        if key in old and (old[key] == value or isinstance(value, (dict, list))):
            return False
    return True


def _mostly_kept(old: list[Any], new: list[Any]) -> bool:
    return len(old) <= len(new) < 2 * sum(map(eq, old, new))
