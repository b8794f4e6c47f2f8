"""The test kit. docs/testing.md teaches it, and docs/simulator.md lists its faults and checks."""

from nullspace.testing.checker.invariants import INVARIANTS, Violation
from nullspace.testing.checker.store import Verdict
from nullspace.testing.fakes.board import FakeBoard
from nullspace.testing.fakes.mind import FakeMind
from nullspace.testing.fakes.network import wire
from nullspace.testing.fakes.provider import FakeProvider
from nullspace.testing.fakes.transport import WireTransport
from nullspace.testing.harness.played import Played
from nullspace.testing.harness.resident import Resided, run_resident
from nullspace.testing.harness.scenario import run_scenario
from nullspace.testing.harness.task import TaskResult, run_task
from nullspace.testing.search import Failure, Tally
from nullspace.testing.simulator.faults import Fault
from nullspace.testing.simulator.simulation import moment
from nullspace.testing.trials import TrialFailed, fuzz, simulate, sweep, under_faults
from nullspace.testing.verifying import verify

__all__ = [
    "INVARIANTS",
    "Failure",
    "FakeBoard",
    "FakeMind",
    "FakeProvider",
    "Fault",
    "Played",
    "Resided",
    "Tally",
    "TaskResult",
    "TrialFailed",
    "Verdict",
    "Violation",
    "WireTransport",
    "fuzz",
    "moment",
    "run_resident",
    "run_scenario",
    "run_task",
    "simulate",
    "sweep",
    "under_faults",
    "verify",
    "wire",
]
