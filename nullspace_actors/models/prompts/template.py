"""Prompt templates: text with {{slots}}. They hold no logic, so a stranger's template is safe to fill."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from attrs import frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote

_SLOT = re.compile(r"\{\{ ?(\w{1,40}) ?\}\}")
_GAP = re.compile(r"\n{3,}")
_MOST_NAMES = 20


@frozen
class Prompt:
    system: str
    user: str
    schema_json: str
    numbers: MessageNumbers | None = None
    asks_reasoning: bool = False


@frozen
class PromptTemplate:
    system: str
    user: str

    def fill(self, slots: Mapping[str, str]) -> tuple[str, str]:
        """Both parts, with the gaps of empty slots closed. A slot's name inside a slot's text stays text."""
        empty = tuple(name for name, text in slots.items() if not text)

        def filled(part: str) -> str:
            pieces = list(_pieces(part, empty))
            pieces[1::2] = [slots.get(name, f"{{{{{name}}}}}") for name in pieces[1::2]]
            return "".join(pieces).strip() or "(nothing)"

        return filled(self.system), filled(self.user)

    def override(self, system: str | None, user: str | None) -> "PromptTemplate":
        """This template with the given parts replaced. They may use only the slots that it uses."""
        known, changed = self.slots(), PromptTemplate(system or self.system, user or self.user)
        for slot, count in changed.slots().items():
            if slot not in known:
                raise BadInput(f"the prompt has no slot {quote(slot)}; {suggest(slot, known)}")
            if count > (_MOST_NAMES if slot == "name" else 1):
                raise BadInput(f"the system prompt and the prompt together use the slot {quote(slot)} {count} times")
        return changed

    def slots(self) -> Counter[str]:
        return Counter(_SLOT.findall(self.system) + _SLOT.findall(self.user))


@lru_cache(256)
def _pieces(part: str, empty: tuple[str, ...]) -> list[str]:
    """Its texts, with the names of the slots that are not empty between them."""
    used = _SLOT.sub(lambda match: "" if match[1] in empty else match[0], part)
    return _SLOT.split(_GAP.sub("\n\n", used))
