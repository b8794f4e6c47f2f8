"""Fixtures for async tests under pytest-trio. Every pytest run loads this, so each imports only when it is used."""

from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from trio.testing import MockClock

    from nullspace.testing import FakeBoard, FakeMind, FakeProvider
    from stores import Store
    from stores.residents.state import StoredState


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--nullspace-seed", type=int, default=0, help="The task order that `seeded_scheduler` gives.")


@pytest.fixture
def seeded_scheduler(request: pytest.FixtureRequest) -> Iterator[int]:
    """Trio's task order follows a seed: the fixture's parameter, or --nullspace-seed. Threads' work runs inline."""
    from nullspace.testing.simulator.scheduler import Scheduler

    seed: int = getattr(request, "param", request.config.getoption("--nullspace-seed"))
    with Scheduler(seed).in_charge():
        yield seed


@pytest.fixture
def virtual_time(seeded_scheduler: int) -> "MockClock":
    """Time jumps ahead whenever every task waits, and tasks run in a seeded order."""
    from trio.testing import MockClock

    return MockClock(autojump_threshold=0)


@pytest.fixture
async def memory_store(nursery: object) -> "AsyncIterator[Store]":
    """The real store and SQL, in memory and on the test's own thread."""
    # Asking for `nursery` makes this a trio fixture, without an import of trio here.
    from stores import open_memory_store

    async with open_memory_store() as store:
        yield store


@pytest.fixture
async def resident_state(memory_store: "Store") -> "StoredState":
    """A resident in `memory_store`, on trio's clock, started under the owner "test" in generation 1."""
    from nullspace_actors.clocks import WallClock
    from stores.residents.state import StoredState

    state = StoredState(memory_store, account="resident", clock=WallClock())
    await state.start("test")
    return state


@pytest.fixture
def fake_board() -> "FakeBoard":
    """A receiver that takes each key once, and lists what it has in `payloads`."""
    from nullspace.testing.fakes.board import FakeBoard

    return FakeBoard()


@pytest.fixture
def fake_mind() -> "FakeMind":
    """A mind that thinks until it is cancelled. Set `answers` to make it do otherwise."""
    from nullspace.testing.fakes.mind import FakeMind

    return FakeMind(...)


@pytest.fixture
def fake_provider() -> "FakeProvider":
    """Answers for every model, when it is given as `model_provider`."""
    from nullspace.testing.fakes.provider import FakeProvider

    return FakeProvider()
