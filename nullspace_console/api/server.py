"""The HTTP server: it listens, restarts after a fault, and shuts down in bounded time."""

import errno
import gc
import ipaddress
import logging
import socket
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, cast

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from starlette.types import ASGIApp

from nullspace.live.host import open_host
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.sessions.replies import describe_failure
from nullspace_actors.tasks import open_service_nursery
from nullspace_console.api.access import LOOPBACK_NAMES, choose_token
from nullspace_console.api.app import make_app
from nullspace_console.api.backend import DEFAULT_MAX_STREAMS, Backend
from nullspace_console.api.logs import log_as_json
from nullspace_console.interrupts import run_until_signal
from stores import open_reader, open_store

if sys.platform != "win32":
    import resource

log = logging.getLogger("nullspace")

DEFAULT_PORT = 8765
SHUTDOWN_S = 4.0
_EXIT_S = 0.75  # the part of that which a large, busy process needs to notice the signal, and to be freed
_STALLED_CLIENT_MS = 20_000
_BACKLOG = 1_024
_SPARE_FILES = 4_096  # beside the streams: for other requests, calls to models and the store
_RESTART_AFTER_S = 0.05


def run_server(
    db: Path,
    settings: Settings | None,
    *,
    address: str,
    port: int | None,
    log_level: str,
    names: Sequence[str] = (),
    max_streams: int | None = None,
    default_model: str | None = None,
    model_options: dict[str, object] | None = None,
) -> None:
    """Serves the API and the page until a signal comes. With no `settings` it only reads the store."""
    log_as_json(log_level)
    max_streams = max_streams or DEFAULT_MAX_STREAMS
    _allow_open_files(max_streams + _SPARE_FILES)
    listener = _listen(address, port, any_port_will_do=settings is None)
    bound, port = listener.getsockname()[:2]
    name = f"[{bound}]" if ":" in bound else bound
    is_everywhere = ipaddress.ip_address(bound).is_unspecified
    url = f"http://{'localhost' if is_everywhere else name}:{port}/"
    known = [*LOOPBACK_NAMES, *names, *(() if is_everywhere else (name, address))]

    async def main() -> None:
        # The server is outside the host, so that a client who stalls cannot delay the host's last commit.
        async with open_service_nursery() as nursery, AsyncExitStack() as stack:
            if settings is None:
                stack.enter_context(open_reader(db))
                backend = Backend(nursery, db, choose_token(None), None)
            else:
                store = await stack.enter_async_context(open_store(db))
                token = choose_token(db)
                backend = Backend(
                    nursery,
                    db,
                    token,
                    await stack.enter_async_context(open_host(store, settings)),
                    default_model,
                    model_options,
                )
            backend.max_streams = max_streams
            nursery.start_soon(_answer_requests, make_app(backend, known), listener)
            print(f"{url}#token={backend.token}", flush=True)
            log.info("serving", extra={"url": url, "store": str(db), "read_only": settings is None})
            if not ipaddress.ip_address(bound).is_loopback:
                log.warning("other machines can reach this address, and plain HTTP shows them the token; use TLS")
            _tune_collector()
            try:
                await trio.sleep_forever()
            finally:
                log.info("shutting down")
                gc.disable()  # each collection would walk all the tasks that are about to end
                backend.readers.close()

    run_until_signal(main, None, grace_s=SHUTDOWN_S - _EXIT_S)


def _allow_open_files(wanted: int) -> None:
    """Raises this process's own limit, which is often 1,024, as far as the system allows."""
    if sys.platform != "win32":
        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        if 0 <= allowed < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _tune_collector() -> None:
    """Keeps garbage collections rare and short, since each walks every waiting task and makes wake-ups late.

    The older generations come round sooner than in a run, so that sessions that left memory are freed.
    """
    gc.freeze()
    gc.set_threshold(gc.get_threshold()[0], 2, 2)


async def _answer_requests(app: ASGIApp, listener: socket.socket) -> None:
    """Gives each connection to hypercorn. Its own `serve` drops them all when a malformed request raises out of one."""
    wrapped, config, context = ASGIWrapper(cast(Any, app)), _config(), WorkerContext(None)

    async def answer(stream: Any) -> None:
        try:
            await TCPServer(wrapped, config, context, ConnectionState({}), stream).run()
        except Exception as error:
            log.warning("a connection was dropped", extra={"cause": describe_failure(error)})

    listener.listen(_BACKLOG)
    while True:
        try:
            await trio.serve_listeners(answer, [trio.SocketListener(trio.socket.from_stdlib_socket(listener.dup()))])
        except Exception:
            log.exception("the HTTP server failed, and starts again")
        await trio.sleep(_RESTART_AFTER_S)


def _listen(address: str, port: int | None, *, any_port_will_do: bool) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise BadInput(f"cannot listen on {address}: {error.strerror}") from None
        if port is None and any_port_will_do:
            return _listen(address, 0, any_port_will_do=False)
        raise BadInput(f"port {port or DEFAULT_PORT} is in use; choose another with --port, or 0 for any") from None
    # hypercorn cannot be cancelled while it sends, so the kernel has to drop a client that has stopped reading.
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALLED_CLIENT_MS)
    return listener


def _config() -> Config:
    config = Config()
    config.include_server_header = False
    config.keep_alive_timeout = 30
    config.errorlog = log.getChild("http")
    config.errorlog.setLevel(logging.WARNING)
    return config
