"""The public API for residents. docs/residents-python.md is its guide."""

from nullspace_actors.clocks import Clock, WallClock
from nullspace_actors.minds.protocol import Call, Reply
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
from nullspace_actors.residency.rows import Record
from nullspace_actors.residency.state import InboxMessage, Lease, Publication, Residency
from nullspace_actors.residents.board_view import BoardView
from nullspace_actors.residents.controller import Controller
from nullspace_actors.residents.custom import receiver, runtime
from nullspace_actors.residents.guard import CannotSay, Found, Guard, NotFound, Receiver
from nullspace_actors.residents.memory_state import MemoryState
from nullspace_actors.residents.runtime import Budget, CallingRuntime, Context, Runtime
from nullspace_actors.residents.state import Change, ResidentState, Rule
from nullspace_actors.rules.gate import GateRefusal
from stores.residents.state import StoredState, open_state
from supervisors.residents.host import Host

__all__ = [
    "Blocked",
    "BoardView",
    "Budget",
    "Call",
    "CallingRuntime",
    "CannotSay",
    "Change",
    "ChooseNext",
    "Clock",
    "Context",
    "Continue",
    "Controller",
    "Decision",
    "Done",
    "Found",
    "GateRefusal",
    "Guard",
    "Host",
    "InboxMessage",
    "Lease",
    "Limits",
    "MemoryState",
    "NotFound",
    "NotSent",
    "Publication",
    "Receiver",
    "Record",
    "Refused",
    "Reply",
    "Residency",
    "ResidencyStopped",
    "ResidentState",
    "Result",
    "Rule",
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
