"""The public API for residents. docs/residents-python.md describes each name."""

from nullspace_actors.clocks import WallClock
from nullspace_actors.residency.decisions import ChooseNext, Continue, Decision, Done, Wait
from nullspace_actors.residency.limits import Limits
from nullspace_actors.residency.results import (
    Blocked,
    NotSent,
    Refused,
    ResidencyStopped,
    Result,
    Stopped,
    Waiting,
    Yielded,
)
from nullspace_actors.residency.state import Publication, Residency
from nullspace_actors.residents.controller import Controller
from nullspace_actors.residents.custom import receiver, runtime
from nullspace_actors.residents.guard import CannotSay, Found, Guard, NotFound, Receiver
from nullspace_actors.residents.memory_state import MemoryState
from nullspace_actors.residents.runtime import Budget, CallingRuntime, Context, Runtime
from nullspace_actors.residents.state import ResidentState
from stores.residents.state import StoredState, open_state
from supervisors.residents.host import Host

__all__ = [
    "Blocked",
    "Budget",
    "CallingRuntime",
    "CannotSay",
    "ChooseNext",
    "Context",
    "Continue",
    "Controller",
    "Decision",
    "Done",
    "Found",
    "Guard",
    "Host",
    "Limits",
    "MemoryState",
    "NotFound",
    "NotSent",
    "Publication",
    "Receiver",
    "Refused",
    "Residency",
    "ResidencyStopped",
    "ResidentState",
    "Result",
    "Runtime",
    "Stopped",
    "StoredState",
    "Wait",
    "Waiting",
    "WallClock",
    "Yielded",
    "open_state",
    "receiver",
    "runtime",
]
