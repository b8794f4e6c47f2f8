"""Turning errors and other people's text into what a record can hold."""

import re

import trio

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def leaves(error: BaseException) -> list[BaseException]:
    """The errors inside any groups, in order."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaves(inner)]
    return [error]


def first_leaf(error: BaseException) -> BaseException:
    return leaves(error)[0]


def reraise_if_interruption(error: BaseException) -> None:
    """Lets trio's cancellation and Ctrl-C through. Whatever else a user's code raises is that code's own failure.

    That includes `SystemExit` and `asyncio.CancelledError`, which `except Exception` would miss.
    """
    others = [leaf for leaf in leaves(error) if not isinstance(leaf, trio.Cancelled)]
    if not others or any(isinstance(leaf, KeyboardInterrupt | GeneratorExit) for leaf in others):
        raise error


def without_addresses(text: str) -> str:
    """Memory addresses differ from run to run, and the text may enter a digest."""
    return _ADDRESS.sub("", text)


def storable(text: str) -> str:
    """Half of a surrogate pair cannot be encoded, so it is written as an escape."""
    return text.encode(errors="backslashreplace").decode()


def loop_advice(error: BaseException) -> str:
    """The end of a message, if the error is what asyncio code gives when it is run on trio."""
    signs = (
        "no running event loop",
        "no current event loop",
        "unrecognized yield message",
        "should be used inside a task",
    )
    return (
        '; asyncio code needs loop="asyncio" where it is registered' if any(map(str(error).__contains__, signs)) else ""
    )
