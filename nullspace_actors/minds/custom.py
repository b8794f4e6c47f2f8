"""Users' own minds: how they are registered, given their options and run."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import trio

from nullspace_actors.bridge import call_in_asyncio
from nullspace_actors.loops import Loop, register_on_loop, wants_asyncio
from nullspace_actors.minds.forms import MindSource
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, CallingMind, Mind
from nullspace_actors.registry import Registry
from nullspace_actors.validation import InvalidValue, read_written, resolve

MINDS: Registry[MindSource] = Registry(
    "mind",
    modules=[f"nullspace_actors.games.{name}" for name in ("strategies", "explorer", "feed_user", "townsperson")],
    group="nullspace.minds",
)
_Mind = TypeVar("_Mind", bound=MindSource)


def mind(name: str, *, loop: Loop = "trio") -> Callable[[_Mind], _Mind]:
    """Registers a function or class as the mind of this name. With `loop="asyncio"`, its async code runs on asyncio."""
    return register_on_loop(MINDS, name, loop)


def find_mind(name: str, given: Mapping[str, MindSource]) -> MindSource:
    return given[name] if name in given else MINDS.get(name)


def is_calling(source: MindSource) -> bool:
    return issubclass(source if isinstance(source, type) else type(source), CallingMind)


def check_loop(source: MindSource) -> None:
    if wants_asyncio(source) and is_calling(source):
        raise InvalidValue("a CallingMind runs on trio; on asyncio, write a plain mind that uses `observation.ask`")


def bind_options(source: MindSource, options: Mapping[str, Any]) -> Callable[[], Any]:
    """Checks a scenario's options against the mind, and returns what makes one. Raises `InvalidValue`."""
    if isinstance(source, type) and attrs.has(source):
        read_written(source, options)
        return lambda: read_written(source, options)
    keywords = resolve(options)
    if isinstance(source, CallingMind):
        return lambda: source
    try:
        inspect.signature(source).bind(*(() if isinstance(source, type) else (None,)), **keywords)
    except TypeError as error:
        raise InvalidValue(f"the mind cannot take an observation and these options: {error}") from None
    bound: Any = functools.partial(source, **keywords) if keywords else source
    return bound if isinstance(source, type) else lambda: bound


def mind_maker(source: MindSource, options: Mapping[str, Any], *, in_thread: bool) -> Callable[[], Mind]:
    """Returns what gives an entity its mind: a new instance of a class, or else the same one each time."""
    make, on_asyncio = bind_options(source, options), wants_asyncio(source)
    if isinstance(source, type):
        return lambda: adopt(make(), in_thread=in_thread, on_asyncio=on_asyncio)
    shared = adopt(make(), in_thread=in_thread, on_asyncio=on_asyncio)
    return lambda: shared


def adopt(made: Any, *, in_thread: bool, on_asyncio: bool = False) -> Mind:
    """Makes a user's callable a mind. A plain `def` runs in a thread, so that it blocks no session or stop."""
    if isinstance(made, CallingMind):
        return made
    if inspect.iscoroutinefunction(type(made).__call__):
        made = made.__call__
    if inspect.iscoroutinefunction(made):
        return functools.partial(call_in_asyncio, made) if on_asyncio else made

    async def think(observation: Observation) -> Answer:
        if in_thread:
            answer = await trio.to_thread.run_sync(lambda: [made(observation)], abandon_on_cancel=True)
        else:
            answer = [made(observation)]
        # The list gets a coroutine past trio, for a plain function that wraps an async one.
        if not inspect.isawaitable(answer[0]):
            return answer[0]  # type: ignore[no-any-return]
        return await (call_in_asyncio(lambda: answer[0]) if on_asyncio else answer[0])  # type: ignore[no-any-return]

    return think
