"""Makes the stores in format_1/ with the release that defined store format 1, and records what it reads from them.

    git worktree add ../format-1 9ed041e
    python tests/released/make_format_1.py ../format-1 [NAME...]

It needs the `test` extra, and refuses any other commit. With no names it makes every store. Name one to add it, and
leave the others as they are: a pinned store that no longer opens is a fault in the code, not in the store.

    NAME.db.xz, NAME.db-wal.xz   the files as the release left them, never edited
    NAME.json                    its digests, and those that it resumes to
    NAME.rows.json.xz            every table

The release runs on relative paths, with the host name "host" and a clock that is set back to the start of 2025. So
a store says nothing of the machine that made it, and the leases of killed processes have run out wherever it is opened.
"""

import contextlib
import json
import lzma
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

COMMIT = "9ed041eb972a9ce81311cce9f862549750b863ab"
TABLES = (
    *("turns", "messages", "memories", "artifacts", "ledger", "wakeups", "events", "entities", "sessions", "web"),
    *("runs", "publications", "audit", "residents", "purchases", "lineage"),
    *("moves", "scores", "outcomes", "environment", "measures", "entity_measures", "interactions", "summary"),
)
GAMES = ("fishery", "maze", "naming_game", "rumour")
PLUGINS = {"killed": ("--plugin", "courier.py"), "gauge": ("--plugin", "gauge.py")}
DISGUISE = f"""
import socket, time
socket.gethostname = lambda: "host"
time.time_ns = lambda real=time.time_ns: real() - {time.time_ns() - 1_735_689_600 * 10**9}
time.time = lambda: time.time_ns() / 1e9
"""

if len(sys.argv) < 2:
    sys.exit(__doc__)
CHECKOUT = Path(sys.argv[1]).resolve()
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "tests")]
os.environ["PYTHONPATH"] = str(CHECKOUT)

from model_server import Error, Hang, ModelServer, Say  # noqa: E402
from pinned import FOLDER, PAID, answer, digests, read_table, unpack  # noqa: E402
from served import Served, eventually, talker  # noqa: E402

import nullspace  # noqa: E402


class Release:
    """The released `nullspace` command, run in the current folder."""

    def __init__(self, prelude):
        entry = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]["nullspace"]
        module, function = entry.split(":")
        self.command = (sys.executable, "-c", f"{prelude}\nfrom {module} import {function}\n{function}()")

    def start(self, *arguments, env=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self.command, *map(str, arguments)], env=env, encoding="utf-8", **pipes)

    def __call__(self, *arguments, expect=0):
        process = self.start(*arguments)
        out, errors = process.communicate()
        assert process.returncode == expect, out + errors
        return out


def make_village(cli, db, server):
    cli("run", "village.yaml", "--db", db, "--max-spend", 680, expect=1)


def make_game(cli, db, server):
    """Runs a shipped game until it has spent half of what it needs."""
    name = Path(db).stem
    spent = sum(session["spent"] for session in json.loads(cli("run", name, "--json"))["sessions"])
    cli("run", name, "--db", db, "--max-spend", spent // 2, expect=1)


def make_gauge(cli, db, server):
    cli("run", "gauge.yaml", "--db", db, *PLUGINS["gauge"], "--max-spend", 4, expect=1)


def make_killed(cli, db, server):
    cli("run", "killed.yaml", "--db", db, *PLUGINS["killed"], expect=-signal.SIGKILL)


def make_alone(cli, db, server):
    cli("resident", "init", "scout", "--db", db)
    cli("resident", "bind", "scout", "--owner", "laptop", "--db", db)
    cli("resident", "stop", "scout", "--db", db)
    cli("resident", "start", "scout", "--db", db)
    script = DISGUISE + Path("alone.py").read_text("utf-8")
    assert subprocess.run([sys.executable, "-c", script, db, "first", "fatal"]).returncode == -signal.SIGKILL


def make_models(cli, db, server):
    book = {
        "command": sys.executable,
        "args": [str(CHECKOUT / "tests/models/notebook_server.py")],
        "env": {"NOTEBOOK": "notebook", "NOTEBOOK_TOKEN": "not-a-secret"},
        "allow": ["jot"],
    }
    Path("tools.json").write_text(json.dumps({"mcpServers": {"book": book}}))
    first = {
        "talker": [Say("not json"), Error(400), Say(input_tokens=300, cache_read_tokens=200)],
        "keeper": [
            Say({"action": "choose_next", "agenda": "take notes"}),
            Say({"action": "call_tool", "tool": "book.jot", "arguments": '{"line": "begun"}'}),
            Say({"action": "speak", "text": "The meeting is open."}),
        ],
    }
    server.answer(lambda request: (first[request.body["model"]] or [answer(request)]).pop(0))
    cli("run", "models.yaml", "--db", db, "--tools", "tools.json", *PAID)


def make_models_killed(cli, db, server):
    kill_during_a_call(cli, server, 8, "run", "models.yaml", "--db", db, *PAID)


def make_scaled(cli, db, server):
    cli("run", "scaled.yaml", "--db", db, "--model", "openai/talker", *PAID)


def make_scaled_killed(cli, db, server):
    kill_during_a_call(cli, server, 3, "run", "scaled.yaml", "--db", db, "--model", "openai/talker", *PAID)


def kill_during_a_call(cli, server, answered, *arguments):
    server.answer(*[answer] * answered, Hang())
    process = cli.start(*arguments)
    hung = server.hanging.wait(60)
    process.kill()
    assert hung, process.communicate()
    process.wait()


def make_sweep(cli, db, server):
    cli("sweep", "sweep.yaml", "--db", db, "--seeds", 2, "--jobs", 1)
    changes = ("--seed", 9, "--directive", "Ada=Forgive.", "--set", "entities.Bo.mind=tit_for_tat", "--say", "Be kind.")
    cli("fork", "--db", db, "--session", "sweep-rounds=6-1", "--cycle", 2, *changes)


def make_served(cli, db, server):
    """Serves twice, the first time with paid models off."""
    worker = Served(cli, *PAID[2:], db=db)
    try:
        entities = [talker("Ada", heartbeat=0.3), {"name": "Bo", "model": "openai/talker"}]
        residents = [{"name": "Iris", "remote": True}]
        worker.create("lobby", scenario={"until": {"forever": True}, "entities": entities, "residents": residents})
        worker.create("paused", scenario={"until": {"forever": True}, "entities": [talker("Cy", heartbeat=0.3)]})
        worker.command("paused", pause=True)
        worker.command("lobby", key="gift", add_treasury=7)
        eventually(lambda: "barred" in json.dumps(worker.rows("lobby", "events")))
    finally:
        worker.end(signal.SIGTERM)
    credential = cli("session", "credential", "lobby", "Iris", "--db", db).strip()
    worker = Served(cli, *PAID, db=db)
    try:
        post, headers = {"key": "first", "text": "Minutes."}, {"Authorization": f"Bearer {credential}"}
        receipt = worker.call("POST", "board/publications", post, headers=headers)
        eventually(lambda: "Where is the key?" in json.dumps(worker.rows("lobby", "messages")))
    finally:
        worker.end(signal.SIGTERM)
    return {"credential": credential, "receipt": receipt}


MAKERS = {
    "village": make_village,
    **dict.fromkeys(GAMES, make_game),
    "gauge": make_gauge,
    "killed": make_killed,
    "alone": make_alone,
    "models": make_models,
    "models_killed": make_models_killed,
    "scaled": make_scaled,
    "scaled_killed": make_scaled_killed,
    "sweep": make_sweep,
    "served": make_served,
}


def pin(name, server):
    for source in (*FOLDER.glob("*.yaml"), *FOLDER.glob("*.py")):
        shutil.copy(source, ".")
    server.answer(answer)
    expected = MAKERS[name](Release(DISGUISE), f"{name}.db", server) or {}
    for file in Path(f"{name}.db"), Path(f"{name}.db-wal"):
        (FOLDER / f"{file}.xz").unlink(missing_ok=True)
        if file.exists():
            (FOLDER / f"{file}.xz").write_bytes(lzma.compress(file.read_bytes()))

    cli, db = Release(""), unpack(name, Path("copy"))
    cli("verify", "--db", db)
    run = nullspace.read_run(db)
    expected |= {"digests": digests(run), "counted": run.counted}
    rows = {table: read_table(db, table) for table in TABLES}
    if name == "alone":
        (expected["resident"],) = json.loads(cli("resident", "status", "scout", "--db", db, "--json"))["residents"]
        for table in "runs", "publications", "audit":
            lines = cli("resident", "export", "scout", "--table", table, "--db", db).splitlines()
            expected[table] = [json.loads(line) for line in lines]
    elif name != "served" and not run.ok:
        server.answer(answer)
        cli("resume", "--db", db, *PAID, *PLUGINS.get(name, ()))
        expected["resumed"] = digests(nullspace.read_run(db))
    (FOLDER / f"{name}.rows.json.xz").write_bytes(lzma.compress(json.dumps(rows).encode()))
    (FOLDER / f"{name}.json").write_text(json.dumps(expected, indent=2) + "\n")


def main():
    def git(*arguments):
        return subprocess.check_output(["git", "-C", CHECKOUT, *arguments], encoding="utf-8").strip()

    if git("rev-parse", "HEAD") != COMMIT or git("status", "--porcelain", "--untracked-files=no"):
        sys.exit(f"{CHECKOUT} is not an unchanged checkout of {COMMIT}")
    assert Path(nullspace.__file__).is_relative_to(CHECKOUT)
    for name in sys.argv[2:] or MAKERS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), ModelServer() as server:
            os.environ.update(server.environment)
            pin(name, server)
        print(name)


if __name__ == "__main__":
    main()
