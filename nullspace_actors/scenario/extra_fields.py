"""Which fields a scenario may add to a request. It must not get past the price or the worst case that is held."""

import re
from typing import Any

from nullspace_actors.validation import InvalidValue

_RESERVED = {
    "the model": r"models?|fallbacks?|route|provider|preset|deployment.*",
    "the messages": r"messages|system.*|prompt|input|contents|documents|chattemplate|transforms|truncate.*|echo",
    "the length": r"max.*(tokens|len|length)|(n|num)predict|mintokens|ignoreeos|prediction",
    "the number of replies": r"n|ncmpl|bestof|candidatecount|num(generations|returnsequences)|usebeamsearch",
    "the form of the reply": r"stream.*|responseformat|output(config|format)",
    "the price": (
        r"servicetier|speed|inferencegeo|priority|.*tools|toolchoice|functions|plugins|.*search.*|mcpservers"
        r"|container|modalities|audio|cachecontrol|cachedcontent|promptcache(retention|options)|compoundcustom"
    ),
}
_BUDGETS_FOR_THINKING = ("reasoning", "thinking")  # which lie within the length of the reply


def check_extra(extra: dict[str, Any]) -> None:
    """Raises `InvalidValue`. Some servers read settings from nested objects, so those are searched too."""
    for key, value in extra.items():
        bare = re.sub(r"[^a-z]", "", key.lower())
        for what, pattern in _RESERVED.items():
            if re.fullmatch(pattern, bare):
                raise InvalidValue(f"`extra` cannot change {what}", key)
        if isinstance(value, dict) and bare not in _BUDGETS_FOR_THINKING:
            try:
                check_extra(value)
            except InvalidValue as error:
                raise InvalidValue(error.cause, key, *error.path) from None
