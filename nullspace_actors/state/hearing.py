"""Counts the speech that only some could hear, so that the others can be shown a session without it."""

from collections.abc import Collection

from attrs import Factory, define


@define
class Hearing:
    private: int = 0  # how many messages only some could hear
    private_heard: dict[str, int] = Factory(dict)  # how many of those each one heard or said
    known_only_to: dict[str, list[str]] = Factory(dict)  # for each person who has spoken only in private

    def count_private(self, hearers: Collection[str]) -> None:
        self.private += 1
        for name in hearers:
            self.private_heard[name] = self.private_heard.get(name, 0) + 1

    def unheard(self, name: str) -> int:
        """How many messages this entity or resident could not hear."""
        return self.private - self.private_heard.get(name, 0)

    def introduce(self, person: str, audience: Collection[str] | None, *, is_new: bool) -> None:
        """A person from outside is known to those who have heard them."""
        if audience is None:
            self.known_only_to.pop(person, None)
        elif is_new or person in self.known_only_to:
            self.known_only_to[person] = sorted({*self.known_only_to.get(person, ()), *audience})

    def unknown_to(self, name: str) -> frozenset[str]:
        return frozenset(person for person, hearers in self.known_only_to.items() if name not in hearers)

    def knows(self, name: str, other: str) -> bool:
        return other not in self.known_only_to or name in self.known_only_to[other]
