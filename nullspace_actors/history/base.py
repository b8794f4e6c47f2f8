"""The base classes of what is logged: events, and the effects that they carry."""

from typing import Any, ClassVar, TypeVar

import attrs

from nullspace_actors.state.session import SessionState

Kind = TypeVar("Kind", bound="type[Event] | type[Effect]")


class Effect:
    """One change that an action brings about. It holds all that it needs, so a log folds without any plug-in."""

    __slots__ = ()
    kind: ClassVar[str]

    def apply(self, state: SessionState, actor: str) -> None:
        raise NotImplementedError

    def recollection(self) -> str | None:
        """What the actor remembers of it, in the first person."""
        return None


@attrs.define
class Event:
    """One entry of a session's log. It never changes, though the commonest kinds are not frozen, which is slow to make.

    An event that is not `historic` records how the run was carried out rather than what happened in it,
    and stays out of the digest.
    """

    kind: ClassVar[str]
    historic: ClassVar[bool] = True
    t_ms: int

    def apply(self, state: SessionState) -> None:
        raise NotImplementedError


KINDS: dict[str, type[Any]] = {}


def recorded(cls: Kind) -> Kind:
    """Registers an event or effect class under its `kind`, which is the name that stores know it by."""
    KINDS[cls.kind] = cls
    return cls
