import pytest
from conftest import Cli
from served import Served


@pytest.fixture(scope="module")
def shared_cli(tmp_path_factory):
    runner = Cli(tmp_path_factory.mktemp("served"))
    yield runner
    for process in runner.started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def worker(shared_cli):
    return Served(shared_cli, "--max-streams", 8)
