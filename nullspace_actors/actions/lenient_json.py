"""Finds the one JSON object in a sloppy reply. What is cut off, or could be read in two ways, is never completed.

No library does this: those that repair JSON guess, and a history must not change with a library's version.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import attrs

from nullspace_actors.actions.parsing import decode_json
from nullspace_actors.actions.thinking import THINKING_END, THINKING_MARK

_OBJECT_STARTS = r"""\{\s*(?:["'\u201c]|\w+\s*:|/[/*]|$)"""
_LANDMARK = re.compile(rf"{THINKING_MARK.pattern}|{_OBJECT_STARTS}", re.IGNORECASE)
_TOKEN = re.compile(
    r"""(?P<space>\s+)|(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<mark>[][{}:,])|(?P<word>[\w.+-]+)"""
    r"""|(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\u201c[^\u201c\u201d"\\]*+\u201d)""",
    re.DOTALL,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_PIECE_OF_JSON = re.compile(r"""["']\w+["']\s*:|["']\s*\}|^\s*,\s*["'{]|^\s*,\s*$""")
_BARE_FRAME = re.compile(r"\s*(```[\w-]*)?\s*")


@attrs.frozen
class FoundObject:
    data: dict[str, Any]
    tidied: tuple[str, ...]
    thought: str = ""


def find_object(text: str) -> FoundObject | None:
    """The object, if there is just one and nothing around it casts doubt on it."""
    objects: list[FoundObject] = []
    prose: list[str] = []
    thought, at = None, 0
    while landmark := _LANDMARK.search(text, at):
        prose.append(text[at : landmark.start()])
        if landmark.lastgroup is None and (read := _read_object(text, landmark.start())):
            objects.append(read[0])
            at = read[1]
            continue
        # Thinking, or a broken object, which is harmless only inside thinking whose opening tag is missing.
        if (end := THINKING_END.search(text, landmark.start())) is None:
            return None
        if landmark.lastgroup == "starts":
            thought = text[landmark.end() : end.start()]
        else:
            thought, objects, prose = text[: end.start()], [], []
        at = end.end()
    prose.append(text[at:])
    if thought is not None and not objects and not "".join(prose).strip():
        return _whole_thought(thought)
    return _only_object(objects, prose, thought)


def _only_object(objects: list[FoundObject], prose: list[str], thought: str | None) -> FoundObject | None:
    around = " ".join(prose)
    if any(map(_PIECE_OF_JSON.search, prose)) or around.count("[") > around.count("]"):
        return None
    if not objects or any(_spelling(other) != _spelling(objects[0]) for other in objects):
        return None
    tidied: tuple[str, ...] = () if thought is None else ("thinking",)
    if not all(map(_BARE_FRAME.fullmatch, prose)):
        tidied += ("text around the object",)
    if len(objects) > 1:
        tidied += ("repeated object",)
    return FoundObject(objects[0].data, tidied + objects[0].tidied or ("code fence",), thought or "")


def _whole_thought(thought: str) -> FoundObject | None:
    """Some servers take a whole answer for thinking. An object among other words was only considered."""
    start = thought.find("{")
    read = _read_object(thought, start) if start >= 0 and _BARE_FRAME.fullmatch(thought, 0, start) else None
    if read is None or not _BARE_FRAME.fullmatch(thought, read[1]):
        return None
    return FoundObject(read[0].data, ("answer in the reasoning", *read[0].tidied))


def _spelling(found: FoundObject) -> str:
    return json.dumps(found.data, sort_keys=True)


def _read_object(text: str, start: int) -> tuple[FoundObject, int] | None:
    """Rewrites an object as strict JSON, and decodes that. Also gives its end."""
    pieces: list[str] = []
    tidied: list[str] = []
    depth = 0
    for token in _tokens(text, start):
        piece = token[0]
        if token.lastgroup == "comment":
            tidied.append("comment")
            continue
        if token.lastgroup == "text":
            piece = _as_json_text(piece, tidied)
        elif piece in _PYTHON_WORDS:
            tidied.append("Python's words")
            piece = _PYTHON_WORDS[piece]
        elif piece == ":" and pieces[-1].isidentifier():
            tidied.append("unquoted key")
            pieces[-1] = f'"{pieces[-1]}"'
        elif piece in ("}", "]") and pieces[-1] == "," and pieces[-2] not in ("{", "[", ","):
            tidied.append("trailing comma")
            pieces.pop()
        pieces.append(piece)
        depth += (piece in ("{", "[")) - (piece in ("}", "]"))
        if depth == 0:
            try:
                return FoundObject(decode_json(" ".join(pieces)), tuple(dict.fromkeys(tidied))), token.end()
            except (ValueError, RecursionError):
                return None
    return None


def _tokens(text: str, at: int) -> Iterator[re.Match[str]]:
    while token := _TOKEN.match(text, at):
        at = token.end()
        if token.lastgroup != "space":
            yield token


def _as_json_text(quoted: str, tidied: list[str]) -> str:
    if quoted[0] != '"':
        tidied.append("other quotes")

    def escape(match: re.Match[str]) -> str:
        if match[0] == "\\'":
            tidied.append("other quotes")
            return "'"
        if match[0] < " ":
            tidied.append("line break in a text")
        return match[0] if match[0][0] == "\\" else json.dumps(match[0])[1:-1]

    inner = re.sub(r'\\.|["\n\r\t]', escape, quoted[1:-1], flags=re.DOTALL)
    return f'"{inner}"'
