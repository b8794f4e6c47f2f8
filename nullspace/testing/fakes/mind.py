"""A mind whose turn stays open for as long as a test needs."""

import trio

from nullspace_actors.actions.idle import Wait
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer


class FakeMind:
    """Gives its answers in order, and then waits. An exception is raised, and `...` thinks until it is cancelled.

    Its place is the entity's count of turns, so it gives the same answer when a turn is taken again.
    """

    def __init__(self, *answers: object) -> None:
        self.answers = answers
        self.observations: list[Observation] = []
        self.stalled = trio.Event()
        self.cancellations = 0

    async def __call__(self, observation: Observation) -> Answer:
        self.observations.append(observation)
        answer = self.answers[observation.turn] if observation.turn < len(self.answers) else Wait()
        if isinstance(answer, Exception):
            raise answer
        if answer is ...:
            self.stalled.set()
            try:
                await trio.sleep_forever()
            finally:
                self.cancellations += 1
        return answer  # type: ignore[return-value]
