"""The numbers by which a model knows messages. The session's ids would show, by their gaps, what it could not hear."""

from collections.abc import Iterable

from attrs import frozen

from nullspace_actors.history.outcomes import Refusal


@frozen
class MessageNumbers:
    """Numbers the messages with these ids, in order, from `first`."""

    first: int = 1
    ids: tuple[int, ...] = ()

    @classmethod
    def ending_at(cls, heard: int, ids: Iterable[int]) -> "MessageNumbers":
        """The latest message gets the count of all that were heard, so a message keeps its number between turns."""
        ordered = tuple(sorted(set(ids)))
        return cls(heard - len(ordered) + 1, ordered)

    def by_id(self) -> dict[int, int]:
        return {message_id: number for number, message_id in enumerate(self.ids, self.first)}

    def id_of(self, number: int) -> int | Refusal:
        if 0 <= number - self.first < len(self.ids):
            return self.ids[number - self.first]
        return Refusal(f"there is no message {number} to reply to")
