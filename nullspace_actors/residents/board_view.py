"""A resident's view of the session that it lives in."""

from collections.abc import Awaitable, Callable, Mapping

from nullspace_actors.state.residents import residents_of
from nullspace_actors.state.rows import Artifact, ArtifactEntry, Message
from nullspace_actors.state.session import COMPUTE, SessionState


class BoardView:
    """What a resident may read of its session, as it is now."""

    def __init__(self, state: SessionState, name: str, read: Callable[[ArtifactEntry], Awaitable[Artifact]]) -> None:
        self._state, self._read = state, read
        self.session = state.name
        self.name = name
        self.role = residents_of(state)[name].role

    @property
    def names(self) -> tuple[str, ...]:
        """Everyone whom it can address."""
        return self._state.names_known_to(self.name)

    @property
    def messages(self) -> tuple[Message, ...]:
        """The latest that everyone could hear, oldest first."""
        return self._state.messages

    @property
    def heard(self) -> int:
        """How many messages it could hear, its own included."""
        return self._state.message_count - self._state.hearing.unheard(self.name)

    @property
    def balance(self) -> int:
        """The session's compute, in credits."""
        return self._state.balances[COMPUTE]

    @property
    def artifacts(self) -> Mapping[str, ArtifactEntry]:
        """The latest version of each shared file, by path."""
        return dict(self._state.artifacts)

    async def read_artifact(self, path: str) -> Artifact:
        """Reads a shared file's content. Raises `KeyError` if there is no such file."""
        return await self._read(self._state.artifacts[path])
