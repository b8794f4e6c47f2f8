"""How a user's own mind answers questions. It has to offer to, and the one that takes the turns is never asked."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from nullspace_actors.minds.custom import bind_options
from nullspace_actors.minds.forms import MindSource
from nullspace_actors.validation import InvalidValue

Answerer = Callable[..., Any]
"""Takes an observation, or a judge's transcript, and the keyword `question`."""


def bind_answerer(source: MindSource, options: Mapping[str, Any]) -> Callable[[], Answerer] | None:
    """What makes a new answerer from this mind, or None if it does not answer questions. Raises `InvalidValue`.

    A function answers if it has a parameter `question`, and a class or an object if it has a method `answer`.
    """
    if isinstance(source, type):
        make = bind_options(source, options)
        return (lambda: _method_of(make())) if hasattr(source, "answer") else None
    if hasattr(source, "answer"):
        try:
            unused = copy.deepcopy(source)  # before any turn has changed it
        except Exception as error:
            raise InvalidValue(f"an object that answers must be copied, and this cannot be: {error}") from None
        return lambda: _method_of(copy.deepcopy(unused))
    if callable(source) and "question" in inspect.signature(source).parameters:
        return bind_options(source, {**options, "question": None})
    return None


def _method_of(mind: Any) -> Answerer:
    return lambda seen, question: mind.answer(seen, question)
