"""When two names are the same, and when a text mentions one."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from itertools import filterfalse

from nullspace_actors import limits
from nullspace_actors.units import quote

# Scripts that put no space between words, or that join particles to a name: Thai, Lao, Tibetan, Myanmar,
# Khmer, Hangul, kana and Han.
_UNSPACED = re.compile(
    "[\u0e00-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u31ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af]"
    "(?<![\u10a0-\u10ff])"
)

ENVIRONMENT = "(environment)"
"""The sender of what an environment tells players. Nobody can have this name."""


def fold(text: str) -> str:
    """The form in which names are compared: without case, and in one Unicode form."""
    if text.isascii():
        return text.lower()
    caseless = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return unicodedata.normalize("NFKC", caseless)


def why_invalid(name: str) -> str | None:
    """Why this cannot be a name, if it cannot."""
    if not name.strip():
        return "a name cannot be blank"
    if len(name) > limits.NAME_CHARS:
        return f"a name has at most {limits.NAME_CHARS} characters"
    if name != name.strip():
        return f"the name {quote(name)} begins or ends with a space"
    if not name.isprintable() and any(unicodedata.category(char) in ("Cc", "Zl", "Zp") for char in name):
        return f"the name {quote(name)} holds a line break or a control character"
    if fold(name) == ENVIRONMENT:
        return f"the name {quote(name)} is kept for what an environment tells players"
    return None


def mentioned(text: str, folded_names: Iterable[str]) -> list[str]:
    """Those of the folded names that stand in the text as whole words."""
    text = fold(text)
    return [name for name in folded_names if name in text and _stands_alone(name, text)]


def replacer(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """What replaces each of these names wherever it stands in a text as a whole word, in any case.

    Its time does not grow with the number of names.
    """
    if not replacements:
        return lambda text: text
    by_caseless = {_caseless(name): replacement for name, replacement in reversed(list(replacements.items()))}
    longest_first = sorted({len(name) for name in replacements}, reverse=True)
    initials = re.compile(f"[{re.escape(''.join({name[0] for name in replacements}))}]", re.IGNORECASE)

    def replace(text: str) -> str:
        pieces, done = [], 0
        for initial in initials.finditer(text):
            if (start := initial.start()) < done or (start and _joined(text[start - 1], text[start])):
                continue
            for length in longest_first:
                end = min(start + length, len(text))
                replacement = by_caseless.get(_caseless(text[start:end]))
                if replacement is not None and _is_whole_word(text, start, end):
                    pieces += [text[done:start], replacement]
                    done = end
                    break
        return "".join([*pieces, text[done:]])

    return replace


def _caseless(text: str) -> str:
    """Turkish has a dotted capital I and a dotless small one, which `casefold` keeps apart from i."""
    return text.replace("\u0130", "i").replace("\u0131", "i").casefold()


class Directory:
    """A session's names. It finds those that a text mentions, in a time that does not grow with their number."""

    __slots__ = ("_by_folded", "_lengths", "_places", "_without", "names")

    def __init__(self, by_folded: Mapping[str, str]) -> None:
        self._by_folded = dict(by_folded)
        self._lengths = {len(folded) for folded in by_folded}
        self.names = tuple(by_folded.values())
        self._places: dict[str, int] = {}
        self._without: tuple[frozenset[str], tuple[str, ...]] | None = None

    def names_without(self, hidden: frozenset[str]) -> tuple[str, ...]:
        """The names less those. The last answer is kept, since most of a crowd are strangers to the same people."""
        if not hidden:
            return self.names
        if self._without is None or self._without[0] != hidden:
            self._without = hidden, tuple(filterfalse(hidden.__contains__, self.names))
        return self._without[1]

    def place(self, name: str) -> int:
        """Where the name stands among the others. A stranger's comes first."""
        self._places = self._places or {each: place for place, each in enumerate(self.names)}
        return self._places.get(name, -1)

    def mentioned_in(self, text: str) -> list[str]:
        text, by_folded = fold(text), self._by_folded
        candidates: Iterable[str] = by_folded
        if len(by_folded) > 4 * len(text) * len(self._lengths):  # cutting a piece costs about four searches
            pieces = {text[start : start + length] for length in self._lengths for start in range(len(text))}
            candidates = sorted(piece for piece in pieces if piece in by_folded)
        return [by_folded[name] for name in candidates if name in text and _stands_alone(name, text)]


def _stands_alone(name: str, text: str) -> bool:
    start = text.find(name)
    while start >= 0:
        if _is_whole_word(text, start, start + len(name)):
            return True
        start = text.find(name, start + 1)
    return False


def _is_whole_word(text: str, start: int, end: int) -> bool:
    return not _joined(text[max(start - 1, 0) : start], text[start]) and not _joined(text[end : end + 1], text[end - 1])


def _joined(neighbour: str, edge: str) -> bool:
    return bool(neighbour) and _in_word(neighbour) and not _UNSPACED.match(edge) and not _UNSPACED.match(neighbour)


def _in_word(char: str) -> bool:
    return char.isalnum() or char == "_" or unicodedata.category(char) in ("Mn", "Mc")
