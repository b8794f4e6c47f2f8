import tracemalloc

import nullspace


def test_a_log_of_large_events_is_read_whole_and_a_little_at_a_time(tmp_path):
    write = {"action": "write_artifact", "path": "/room/book", "content": "0123456789" * 100_000}
    scenario = nullspace.build_scenario(
        until={"turns": 30}, entities=[{"name": "A", "repeat": True, "script": [write]}]
    )
    history = nullspace.run(scenario, db=tmp_path / "run.db").history()
    tracemalloc.start()
    try:
        versions = [row.version for row in history.rows("artifacts")]
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert versions == list(range(1, 31)) and peak_bytes < 28_000_000
