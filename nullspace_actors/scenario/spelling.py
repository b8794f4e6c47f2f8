"""Scenario data as text that reads back the same."""

import json
import re
from typing import Any

import yaml

from nullspace_actors.scenario.document import bare_word
from nullspace_actors.validation import Unquoted

_BARE = re.compile(r"[\w$/+][\w$/+.-]*")
_TEXT = "tag:yaml.org,2002:str"


def spell_value(value: Any) -> str:
    """As `--set` and `--grid` take it."""
    if isinstance(value, Unquoted):
        return value.text or "null"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell_value(key)}: {spell_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell_value, value))}]"
    is_bare = isinstance(value, str) and _BARE.fullmatch(value) and bare_word(value) == value
    return value if is_bare else json.dumps(value, ensure_ascii=False)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def word(self, word: Unquoted) -> yaml.Node:
        text = word.text or "null"
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), text)

    def text(self, text: str) -> yaml.Node:
        return self.represent_scalar(_TEXT, text, style=None if bare_word(text) == text else '"')


_Dumper.add_representer(Unquoted, _Dumper.word)
_Dumper.add_representer(str, _Dumper.text)


def spell_scenario(written: dict[str, Any]) -> str:
    """A file for a scenario that has been filled in, so it has no parameters left."""
    return spell_data({key: value for key, value in written.items() if key not in ("parameters", "grid")})


def spell_data(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
