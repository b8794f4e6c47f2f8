"""The effect that records the web's answer, so that no resume or export asks again."""

from attrs import frozen

from nullspace_actors.history.base import Effect, recorded
from nullspace_actors.state.rows import WebResult
from nullspace_actors.state.session import SessionState


@recorded
@frozen
class Fetched(Effect):
    kind = "fetched"
    action: str
    request: str
    text: str
    ok: bool = True

    def apply(self, state: SessionState, actor: str) -> None:
        result = state.entities[actor].web = WebResult(
            state.now_ms, actor, self.action, self.request, self.ok, self.text
        )
        state.report(result)

    def recollection(self) -> str:
        """The request without the page's text, since a memory is shown as the entity's own."""
        deed = f"I opened {self.request}" if self.action == "browse" else f"I searched the web for {self.request}"
        return f"{deed}." if self.ok else f"{deed}, but {self.text}."
