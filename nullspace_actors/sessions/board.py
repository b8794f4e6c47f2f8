"""A session as the board of one resident. The board fences for itself, whatever the writer has checked."""

from nullspace_actors.actions.speak import check_speech, kept_private
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.history.residents import Published
from nullspace_actors.residency.results import NotSent, ResidencyStopped
from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import Json, from_text
from nullspace_actors.residents.guard import Found, NotFound
from nullspace_actors.scenario.residents import Post
from nullspace_actors.sessions.live import LiveSession
from nullspace_actors.state.residents import residents_of
from nullspace_actors.validation import InvalidValue, read_exact


class SessionBoard:
    shares_the_journal = True

    def __init__(self, session: LiveSession, name: str) -> None:
        self._session = session
        self._member = residents_of(session.state)[name]
        self._name = name

    def post(self, key: str, payload: Json, generation: int | None = None) -> Json:
        """Speaks as the resident, once for each key. `payload` is text, or has `text`, `to` and `reply_to`."""
        session, residency = self._session, self._member.residency
        superseded = generation not in (None, residency.generation)
        if superseded or residency.status == "stopped" or session.state.switch == "STOPPED":
            raise ResidencyStopped
        if key not in self._member.receipts:
            if session.state.ended:
                raise NotSent("the session has ended")
            try:
                post = read_exact(Post, {"text": payload} if isinstance(payload, str) else payload)
            except InvalidValue as error:
                raise NotSent(str(error)) from None
            said = check_speech(session.state, post.text, post.to, post.reply_to, self._name)
            if isinstance(said, Refusal):
                raise NotSent(said.reason)
            if not self._member.remote:  # whose posts come through the inbox, in order with its stops
                session.journal.fence()
            said = kept_private(said, session.scenario.session)
            session.record(Published(session.clock.now_ms(), self._name, key, said))
        return self.receipt_for(key)

    def receipt_for(self, key: str) -> Json:
        """None if nothing was published under the key. It answers after a stop too."""
        return from_text(self._member.receipts.get(key))

    async def send(self, publication: Publication) -> Json:
        return self.post(publication.key, publication.payload, publication.generation)

    async def look_up(self, publication: Publication) -> Found | NotFound:
        receipt = self.receipt_for(publication.key)
        return NotFound() if receipt is None else Found(receipt)
