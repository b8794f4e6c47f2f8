"""What a user would write in Python, each run as a process in the folder that has the scenario and the store.

python -m benchmarks.growth.programs NAME SIZE
"""

import asyncio
import importlib
import sys

import nullspace
from nullspace import research


def read_study(_size):
    study = research.read_study("run.db")
    assert study.summary and study.contrasts and all(part.contrasts for part in study.by_group.values())


def run(_size):
    assert nullspace.run("scenario.json", db="python.db").ok


def run_and_read(_size):
    importlib.import_module(f"{__package__}.plugin")
    played = nullspace.run("scenario.json", db="python.db")
    assert played.ok
    for session in played.sessions:
        history = played.history(session.name)
        assert list(history.rows("moves")) or list(history.rows("calls"))


def ask(_size):
    assert nullspace.ask("run.db", "Are you sure?", answer=["yes", "no"]).ok


def fork_and_diff(size):
    research.fork("run.db", round=20 * size, say="We have little time.", name="python")
    assert research.diff("run.db", "python").parting


def live_sessions(size):
    async def main():
        scenario = nullspace.load_scenario("scenario.json")
        async with nullspace.open_worker("python.db") as worker:
            for number in range(100 * size):
                await worker.create(scenario, name=f"user-{number}")
            page = await worker.sessions()
            listed = list(page.sessions)
            while page.next:
                page = await worker.sessions(after=page.next)
                listed += page.sessions
            assert len(listed) == 100 * size
            for each in listed:
                await worker.session(each.name).status()
                assert await worker.session(each.name).delete()

    asyncio.run(main())


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
