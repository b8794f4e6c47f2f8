"""Shared text files. They are kept in the log, and a path never reaches the host's disk."""

import unicodedata

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.actions.base import Acting, Action, Changes, ScenarioRules, action
from nullspace_actors.history.effects import Read, Wrote
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import setting

ROOM = "/room/"


@action
@frozen(kw_only=True)
class WriteArtifact(Action):
    """Write a shared text file, or a new version of one."""

    kind = "write_artifact"
    changes = Changes.FILES
    path: str = setting("The file's path, which starts with /room/.", most=limits.PATH_CHARS)
    content: str = setting("The whole text of the file.", most=limits.ARTIFACT_CHARS)

    def perform(self, acting: Acting) -> Outcome:
        path, artifacts = _room_path(self.path), acting.state.artifacts
        if isinstance(path, Refusal):
            return path
        if path not in artifacts and len(artifacts) >= limits.ARTIFACTS:
            return Refusal(f"the room holds its limit of {limits.ARTIFACTS:,} files")
        return (Wrote(path, self.content),)


@action
@frozen(kw_only=True)
class ReadArtifact(Action):
    """Read a shared text file. You see its content on your next turn."""

    kind = "read_artifact"
    changes = Changes.OWN_VIEW
    path: str = setting("The path of one of the shared files.", most=limits.PATH_CHARS)

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        return bool(state.artifacts)

    def perform(self, acting: Acting) -> Outcome:
        path = _room_path(self.path)
        if isinstance(path, Refusal):
            return path
        return (Read(path),) if path in acting.state.artifacts else Refusal(f"there is no file {quote(path)}")


def _room_path(path: str) -> str | Refusal:
    parts = path.removeprefix(ROOM).split("/")
    if not path.startswith(ROOM) or ".." in parts:
        return Refusal(f"the path {quote(path)} is outside {ROOM}")
    if "" in parts or "." in parts or "\\" in path or not path.isprintable():
        return Refusal(f"the path {quote(path)} is not a plain file name under {ROOM}")
    return unicodedata.normalize("NFC", path)
