"""A prompt is stored as its difference from the caller's last one, since most of its lines are the same."""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from operator import eq

import orjson

_UNCHANGED = zlib.compress(b"[[0,null]]", wbits=-15)  # one run, from the first line to the end of any base


def difference(text: str, base: str) -> bytes:
    """Compressed JSON: a string is a new line, and a pair is a run of the base's lines, as start and end."""
    if text == base:
        return _UNCHANGED
    old, new = base.split("\n"), text.split("\n")
    places = dict(zip(old, range(len(old)), strict=True))
    steps: list[str | tuple[int, int]] = []
    at = 0
    while at < len(new):
        if new[at] and (start := places.get(new[at])) is not None:
            length = sum(takewhile(bool, map(eq, _lines_from(old, start), _lines_from(new, at))))
            steps.append((start, start + length))
            at += length
        else:
            steps.append(new[at])
            at += 1
    packer = zlib.compressobj(wbits=-15, memLevel=5, zdict=_dictionary(base))  # the usual 8 takes longer to set up
    return packer.compress(orjson.dumps(steps)) + packer.flush()


@lru_cache(maxsize=1)  # the calls of users' own minds all have the same request
def whole(text: str) -> bytes:
    """The difference from nothing."""
    return difference(text, "")


def _lines_from(lines: list[str], start: int) -> Iterator[str]:
    return map(lines.__getitem__, range(start, len(lines)))  # a slice would copy them all, for each run


def rebuild(delta: bytes, base: str) -> str:
    old = base.split("\n")
    steps = orjson.loads(zlib.decompressobj(wbits=-15, zdict=_dictionary(base)).decompress(delta))
    return "\n".join(step if isinstance(step, str) else "\n".join(old[step[0] : step[1]]) for step in steps)


def _dictionary(base: str) -> bytes:
    """New lines resemble those at the end of a prompt. Replay reads this, so it must not vary with a library."""
    return base[-2000:].replace('"', '\\"').encode()
