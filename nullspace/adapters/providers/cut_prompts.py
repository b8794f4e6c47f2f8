"""Notices a server that silently cuts a prompt to its context, as Ollama does, from the tokens that it counts."""

from nullspace_actors.models.exchange import Request

_SMALLEST_CONTEXT = 2048
_MOST_BYTES_A_TOKEN = 5.0
"""Of ordinary text. It stands until the model's own prompts have shown their ratio."""
_MARGIN = 1.15
_REPEATS = 4


class CutPromptDetector:
    """A cut prompt is counted as a context's size, or half of it: a power of two, give or take a few tokens.

    A whole one can be that long by chance. So it must also have too few tokens for its length, or be the latest of
    several different prompts in a row with that very count.
    """

    def __init__(self) -> None:
        self._bytes_a_token = 0.0
        self._last_count = 0
        self._lengths_at_last_count: set[int] = set()

    def was_cut(self, request: Request, input_tokens: int) -> bool:
        length = len(request.system.encode()) + len(request.user.encode())
        ratio = length / input_tokens
        if input_tokens != self._last_count:
            self._last_count, self._lengths_at_last_count = input_tokens, set()
        nearest_power = 1 << (input_tokens + 8).bit_length() - 1
        if nearest_power < _SMALLEST_CONTEXT or input_tokens > nearest_power + 8:
            self._bytes_a_token = max(self._bytes_a_token, ratio)
            return False
        self._lengths_at_last_count.add(length // 32)
        too_few_tokens = ratio > (self._bytes_a_token * _MARGIN or _MOST_BYTES_A_TOKEN)
        return too_few_tokens or len(self._lengths_at_last_count) >= _REPEATS
