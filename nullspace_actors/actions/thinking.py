"""The marks with which models set their thinking apart from their answer."""

import re

_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning|scratchpad)"
_STARTS_AND_ENDS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<\|channel\|>analysis<\|message\|>", r"<\|channel\|>final ?(?:<\|constrain\|>\w{1,20})?<\|message\|>"),
)
_STARTS = "|".join(start for start, _ in _STARTS_AND_ENDS)
_ENDS = "|".join(end for _, end in _STARTS_AND_ENDS)

THINKING_MARK = re.compile(rf"(?P<starts>{_STARTS})|(?P<ends>{_ENDS})", re.IGNORECASE)
THINKING_END = re.compile(_ENDS, re.IGNORECASE)


def is_inside_thinking(before: str, after: str) -> bool:
    """Whether what stands between these two texts is thinking. Either of its marks may be missing."""
    earlier = [mark.lastgroup for mark in THINKING_MARK.finditer(before)]
    later = THINKING_MARK.search(after)
    return earlier[-1:] == ["starts"] or (later is not None and later.lastgroup == "ends")
