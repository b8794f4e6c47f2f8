"""A loopback server that speaks OpenAI's and Anthropic's protocols, for tests and benchmarks.

    with ModelServer(Error(429, retry_after="1"), Say({"action": "wait"})) as server:
        subprocess.run([...], env={**os.environ, **server.environment})

Each request takes the next answer, and the last one repeats. An answer may also be a function of the request.
It runs on a thread of its own, so it serves this process and others alike.
"""

import itertools
import json
import threading
import time
from contextlib import suppress

import attrs
import h11
import trio

KEY = "sk-loopback-0123456789abcdef"
SERVED_BY = "loopback-1"


@attrs.frozen
class Say:
    content: object = attrs.Factory(lambda: {"action": "wait"})
    finish: str = "complete"
    input_tokens: int | None = 100
    """All of the input, cached or not. None leaves the usage out."""
    output_tokens: int = 20
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    delay_s: float = 0
    reasoning: str = ""
    reasoning_tokens: int = 0
    """Of the output."""

    @property
    def text(self):
        return self.content if isinstance(self.content, str) else json.dumps(self.content)

    def openai(self):
        refused = self.finish == "refused"
        message = {"role": "assistant", "content": None if refused else self.text}
        message["refusal"] = self.text if refused else None
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        finish = "length" if self.finish == "truncated" else "stop"
        body = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
        if self.input_tokens is not None:
            cache = {"cached_tokens": self.cache_read_tokens, "cache_write_tokens": self.cache_write_tokens}
            tokens = {"prompt_tokens": self.input_tokens, "completion_tokens": self.output_tokens}
            body["usage"] = {**tokens, "prompt_tokens_details": cache}
            body["usage"]["completion_tokens_details"] = {"reasoning_tokens": self.reasoning_tokens}
        return body | {"model": SERVED_BY}

    def anthropic(self):
        stop = {"complete": "end_turn", "truncated": "max_tokens", "refused": "refusal"}[self.finish]
        body = {"type": "message", "content": [{"type": "text", "text": self.text}], "stop_reason": stop}
        if self.reasoning:
            body["content"].insert(0, {"type": "thinking", "thinking": self.reasoning, "signature": ""})
        if self.input_tokens is not None:
            body["usage"] = {
                "input_tokens": self.input_tokens - self.cache_read_tokens - self.cache_write_tokens,
                "output_tokens": self.output_tokens,
                "cache_read_input_tokens": self.cache_read_tokens,
                "cache_creation_input_tokens": self.cache_write_tokens,
                "output_tokens_details": {"thinking_tokens": self.reasoning_tokens},
            }
        return body | {"model": SERVED_BY}


@attrs.frozen
class Error:
    status: int
    code: str = "api_error"
    message: str = "something went wrong"
    retry_after: str | None = None

    def openai(self):
        return {"error": {"message": self.message, "type": self.code, "param": None, "code": self.code}}

    def anthropic(self):
        return {"type": "error", "error": {"type": self.code, "message": self.message}}


@attrs.frozen
class Raw:
    body: object
    """Bytes, or data to send as JSON."""
    status: int = 200
    headers: tuple = ()
    content_type: str = "application/json"


class Hang:
    """No answer, until the client closes the connection."""


class Disconnect:
    """The connection is closed once the request has been read."""


@attrs.frozen
class Received:
    protocol: str
    headers: dict
    body: dict
    at_s: float
    target: str = ""

    @property
    def system(self):
        return self.body["system"][0]["text"] if self.protocol == "anthropic" else self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        if self.protocol == "anthropic":
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")


class ModelServer:
    def __init__(self, *answers, tls=None):
        self._tls = tls
        self.requests = []
        self.most_at_once = 0
        self.hanging = threading.Event()
        self.hung_up = threading.Event()
        self.at_once = self.hanging_now = 0
        self.answer(*answers or [Say()])

    def answer(self, *answers):
        self._answers = itertools.chain(answers, itertools.repeat(answers[-1]))

    @property
    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "NULLSPACE_LOCAL_URL": f"{self.url}/v1",
        }

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=trio.run, args=(self._serve, listening), daemon=True)
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *_):
        self._token.run_sync_soon(self._scope.cancel)
        self._thread.join()

    async def _serve(self, listening):
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        self.url = f"http://127.0.0.1:{listeners[0].socket.getsockname()[1]}"
        if self._tls:
            self.url = self.url.replace("http", "https")
            listeners = [trio.SSLListener(each, self._tls, https_compatible=True) for each in listeners]
        self._token = trio.lowlevel.current_trio_token()
        with trio.CancelScope() as self._scope:
            listening.set()
            await trio.serve_listeners(self._converse, listeners)

    async def _converse(self, stream):
        connection = h11.Connection(h11.SERVER)
        with suppress(trio.BrokenResourceError, h11.RemoteProtocolError):
            while (request := await _receive(stream, connection)) and await self._respond(stream, connection, request):
                connection.start_next_cycle()

    async def _respond(self, stream, connection, request):
        self.requests.append(request)
        answer = next(self._answers)
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Hang):
            self.hanging_now += 1
            self.hanging.set()
            await stream.receive_some()
            self.hanging_now -= 1
            self.hung_up.set()
        if isinstance(answer, Hang | Disconnect):
            return False
        self.at_once += 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        await trio.sleep(getattr(answer, "delay_s", 0))
        self.at_once -= 1
        await stream.send_all(b"".join(map(connection.send, _events(answer, request.protocol))))
        return connection.our_state is h11.DONE


async def _receive(stream, connection):
    head, body = None, b""
    while not isinstance(event := connection.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            connection.receive_data(await stream.receive_some())
        elif isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
        else:
            return None
    protocol = "anthropic" if head.target.endswith(b"/messages") else "openai"
    headers = {name.decode(): value.decode() for name, value in head.headers}
    return Received(protocol, headers, json.loads(body), time.monotonic(), head.target.decode())


def _events(answer, protocol):
    body = answer.body if isinstance(answer, Raw) else getattr(answer, protocol)()
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = [
        ("content-type", getattr(answer, "content_type", "application/json")),
        ("content-length", str(len(body))),
        *getattr(answer, "headers", ()),
    ]
    if getattr(answer, "retry_after", None):
        headers.append(("retry-after", answer.retry_after))
    return h11.Response(status_code=getattr(answer, "status", 200), headers=headers), h11.Data(body), h11.EndOfMessage()
