"""Tells the user's code from the runtime's and its libraries', so that a report can name the user's own line."""

import linecache
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType

import trio
from trio.lowlevel import Task

Frames = Iterable[tuple[FrameType, int]]
"""Frames with their line numbers, the outermost first."""
Stack = tuple[tuple[CodeType, int, int], ...]
"""The user's frames, each with its instruction and line. The instruction tells apart the ways into a `finally`."""

_RUNTIME = {"nullspace", "nullspace_actors", "nullspace_console", "stores", "supervisors"}
_LIBRARIES = {"anyio", "httpcore", "httpcore2", "httpx", "httpx2", "outcome", "trio", *sys.stdlib_module_names}
_NOT_THE_USERS = _RUNTIME | _LIBRARIES


def _package(frame: FrameType) -> str:
    module: str = frame.f_globals.get("__name__", "")
    return module.partition(".")[0]


def user_stack(frames: Frames) -> Stack:
    return tuple((frame.f_code, frame.f_lasti, line) for frame, line in frames if _package(frame) not in _NOT_THE_USERS)


def stack_of(task: Task) -> Stack:
    """Where the task waits or, if it is the one that calls this, where it is."""
    if not task.coro.cr_running:
        return user_stack(task.iter_await_frames())
    frames = []
    for frame, line in traceback.walk_stack(sys._getframe()):
        frames.append((frame, line))
        if frame is task.coro.cr_frame:
            break
    return user_stack(reversed(frames))


def stack_of_error(error: BaseException) -> Stack:
    """The user's frames that the error has passed, from the one that it reached last."""
    return user_stack(traceback.walk_tb(error.__traceback__))


def was_caught_by_user(error: BaseException) -> bool:
    return error.__traceback__ is not None and _package(error.__traceback__.tb_frame) not in _NOT_THE_USERS


def waits_in_user_code(task: Task) -> bool:
    """Whether the user's own code made the task wait, as opposed to a function of the runtime that it called."""
    packages = [package for frame, _ in task.iter_await_frames() if (package := _package(frame)) not in _LIBRARIES]
    return bool(packages) and packages[-1] not in _RUNTIME


def waits_for_another_task(task: Task) -> bool:
    """Whether it waits on a lock, an event, a channel or the like."""
    modules = (trio.Lock.acquire.__code__.co_filename, trio.MemoryReceiveChannel.receive.__code__.co_filename)
    return any(frame.f_code.co_filename in modules for frame, _ in task.iter_await_frames())


def describe_line(stack: Stack) -> str:
    """The innermost line of a stack, with its source."""
    if not stack:
        return "a line of the runtime or a library"
    code, _, line = stack[-1]
    source = linecache.getline(code.co_filename, line).strip()
    return f"{code.co_filename}:{line}, in {code.co_name}: {source}"


def describe_call(stack: Stack) -> str:
    """Each frame in brief, and the source of the innermost."""
    frames = " > ".join(f"{Path(code.co_filename).name}:{line}, in {code.co_name}" for code, _, line in stack)
    code, _, line = stack[-1]
    return f"{frames}: {linecache.getline(code.co_filename, line).strip()}"


def describe_waits(tasks: Iterable[Task]) -> str:
    """One indented line for each place in the user's code at which one of the tasks waits."""
    places = dict.fromkeys(describe_line(stack) for task in tasks if (stack := stack_of(task)))
    return "".join(f"\n    waiting at {place}" for place in places)
