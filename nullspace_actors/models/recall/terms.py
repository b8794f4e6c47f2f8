"""From text to the terms under which it is filed. The index stems them."""

import re
import unicodedata

MAX_TERM_CHARS = 40
FILED_CHARS = 16_000
"""A longer text is found only by its start."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # the scripts of India write vowels as marks, which \w leaves out
_RUN = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+)")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_EMPTY_WORDS = """
    a about all am an and any are as at be been but by can could d did do does for from had has have he her him his
    how i if in is it its just ll m me my no not of on or our re s said she so t than that the their them then there
    these they this to us ve was we were what when where which who why will with would you your
"""
_TOO_COMMON = frozenset(_EMPTY_WORDS.split())


def terms(text: str) -> list[str]:
    """Each once, in order, without case or accents. Scripts that use no spaces give overlapping pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found: dict[str, None] = {}
    for unspaced, word in _RUN.findall(text.casefold()):
        if unspaced:
            found.update((unspaced[start : start + 2], None) for start in range(max(1, len(unspaced) - 1)))
        elif word not in _TOO_COMMON:
            found[word[:MAX_TERM_CHARS]] = None
    return list(found)


def excerpt(text: str, query: str, chars: int) -> str:
    """The stretch of a long text that shares most terms with the query."""
    wanted = set(terms(query))
    start = max(range(0, len(text), chars // 2), key=lambda at: len(wanted.intersection(terms(text[at : at + chars]))))
    return f"{'...' if start else ''}{text[start : start + chars]}{'...' if start + chars < len(text) else ''}"
