"""A store that fails while a turn reads it stops the process, and leaves no trace in the history."""

import nullspace
from nullspace.testing import run_scenario
from nullspace.testing.search import FaultSearch
from nullspace.testing.simulator.faults import Fault
from stores.writer import Writer

SCENARIO = nullspace.build_scenario(
    until={"turns": 2, "time": "1s"},
    entities=[{"name": "Ada", "model": "openai/any"}],
    residents=[{"name": "Iris", "model": "openai/any"}],
)


def first_failure():
    """After a crash, callers read their stored calls. Each transaction of the next process fails in turn."""
    search, crash = FaultSearch(lambda: run_scenario(SCENARIO)), Fault("crash", "model_call")
    commits = range(1, search.run(0, [crash]).reached["commit"])
    return next(filter(None, (search.attempt((0, (crash, Fault("busy", "commit", n)))) for n in commits)), None)


def test_a_failed_read_is_blamed_on_no_entity_or_resident():
    assert first_failure() is None


def test_a_writer_that_goes_on_after_a_failed_read_is_caught(monkeypatch):
    monkeypatch.setattr(Writer, "fail", lambda writer, error: None)
    assert first_failure().violation.invariant == "same-history"
