"""What a scenario says about a mind that is written in Python."""

from typing import ClassVar

from attrs import frozen

from nullspace_actors.validation import Raw, setting


@frozen(kw_only=True)
class MindSpec:
    shorthand: ClassVar[str] = "name"
    name: str = setting("A shipped mind, or one that a plug-in registers.")
    options: dict[str, Raw] = setting("Keyword arguments for the mind.", factory=dict)
