"""What the model path costs beside the model: HTTP calls, their record, and replay.

    python -m benchmarks.models [--sessions 1000] [--turns 10] [--delay 0.2]

The server is the tests' own, in another process. Only this process's CPU time is counted.
"""

import argparse
import itertools
import multiprocessing
import os
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import nullspace
from tests.model_server import ModelServer, Say

PROVIDERS = ("openai", "anthropic")


def serve(pipe: Connection, delay_s: float) -> None:
    numbers = itertools.count()

    def answer(_request: object) -> Say:
        server.requests.clear()
        number = next(numbers)
        return Say({"action": "speak", "text": f"On item {number}, I side with plan {number % 97}."}, delay_s=delay_s)

    with ModelServer(answer) as server:
        pipe.send(server.environment)
        pipe.recv()


def timed(label: str, scenario: nullspace.Scenario, db: Path, **settings: object) -> nullspace.Run:
    started, cpu = time.perf_counter(), time.process_time()
    run = nullspace.run(scenario, db=db, **settings)
    wall_s, cpu_s = time.perf_counter() - started, time.process_time() - cpu
    assert run.ok and sum(session.messages for session in run.sessions) == run.turns
    rate, cpu_ms, size = run.turns / wall_s, 1000 * cpu_s / run.turns, db.stat().st_size / run.turns
    print(f"{label:10} {rate:7,.0f} turns/s {cpu_ms:6.2f} ms of CPU {size:7,.0f} bytes a turn")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--delay", type=float, default=0.2)
    parser.add_argument("--providers", nargs="+", default=PROVIDERS)
    options = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, options.delay), daemon=True).start()
    os.environ.update(ours.recv())
    with tempfile.TemporaryDirectory() as folder:
        for provider in options.providers:
            entities = [{"name": name, "model": f"{provider}/m"} for name in ("Ada", "Bo", "Cy", "Di", "Ed")]
            scenario = nullspace.build_scenario(
                until={"turns": options.turns}, copies=options.sessions, entities=entities, session={"compute": "$1000"}
            )
            paid = {"max_spend": "$100000", "prices": f"{provider}/m=1/1", "model_concurrency": options.sessions}
            live = timed(provider, scenario, Path(folder, f"{provider}.db"), **paid)
        assert timed("replay", scenario, Path(folder, "replay.db"), replay=live.db).sessions == live.sessions


if __name__ == "__main__":
    main()
