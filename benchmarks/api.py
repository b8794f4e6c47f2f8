"""The median time of API calls: on a store with many sessions, and on pages of a very long session and shorter ones."""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import nullspace
from benchmarks.serving import elapsed_ms, ring, serving

REPEATS = 7
SHORTER = {"short": 200, "medium": 2_000}  # in turns; the short one gets no reading index
TRANSCRIPT = "messages,turns,events,artifacts,moves"


def median_ms(calls):
    return {f"{name}_ms": statistics.median(elapsed_ms(call) for _ in range(REPEATS)) for name, call in calls.items()}


def reader(server):
    return lambda path, /, **query: lambda: server.get(path, **query)


def store_calls(server, sessions):
    read = reader(server)
    return {
        "worker": read("worker"),
        "list": read("sessions"),
        "list_deep": read("sessions", offset=max(0, sessions - 50)),
        "list_search": read("sessions", q="99", state="ACTIVE"),
        "command": lambda: server.post("sessions/idle-1/commands", add_treasury=1),
        "create": lambda: server.post("sessions", entities=ring(first_turn="30d")),
    }


def page_calls(server, turns):
    read, rows, turn = reader(server), "sessions/talk/rows", f"sessions/talk/turns/{turns // 2 - 1}"
    middle = server.get(turn)["turn"]
    return {
        "session": read("sessions/talk"),
        "rows_latest": read(rows),
        "rows_middle": read(rows, before=middle["seq"]),
        "rows_by_time": read(rows, tables="turns,wakeups", **{"from": middle["t"]}),
        "rows_sparse": read(rows, tables="events"),
        "rows_of_entity": read(rows, tables=TRANSCRIPT, entity="scribe", quiet="false", limit=120),
        "memories": read(rows, tables="memories", entity=middle["entity"], before=middle["seq"]),
        "turn": read(turn),
        "artifact": read("sessions/talk/artifact", path="/room/notes"),
        "observation": read("sessions/talk/observation", entity="scribe", turn=middle["number"]),
        "balances": read("sessions/talk/balances"),
        "search_no_match": lambda: search(server, TRANSCRIPT, "zebra"),
        "search_first_event": lambda: search(server, TRANSCRIPT, "opened"),
        "search_of_entity": lambda: search(server, TRANSCRIPT, "our maps", entity="scribe"),
        "search_memories": lambda: search(server, "memories", "zebra"),
    }


def search(server, tables, text, **more):
    """Follows the cursor through the whole session."""
    cursor = {}
    while cursor.get("before", 0) is not None:
        cursor = {"before": server.get("sessions/talk/rows", tables=tables, q=text, **more, **cursor)["before"]}


def index_fully(server):
    """Reads the session, and waits for the index that this sets off. Gives the seconds that each part took."""
    started = time.perf_counter()
    server.get("sessions/talk/balances")
    rows_done = time.perf_counter()
    server.get("sessions/talk/rows", tables="memories", limit=1)
    while server.cpu_percent(0.5) > 10 or server.get("sessions/talk/rows", tables="memories", q="zebra")["before"]:
        pass
    return {"index_s": round(rows_done - started, 1), "index_memories_s": round(time.perf_counter() - rows_done, 1)}


def copy_of_run(turns, kept, folder):
    """Runs a session of so many turns, unless `kept` has it from before."""
    writes = {"action": "write_artifact", "path": "/room/notes", "content": "What was said so far."}
    entities = [*ring(), {"name": "scribe", "heartbeat": "10m", "first_turn": 0, "repeat": True, "script": [writes]}]
    if not (run := kept / f"talk-{turns}.db").exists():
        nullspace.run(nullspace.build_scenario(name="talk", until={"turns": turns}, entities=entities), db=run)
    return shutil.copy(run, folder / f"served-{turns}.db")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=int, nargs="?", default=10_000)
    parser.add_argument("turns", type=int, nargs="?", default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the runs for the next time")
    options = parser.parse_args()
    figures = {"sessions": options.sessions, "turns": options.turns}
    with tempfile.TemporaryDirectory() as folder:
        for name, turns in (SHORTER | {"long": options.turns}).items():
            db = copy_of_run(turns, options.keep or Path(folder), Path(folder))
            sizes = {"store_mb": round(db.stat().st_size / 2**20, 1)}
            with serving(db) as server:
                figures[name] = index_fully(server) | median_ms(page_calls(server, turns))
            figures[name] |= sizes | {"indexed_store_mb": round(db.stat().st_size / 2**20, 1)}
        with serving(db) as server:
            idle = {"copies": options.sessions, "until": {"forever": True}, "entities": ring(first_turn="30d")}
            server.post("sessions", name="idle", **idle)
            figures |= median_ms(store_calls(server, options.sessions))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
