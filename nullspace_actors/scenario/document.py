"""YAML 1.2 or JSON text as plain data that remembers its lines.

Only libyaml's event parser is used. No tag can make an object, the limits apply while reading, and a bare word
that might be a number or a truth value stays `Unquoted` until its field says which it is.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from attrs import define

from nullspace_actors import limits
from nullspace_actors.errors import BadInput
from nullspace_actors.units import quote
from nullspace_actors.validation import InvalidValue, Unquoted

_WORDS: dict[str, Any] = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}|0o[0-7]{1,30}|0x[0-9a-fA-F]{1,30}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
# What JSON allows in a string and libyaml does not: escaped surrogate pairs, and a few bare characters.
_JSON_ONLY = re.compile(
    r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[\x7f-\x9f\u2028\u2029\ufffe\uffff])", re.IGNORECASE
)
_COMMON_MISTAKES = {
    r"^\s*```": "delete the ``` lines around the scenario",
    r"^\s*(//|/\*)": "a comment starts with #",
    r"^ *\xa0|:\xa0": "this line or the one before has a no-break space, as copied from a web page; type a space",
}
_NO_KEY = object()


@define
class _Node:
    """A list or mapping that is still being read. Its sizes count aliases as if they were written out."""

    value: Any
    anchor: str | None
    line: int
    values: int = 1
    chars: int = 0
    depth: int = 0
    key: Any = _NO_KEY


class Document:
    def __init__(self, source: str, raw: bytes) -> None:
        self.source = source
        self._lines: dict[tuple[int, object], int] = {}
        self._anchors: dict[str, _Node] = {}
        self._stack = [_Node([], None, 1)]
        self._read(self._decode(raw))
        if not self._stack[0].value:
            raise self._error(1, "the file is empty")
        self.data = self._stack[0].value[0]

    def line_of(self, path: Sequence[object]) -> int:
        """The line of the deepest part of the path that the file has."""
        line, data = 1, self.data
        for step in path:
            if (id(data), step) not in self._lines:
                break
            line, data = self._lines[id(data), step], data[step]
        return line

    def locate(self, error: InvalidValue) -> str:
        return f"{self.source}:{self.line_of(error.path)}: {error}"

    def _error(self, line: int, cause: str) -> BadInput:
        return BadInput(f"{self.source}:{line}: {cause}")

    def _decode(self, raw: bytes) -> str:
        self.text = text = decode_text(self.source, raw)
        return _JSON_ONLY.sub(_as_yaml_escape, text).strip(" \t") if text.lstrip().startswith("{") else text

    def _read(self, text: str) -> None:
        try:
            for event in yaml.parse(text, Loader=yaml.CBaseLoader):
                self._take(event)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise self._error(line, f"{error.reason}; write it as an escape inside double quotes") from None

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> BadInput:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in f"{error.problem}":  # libyaml reads ahead, and can meet its own limit first
            return self._error(line, f"nested more than {limits.NESTING} deep")
        cause = f"not valid YAML or JSON: {error.problem}"
        if error.context_mark and error.context_mark.line + 1 != line:
            cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        near = text.splitlines()[max(line - 2, 0) : line]
        if re.match(r" *\t", "".join(near[-1:])):
            cause += "; indent with spaces, not tabs"
        elif hints := [hint for sign, hint in _COMMON_MISTAKES.items() if any(re.search(sign, each) for each in near)]:
            cause += f"; {hints[0]}"
        elif "mapping values" in cause:
            cause += "; text that holds ': ' needs quotes"
        elif "cannot start any token" in cause:
            cause += "; text that starts with @, ` or % needs quotes"
        return self._error(line, cause)

    def _take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise self._error(
                line, f"the tag {quote(event.tag)} is not supported; text that starts with ! needs quotes"
            )
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = bare_word(event.value) if not event.style and event.tag is None else event.value
            self._add(_Node(value, event.anchor, line, chars=len(event.value)), line)
        elif kind in (yaml.MappingStartEvent, yaml.SequenceStartEvent):
            if len(self._stack) > limits.NESTING:
                raise self._error(line, f"nested more than {limits.NESTING} deep")
            self._stack.append(_Node({} if kind is yaml.MappingStartEvent else [], event.anchor, line, depth=1))
        elif kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            done = self._stack.pop()
            if isinstance(done.value, dict) and "<<" in done.value:
                self._merge(done.value, line)
            self._add(done, done.line)
        elif kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise self._error(line, f"the alias *{event.anchor} has no finished anchor before it")
            self._add(self._anchors[event.anchor], line)

    def _add(self, item: _Node, line: int) -> None:
        parent = self._stack[-1]
        if item.anchor:
            self._anchors[item.anchor] = item
        parent.values += item.values
        parent.chars += item.chars
        parent.depth = max(parent.depth, item.depth + 1)
        if parent.values > limits.VALUES or parent.chars > limits.EXPANDED_CHARS:
            most = f"{limits.VALUES:,} values and {limits.EXPANDED_CHARS:,} characters"
            raise self._error(line, f"too large once its aliases are expanded; the limit is {most}")
        if item.depth + len(self._stack) > limits.NESTING + 1:
            raise self._error(line, f"nested more than {limits.NESTING} deep")
        if isinstance(parent.value, dict):
            self._add_to_mapping(parent, item.value, line)
        elif len(self._stack) > 1 or not parent.value:
            self._lines[id(parent.value), len(parent.value)] = line
            parent.value.append(item.value)
        elif item.chars:
            raise self._error(line, "a second document starts here; a file holds one")

    def _add_to_mapping(self, parent: _Node, value: object, line: int) -> None:
        if parent.key is not _NO_KEY:
            parent.value[parent.key], parent.key = value, _NO_KEY
            return
        parent.key = value.text if isinstance(value, Unquoted) else value
        if not isinstance(parent.key, str):
            raise self._error(line, "a key must be plain text")
        if parent.key in parent.value:
            first = self._lines[id(parent.value), parent.key]
            raise self._error(line, f"duplicate key {quote(parent.key)}; it is also on line {first}")
        self._lines[id(parent.value), parent.key] = line

    def _merge(self, mapping: dict[str, Any], line: int) -> None:
        merged = mapping.pop("<<")
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._error(line, "<< takes a mapping, or a list of them")
            for key in [key for key in other if key not in mapping]:
                mapping[key] = other[key]
                self._lines[id(mapping), key] = self._lines[id(other), key]


def read_limited(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > limits.FILE_BYTES:
        raise BadInput(f"{path} is too large; the limit is {limits.FILE_BYTES >> 20} MiB")
    return raw


def decode_text(source: str, raw: bytes) -> str:
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: this is not UTF-8; save the file as UTF-8") from None


def bare_word(text: str) -> str | Unquoted:
    if text in _WORDS:
        return Unquoted(text, _WORDS[text])
    if _INTEGER.fullmatch(text):
        return Unquoted(text, int(text, 0 if text[:2] in ("0o", "0x") else 10))
    return Unquoted(text, float(text)) if _FLOAT.fullmatch(text) else text


def _as_yaml_escape(match: re.Match[str]) -> str:
    return f"\\U{ord(json.loads(chr(34) + match[1] + chr(34))):08x}" if match[1] else match[0]
