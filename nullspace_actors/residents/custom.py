"""Users' own runtimes and receivers, by the names that scenarios and publications use."""

import functools
import inspect
from collections.abc import Callable
from typing import TypeVar

from nullspace_actors.loops import Loop, register_on_loop
from nullspace_actors.registry import Registry
from nullspace_actors.residents.guard import Receiver
from nullspace_actors.residents.runtime import CallingRuntime, Runtime
from nullspace_actors.scenario.residents import RuntimeSpec
from nullspace_actors.validation import InvalidValue

RuntimeMaker = Callable[..., Runtime | CallingRuntime]
"""A class, or a function that makes a runtime. Each resident gets one of its own."""

RUNTIMES: Registry[RuntimeMaker] = Registry("runtime", group="nullspace.runtimes")
RECEIVERS: Registry[Callable[[], Receiver]] = Registry("receiver", group="nullspace.receivers")
"""For `nullspace resident reconcile`, which runs apart from the process that published."""

_Maker = TypeVar("_Maker", bound=RuntimeMaker)
_ReceiverMaker = TypeVar("_ReceiverMaker", bound=Callable[[], Receiver])


def receiver(name: str) -> Callable[[_ReceiverMaker], _ReceiverMaker]:
    """A decorator that registers a `Receiver` class, so that `nullspace resident reconcile` can ask it."""
    return RECEIVERS.register(name)


def runtime(name: str, *, loop: Loop = "trio") -> Callable[[_Maker], _Maker]:
    """Registers what makes the runtime of this name. With `loop="asyncio"`, it and its receivers run on asyncio."""
    return register_on_loop(RUNTIMES, name, loop)


def bind_runtime(spec: RuntimeSpec) -> RuntimeMaker:
    """Raises `BadInput` if the name is unknown or the options do not fit."""
    make = RUNTIMES.get(spec.name)
    try:
        inspect.signature(make).bind(**spec.options)
    except TypeError as error:
        raise InvalidValue(f"the runtime cannot take these options: {error}", "options") from None
    return functools.partial(make, **spec.options)
