"""A scenario's `environment`."""

from functools import cached_property
from typing import ClassVar

import attrs

from nullspace_actors.environments.in_session import SessionEnvironment
from nullspace_actors.environments.moves import TypedMove
from nullspace_actors.environments.protocol import ENVIRONMENTS, Environment
from nullspace_actors.environments.referee import Referee
from nullspace_actors.errors import BadInput
from nullspace_actors.validation import Raw, inside, read_written, setting


@attrs.frozen(kw_only=True)
class EnvironmentSpec:
    shorthand: ClassVar[str] = "name"
    name: str = setting("A shipped environment, or one that a plug-in registers.")
    options: dict[str, Raw] = setting("The environment's own settings.", factory=dict)

    @cached_property
    def in_session(self) -> SessionEnvironment:
        """Made on first use, so that a stored run can be read without its plug-in. Raises `BadInput`."""
        kind = ENVIRONMENTS.get(self.name)
        move_types = getattr(kind, "move_types", ())
        if not (isinstance(kind, type) and issubclass(kind, Environment) and attrs.has(kind)):
            raise BadInput(f"the environment {self.name!r} must be an attrs class that subclasses Environment")
        if kind.__abstractmethods__:
            raise BadInput(f"the environment {self.name!r} lacks {', '.join(sorted(kind.__abstractmethods__))}")
        kinds = {getattr(each, "kind", None) for each in move_types if issubclass(each, TypedMove)}
        if len(kinds - {None}) < len(move_types):
            raise BadInput(f"each of the `move_types` of {self.name!r} must be a TypedMove with a `kind` of its own")
        with inside("options"):
            return SessionEnvironment(Referee(self.name, read_written(kind, self.options)))
