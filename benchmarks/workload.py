"""The "chat" workload, for every runtime alike. It needs only the standard library.

Sessions of five agents run at once. In each turn an agent shows the last 20 messages to a stand-in model, which
answers with one `speak` action as JSON. The runtime parses that and appends the message.
"""

import argparse
import gc
import json
import os
import resource
import sys
import time

AGENTS = [f"agent{number}" for number in range(5)]
WINDOW = 20


def line(session, turn):
    """80 characters that say where they belong, so that a lost or doubled turn is noticed."""
    return f"{session:06}:{turn:07} Before we choose a way through, let us put all our maps together."


def use_one_core():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def peak_mb():
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


class Chat:
    """One measured run. The clock starts at the first model call, so building the sessions is left out."""

    def __init__(self):
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("sessions", type=int)
        parser.add_argument("turns", type=int, help="in each session")
        parser.add_argument("--latency", type=float, default=0.0, help="seconds for each model call")
        options = parser.parse_args()
        self.sessions, self.turns, self.latency = options.sessions, options.turns, options.latency
        self._taken = [0] * self.sessions
        self._started = None
        use_one_core()
        # As a run of that many sessions does; every peer gets it too.
        gc.set_threshold(max(100_000, 400 * self.sessions), 20, 20)

    def spare_thread_switches(self):
        """For a peer that runs faster this way."""
        sys.setswitchinterval(1.0)

    def begin(self):
        self._started = self._started or time.perf_counter()

    def answer(self, window_length, last_message):
        self.begin()
        session, turn = int(last_message[:6]), int(last_message[7:14])
        assert turn == self._taken[session], "a turn was lost or doubled"
        assert window_length == min(turn + 1, WINDOW), "the window is wrong"
        self._taken[session] += 1
        return f'{{"action": "speak", "text": "{line(session, turn + 1)}"}}'

    def rate(self):
        """Call it once everything is stored."""
        elapsed = time.perf_counter() - self._started
        assert self._taken == [self.turns] * self.sessions
        return round(self.sessions * self.turns / elapsed)

    def report(self, rate, store=None, empty_bytes=0, **more):
        if store:
            more["bytes_per_turn"] = round((store.stat().st_size - empty_bytes) / (self.sessions * self.turns))
        print(json.dumps({"turns_per_s": rate, "peak_mb": peak_mb(), **more}))
