import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings
from model_server import ModelServer

import nullspace

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and every process that a test starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Cli:
    """The `nullspace` command, as a real process in the test's own folder."""

    command = (sys.executable, "-m", "nullspace_console")

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, *arguments, expect=0, env=None, **options):
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def start(self, *arguments, env=None):
        process = subprocess.Popen(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.started.append(process)
        return process

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def rows(self, db, table):
        return [json.loads(line) for line in self("export", "--db", db, "--table", table).stdout.splitlines()]

    def write(self, name, text):
        path = self.folder / name
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path


def _cli_in(folder):
    runner = Cli(folder)
    yield runner
    for process in runner.started:
        process.kill()
        process.communicate()


@pytest.fixture
def cli(tmp_path):
    yield from _cli_in(tmp_path)


@pytest.fixture(scope="session")
def shared_cli(tmp_path_factory):
    """For a process that several tests use."""
    yield from _cli_in(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def play(tmp_path):
    """Runs a scenario's text through the Python API, and gives the `Run`."""

    def run(text, **options):
        path = tmp_path / "scenario.yaml"
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        options.setdefault("db", tmp_path / f"run-{len(list(tmp_path.glob('run-*.db')))}.db")
        return nullspace.run(path, **options)

    return run


@pytest.fixture
def server(monkeypatch):
    """Every provider, in this process and in its children, leads to this server."""
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
