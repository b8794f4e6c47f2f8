"""A model for a loopback server that is slow, flaky and sloppy, and keeps its own count of what it bills."""

import zlib
from random import Random

from tests.model_server import Disconnect, Error, Received, Say

PRICE = "openai/rough=1/10"
OUTPUT_TOKENS = 100
_FAULTS = (Error(500), Error(429, retry_after="0.01"), Disconnect())


class RoughModel:
    """Gives the same reply to the same prompt. Its delays and faults are random."""

    def __init__(self, seed: int) -> None:
        self.requests = self.billed = 0
        self._random = Random(seed)

    def __call__(self, request: Received) -> Say | Error | Disconnect:
        fault = self._random.choice(_FAULTS) if self._random.random() < 0.05 else None
        input_tokens = len(request.system + request.user) // 2
        if not isinstance(fault, Error):
            self.billed += input_tokens + 10 * OUTPUT_TOKENS
        self.requests += 1
        delay_s = self._random.uniform(0, 0.08)
        return fault or Say(_reply_to(request), input_tokens=input_tokens, output_tokens=OUTPUT_TOKENS, delay_s=delay_s)


def _reply_to(request: Received) -> object:
    draw = zlib.crc32((request.system + request.user).encode())
    fields = str(request.schema)
    if draw % 8 == 0:
        return "Let me think about that."
    if "'answer'" in fields:
        return {"answer": 1 + draw % 7}
    if "resident" in request.system and draw % 3:
        return {"action": "wait", "seconds": 20}
    return {"action": "speak", "text": f"note-{draw}."}
