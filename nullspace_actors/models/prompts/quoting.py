"""Keeps other people's text from passing as the platform's, or as each other's.

Whatever the platform did not write goes into a prompt as JSON on one line. It cannot start a line or leave its
quotes, so it cannot forge a heading or a message.
"""

import re

import orjson

from nullspace_actors.models.prices import most_tokens

# JSON lets these through: other line breaks, invisible marks, and the chat-template tokens (<|im_end|>, </s>,
# [INST]) that local servers honour even inside a message.
_DANGEROUS = re.compile(
    "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]|<(?=[|\uff5c/A-Za-z])|\\[(?=/?[A-Z_]{4,}\\])"
)


def as_json(value: object) -> str:
    text = orjson.dumps(value).decode()
    if text.isascii() and "<" not in text and "\x7f" not in text and text.find("[", 1) < 0:
        return text  # the usual case, which the pattern takes ten times as long to find out
    return _DANGEROUS.sub(_escape, text)


def quoted(text: str, most_bytes: int) -> str:
    """The text in quotes, or as much of its start as fits, followed by a count of what is missing."""
    kept = min(len(text), most_bytes)
    while True:
        shown = as_json(text[:kept])
        if kept < len(text):
            shown += f" (cut: {len(text) - kept} more characters)"
        size = most_tokens(shown)
        if size <= most_bytes or kept == 0:
            return shown
        kept = min(kept - 1, kept * most_bytes // size * 49 // 50)


def data(value: object, most_bytes: int) -> str:
    """A JSON value as it is or, if it is too large, the start of its text."""
    if isinstance(value, str):
        return quoted(value, most_bytes)
    whole = as_json(value)
    return whole if most_tokens(whole) <= most_bytes else quoted(orjson.dumps(value).decode(), most_bytes)


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)
