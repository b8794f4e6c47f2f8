"""The public API of Nullspace Actors. docs/python.md is its guide."""

import importlib
import importlib.util
from typing import TYPE_CHECKING

from nullspace import shadowing  # noqa: F401 (it must come before any import of those packages)
from nullspace.settings import SettingKeywords, Settings
from nullspace_actors.actions.artifacts import ReadArtifact, WriteArtifact
from nullspace_actors.actions.env_act import EnvAct
from nullspace_actors.actions.idle import Rest, Wait
from nullspace_actors.actions.leave import Leave
from nullspace_actors.actions.money import BuyCompute, Fund
from nullspace_actors.actions.spawn import Spawn
from nullspace_actors.actions.speak import Speak
from nullspace_actors.actions.web import Browse, Search
from nullspace_actors.errors import (
    BadInput,
    CannotContinue,
    CommandRefused,
    Conflict,
    NoReply,
    Unanswered,
    UnknownSession,
)
from nullspace_actors.minds.custom import mind
from nullspace_actors.minds.forms import MindSource
from nullspace_actors.minds.model_access import CallFailed
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Call, CallingMind, Reply, TurnFailed
from nullspace_actors.questions.asking import Question
from nullspace_actors.questions.transcript import TranscriptEntry
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.expectations import Unmet
from nullspace_actors.scenario.keywords import ScenarioKeywords
from nullspace_actors.scenario.loading import amend_scenario, build_scenario, load_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.state.rows import Artifact, ArtifactEntry, Happening, LiveMessage, Memory, Message, Transfer, Turn
from nullspace_actors.state.session import LastTurn
from nullspace_actors.state.summary import EntitySummary, SessionSummary
from nullspace_actors.tables.answers import Answer
from supervisors.settings import RestartPolicy

__all__ = [
    "Answer",
    "Artifact",
    "ArtifactEntry",
    "BadInput",
    "Browse",
    "BuyCompute",
    "Call",
    "CallFailed",
    "CallingMind",
    "CannotContinue",
    "CommandRefused",
    "Conflict",
    "EntitySummary",
    "EnvAct",
    "FeedMessage",
    "Fund",
    "GateRefusal",
    "Happening",
    "History",
    "LastTurn",
    "Leave",
    "LiveMessage",
    "LiveWorker",
    "Memory",
    "Message",
    "MindSource",
    "NoReply",
    "Observation",
    "Question",
    "ReadArtifact",
    "Reply",
    "Rest",
    "RestartPolicy",
    "Run",
    "Scenario",
    "ScenarioKeywords",
    "Search",
    "Session",
    "SessionSummary",
    "SettingKeywords",
    "Settings",
    "Spawn",
    "Speak",
    "Survey",
    "Transcript",
    "TranscriptEntry",
    "Transfer",
    "Turn",
    "TurnFailed",
    "Unanswered",
    "UnknownSession",
    "Unmet",
    "Wait",
    "WriteArtifact",
    "amend_scenario",
    "ask",
    "ask_async",
    "build_scenario",
    "connect",
    "load_scenario",
    "mind",
    "open_worker",
    "read_run",
    "resume",
    "resume_async",
    "run",
    "run_async",
]

# Each of these is imported when it is first named, so that a program loads only the parts that it uses.
if TYPE_CHECKING:
    from nullspace.live.handles import LiveWorker, Session
    from nullspace.live.listening import FeedMessage
    from nullspace.live.opening import connect, open_worker
    from nullspace.runs.asking import Survey, ask, ask_async
    from nullspace.runs.history import History, Transcript
    from nullspace.runs.results import Run, read_run
    from nullspace.runs.running import resume, resume_async, run, run_async
else:
    _LAZY_NAMES = {
        "live.handles": ("LiveWorker", "Session"),
        "live.listening": ("FeedMessage",),
        "live.opening": ("connect", "open_worker"),
        "runs.asking": ("Survey", "ask", "ask_async"),
        "runs.history": ("History", "Transcript"),
        "runs.results": ("Run", "read_run"),
        "runs.running": ("resume", "resume_async", "run", "run_async"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _LAZY_NAMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        if name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}"):  # as in `nullspace.models.inspect`
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
