"""Joining a Ray cluster, or starting one that reaches nothing beyond this machine."""

import importlib
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from ipaddress import ip_address
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from nullspace.extras import require_extra
from nullspace_actors.errors import BadInput, CannotContinue
from nullspace_actors.units import quote

LOCAL = "local"

# Ray reads this as it is imported. With it, Ray binds to loopback, and does not look for a route to 8.8.8.8 to
# learn this machine's address.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_ERRORS_ONLY: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
_CONNECT_TIMEOUT_S = 5


@contextmanager
def connected(address: str, local_cpus: int) -> Iterator[None]:
    """`local`, `auto`, or a head's HOST:PORT. A connection that the caller's program has made is used as it is."""
    require_extra("ray", "a sweep on Ray", "ray")
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    address = _find_head() if address == "auto" else address
    own_address = "127.0.0.1" if address == LOCAL else _reach(address)
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _QUIET))
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its warnings where the results go
        if ip_address(own_address).is_loopback:
            stack.enter_context(mock.patch.dict(os.environ, _LOOPBACK_ONLY))
            stack.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        stack.callback(importlib.import_module("ray").shutdown)
        _start(local_cpus) if address == LOCAL else _join(address, own_address)
        yield


def _find_head() -> str:
    from ray._private.utils import read_ray_address

    if not (address := os.environ.get("RAY_ADDRESS") or read_ray_address()) or address == "auto":
        raise CannotContinue("no Ray cluster was started on this machine; give its HOST:PORT, or use --ray local")
    return address


def _start(cpus: int) -> None:
    """Ray's API server is left out: even with the dashboard and usage statistics off, it asks the addresses of
    the clouds' metadata services. So does the search for TPUs, on a machine that has a device like one.
    """
    import ray

    with mock.patch("ray._private.node.Node.start_api_server", lambda node, **_: setattr(node, "_webui_url", "")):
        ray.init(LOCAL, num_cpus=cpus, num_gpus=0, resources={"TPU": 0}, include_dashboard=False, **_ERRORS_ONLY)


def _join(address: str, own_address: str) -> None:
    import ray

    # Unless it is told this machine's address, Ray looks for a route to 8.8.8.8.
    place: dict[str, Any] = {} if "://" in address else {"_node_ip_address": own_address}
    try:
        ray.init(address, **_ERRORS_ONLY | place)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise CannotContinue(f"cannot join Ray at {address}: {error}") from None


def _reach(address: str) -> str:
    """Returns the address of this machine that leads there. Ray itself would keep trying a dead address for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise BadInput(f"--ray takes HOST:PORT, auto or local, not {quote(address)}")
    try:
        with socket.create_connection((host, port), _CONNECT_TIMEOUT_S) as connection:
            return str(connection.getsockname()[0])
    except OSError as error:
        raise CannotContinue(
            f"nothing answers at {address}: {error.strerror or error}; is Ray's head running?"
        ) from None
