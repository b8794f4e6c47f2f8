"""What is imported, and when. Each test needs a process in which nothing has been imported yet."""

import subprocess
import sys
import textwrap

import pytest

UNUSED_BY_SCRIPTS = {
    "genai_prices",
    "httptools",
    "httpx2",
    "hypercorn",
    "importlib.metadata",
    "nullspace.adapters.providers.provider",
    "nullspace.live",
    "nullspace.models.service",
    "nullspace.research",
    "nullspace.testing",
    "nullspace_actors.models.prompts.entity",
    "nullspace_actors.models.resident",
    "nullspace_console.api",
    "pydantic",
    "rich.console",
    "starlette",
    "supervisors.hosting",
}


def printed_by(program, folder):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("scenario", ["greeting", "fishery"])
def test_a_run_of_scripts_or_shipped_minds_imports_no_heavy_module(tmp_path, scenario):
    program = f"""
        import atexit, sys
        from nullspace_console.cli import main

        atexit.register(lambda: print(*sys.modules))
        sys.argv = ["nullspace", "run", "{scenario}"]
        main()
    """
    imported = set(printed_by(program, tmp_path))
    assert "supervisors.session" in imported
    assert imported & UNUSED_BY_SCRIPTS == set()


def test_every_public_name_and_subpackage_is_found_on_first_use(tmp_path):
    program = """
        import nullspace

        assert set(nullspace.__all__) <= set(dir(nullspace))
        assert not hasattr(nullspace, "no_such_name")
        print(nullspace.models.inspect.__name__, nullspace.live.Obstacle.__name__)
        from nullspace import *

        print(open_worker.__name__)
    """
    assert printed_by(program, tmp_path) == ["inspect", "Obstacle", "open_worker"]


def test_nothing_is_first_imported_in_the_middle_of_a_simulation(tmp_path):
    program = """
        import sys

        import nullspace
        from nullspace.testing import FakeProvider, run_scenario, simulate

        async def trial():
            before = set(sys.modules)
            for name in nullspace.__all__:
                getattr(nullspace, name)
            scenario = nullspace.build_scenario(
                until={"turns": 2},
                entities=[{"name": "Ada", "model": "local/any"}],
                residents=[{"name": "Clerk", "model": "local/any"}],
                questions=[{"name": "mood", "ask": "How are you?"}],
            )
            await run_scenario(scenario, model_provider=FakeProvider())
            print(*(name for name in set(sys.modules) - before if name.startswith(("nullspace", "stores", "super"))))

        simulate(trial)
        print("done")
    """
    assert printed_by(program, tmp_path) == ["done"]
