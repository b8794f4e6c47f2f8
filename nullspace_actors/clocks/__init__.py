"""Each session has its own clock: the wall clock in a worker, a discrete-event clock in a scenario."""

from nullspace_actors.clocks.protocol import END_OF_TIME, Clock, Rank, WakeSignal
from nullspace_actors.clocks.virtual import VirtualClock
from nullspace_actors.clocks.wall import WallClock

__all__ = ["END_OF_TIME", "Clock", "Rank", "VirtualClock", "WakeSignal", "WallClock"]
