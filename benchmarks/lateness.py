"""How long after it is due a turn starts, in a worker whose sessions all talk while a client polls their list.

Each session has five entities at the default gap and heartbeat. The times come from the stored log.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.serving import ring, serving
from nullspace_actors.history import fold
from nullspace_actors.history.codec import decode
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.state.session import SessionState
from stores import open_reader

SETTLE_S = 5


def lateness_ms(db, since):
    with open_reader(db) as reader:
        for stored in reader.sessions():
            state = SessionState()
            for body in reader.log(stored):
                event = decode(body)
                if isinstance(event, TurnEnded) and stored.started_at + event.t_ms / 1000 >= since:
                    yield event.t_ms - event.took_ms - state.entities[event.entity].due_ms
                fold.apply(state, event, body)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=int, nargs="?", default=1_000)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--together", action="store_true", help="start all at one instant, so that they stay in step")
    options = parser.parse_args()
    copies = options.sessions if options.together else 1
    with tempfile.TemporaryDirectory() as folder:
        with serving(db := Path(folder, "talk.db")) as server:
            for number in range(options.sessions // copies):
                server.post("sessions", name=f"talk{number}", copies=copies, until={"forever": True}, entities=ring())
            time.sleep(SETTLE_S)
            since, _ = time.time(), server.process.cpu_percent()
            for _ in range(options.seconds):
                server.get("sessions")
                time.sleep(1)
            took_s, use = time.time() - since, {"cpu_percent": server.process.cpu_percent(), "mb": server.megabytes()}
        late = list(lateness_ms(db, since))
    cuts = statistics.quantiles(late, n=100)
    figures = {"p50_ms": cuts[49], "p99_ms": cuts[98], "max_ms": max(late), "turns_per_s": round(len(late) / took_s)}
    print(json.dumps({"sessions": options.sessions, **figures, **use}))


if __name__ == "__main__":
    main()
