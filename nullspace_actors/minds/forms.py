"""The forms in which a user may give a mind, as types."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, CallingMind


class TakesTurns(Protocol):
    """A function or an object that is called with an observation, and perhaps with a scenario's options."""

    def __call__(self, observation: Observation, /, *args: Any, **options: Any) -> Answer | Awaitable[Answer]: ...


class AnswersAsFunction(Protocol):
    """A function that answers questions, given an observation or, as a judge, a transcript."""

    def __call__(self, seen: Any, /, question: Any, *args: Any, **options: Any) -> object: ...


class AnswersAsMethod(Protocol):
    """An object that answers questions, given an observation or, as a judge, a transcript."""

    def answer(self, seen: Any, question: Any, /) -> object: ...


MindSource = (
    Callable[[Observation], Answer | Awaitable[Answer]]
    | TakesTurns
    | CallingMind
    | AnswersAsFunction
    | type[TakesTurns | CallingMind | AnswersAsMethod]
)
"""A mind as you give it: a function of an `Observation`, a `CallingMind`, or a class whose instances are either.

Each entity gets its own instance of a class. A function with a parameter `question`, or a class with a method
`answer`, also answers questions.
"""
