"""A receiver for a resident's publications."""

from nullspace_actors.residency.state import Publication
from nullspace_actors.residency.values import Json
from nullspace_actors.residents.guard import CannotSay, Found, NotFound


class FakeBoard:
    """Takes each key once. With `can_say=False` it answers no look-up, so the operator must resolve it."""

    def __init__(self, *, can_say: bool = True) -> None:
        self._can_say = can_say
        self._receipts: dict[str, Json] = {}
        self.payloads: list[Json] = []

    async def send(self, publication: Publication) -> Json:
        """Keeps the publication, unless it has one with that key, and returns a receipt."""
        if publication.key not in self._receipts:
            self.payloads.append(publication.payload)
            self._receipts[publication.key] = {"id": len(self.payloads)}
        return self._receipts[publication.key]

    async def look_up(self, publication: Publication) -> Found | NotFound | CannotSay:
        """Says whether it has the publication's key."""
        if not self._can_say:
            return CannotSay()
        return Found(self._receipts[publication.key]) if publication.key in self._receipts else NotFound()
