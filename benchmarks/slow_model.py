"""A loopback model that answers in OpenAI's protocol after a fixed time, at almost no cost in processor time.

    python -m benchmarks.slow_model LATENCY_S

It prints its address. `GET /` gives the number of calls since the last `GET`, and when the first of them came.
"""

import asyncio
import re
import sys
import time
import zlib

import orjson

NAMES = "QMXYFJPRCD"
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def completion(request):
    """The same request gets the same reply, so that every run of a workload has the same history."""
    draw = zlib.crc32(request)
    if b"pick a name" in request:
        action = {"action": "env_act", "move": NAMES[draw % len(NAMES)]}
    elif b"Name a topic" in request:
        action = {"answer": f"Item {draw % 1000}"}
    else:
        action = {"action": "speak", "text": f"On item {draw % 1000}, I side with plan {draw % 97}."}
    message = {"role": "assistant", "content": orjson.dumps(action).decode()}
    return {
        "object": "chat.completion",
        "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


class Connection(asyncio.Protocol):
    def __init__(self, latency_s, arrivals):
        self.latency_s, self.arrivals, self.received = latency_s, arrivals, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        head, gap, body = self.received.partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if not gap or (length and len(body) < int(length[1])):
            return
        self.received = b""
        if head.startswith(b"GET"):
            self.respond({"calls": len(self.arrivals), "first_at": min(self.arrivals, default=None)})
            self.arrivals.clear()
        else:
            self.arrivals.append(time.monotonic())
            asyncio.get_running_loop().call_later(self.latency_s, self.respond, completion(body))

    def respond(self, data):
        body = orjson.dumps(data)
        head = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        self.transport.write(head.encode() + body)


async def serve(latency_s):
    arrivals = []
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: Connection(latency_s, arrivals), "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
