import subprocess
import sys
from importlib.metadata import entry_points

USERS_TESTS = """
import pytest, trio
from nullspace import Settings, build_scenario
from nullspace.runs.running import start_run

@pytest.mark.trio
async def test_order(virtual_time):
    order = []
    async def runner(number):
        await trio.sleep(3600)
        order.append(number)
    async with trio.open_nursery() as nursery:
        for number in range(9):
            nursery.start_soon(runner, number)
    print("order", order)

@pytest.mark.trio
async def test_a_cancel_reaches_the_mind(virtual_time, memory_store, fake_mind, fake_board, fake_provider):
    scenario = build_scenario(until="1m", entities=[{"name": "Ada", "mind": "fake"}])
    async with trio.open_nursery() as nursery:
        nursery.start_soon(start_run, memory_store, [scenario], Settings(minds={"fake": fake_mind}))
        await fake_mind.stalled.wait()
        nursery.cancel_scope.cancel()
    assert fake_mind.cancellations == 1
"""


def test_the_fixtures_work_in_a_users_project(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    plugin = [] if entry_points(group="pytest11", name="nullspace") else ["-p", "nullspace_console.pytest_plugin"]

    def order_with(seed):
        command = [sys.executable, "-m", "pytest", "-qs", *plugin, f"--nullspace-seed={seed}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "2 passed" in done.stdout, done.stdout + done.stderr
        return done.stdout.partition("\n")[0]

    assert order_with(1) == order_with(1) != order_with(2)


def test_loading_the_plug_in_imports_none_of_the_runtime():
    program = "import sys, nullspace_console.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"trio", "nullspace", "nullspace_actors", "stores", "supervisors"} & set(loaded)
