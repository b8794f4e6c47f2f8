"""Kills a real `nullspace` process again and again, on a real file, and checks the store after each kill.

python -m benchmarks.kills --kills 200

Two things count as acknowledged: a line of the transcript, and an operator's command that the store has taken. Half
of the stores run on a loopback model, whose own count of its bills is checked against the spending cap.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import trio
from attrs import define

import nullspace
from benchmarks.rough_model import OUTPUT_TOKENS, PRICE, RoughModel
from nullspace.testing import verify
from stores import open_reader, open_store
from supervisors.inbox import post_command
from tests.model_server import ModelServer

SCRIPTED = """
name: busy
until: {turns: %d}
entities:
  - {name: Ada, mind: numberer}
  - {name: Bo, repeat: true, script: [{action: write_artifact, path: /room/a, content: x}, {crash: boom, takes: 1s}]}
  - {name: Cy, repeat: true, script: [{action: speak, to: [Iris], text: go on, takes: 2s}, {raw: x}, wait]}
residents:
  - {name: Iris, repeat: true, script: [{kind: continue, step: {publish: done}, takes: 9s}, {kind: wait, for: 1m}]}
"""
ON_MODELS = """
name: busy
until: {rounds: %d}
session: {window: 4}
entities:
  - {name: Pro, model: MODEL}
  - {name: Voter, count: 3, group: voters, model: MODEL}
  - {name: Agent, group: voters, mind: asker}
residents:
  - {name: Iris, model: MODEL}
phases:
  - {name: argue, who: Pro, cycles: 2, actions: [speak]}
  - {name: react, who: voters, order: together, actions: [speak, wait]}
questions:
  - {name: support, ask: How far do you agree?, of: Pro, answer: {min: 1, max: 7}, when: [each_round]}
""".replace("MODEL", f"{{name: openai/rough, max_output_tokens: {OUTPUT_TOKENS}}}")
PLUGIN = Path(__file__).with_name("kills_minds.py")
NUMBERED = re.compile(r"note-\d+\.")
AMPLE_CREDITS = 10**9


@define
class Totals:
    kills: int = 0
    kills_on_models: int = 0
    kills_in_calls: int = 0  # while the server held a request
    halts_at_the_cap: int = 0
    stores: int = 0
    lines: int = 0
    commands: int = 0
    requests: int = 0


class Lost(AssertionError):
    pass


class TormentedStore:
    """One store, from its start to its end. Commands change its history, so only one without them is compared."""

    def __init__(self, db: Path, scenario: Path, server: ModelServer, totals: Totals, random: Random) -> None:
        self.db, self._scenario, self._server, self._totals, self._random = db, scenario, server, totals, random
        self._on_models = scenario.stem == "on_models"
        self._model = RoughModel(random.randrange(2**32))
        self._cap = self._posted = 0
        server.answer(self._model)

    def run_and_kill(self, *, with_command: bool) -> None:
        """A process on models gets little to spend, and one in six is left to run until it halts at its cap."""
        random, totals, is_new = self._random, self._totals, not self.db.exists()
        counted = 0 if is_new else nullspace.read_run(self.db).counted
        self._cap = max(self._cap, counted + random.randrange(10_000, 80_000))
        requests_before = self._model.requests
        with tempfile.TemporaryFile("w+") as output, self._start(output) as process:
            try:
                # One resume in five is killed blind, perhaps while it opens the store or recovers.
                blind = not is_new and random.random() < 0.2
                give_up_at = time.monotonic() + (random.random() if blind else 60)
                while process.poll() is None and time.monotonic() < give_up_at:
                    if self._model.requests > requests_before if self._on_models else output.tell():
                        break
                    time.sleep(0.002)
                if with_command:
                    trio.run(self._add_one_credit)
                time.sleep(random.random() * (0.3 if self._on_models else 0.1))
                if self._on_models and random.random() < 1 / 6:
                    process.wait(60)
                elif self._on_models and not blind and random.random() < 0.7:
                    while process.poll() is None and not self._server.at_once:
                        time.sleep(0.002)
            finally:
                in_a_call = self._server.at_once > 0
                process.kill()
            killed = process.wait() == -signal.SIGKILL
            output.seek(0)
            printed = output.read()
        if process.returncode == 1 and nullspace.read_run(self.db).sessions[0].reason == "cap_reached":
            totals.halts_at_the_cap += 1
        elif process.returncode and not killed:
            raise Lost(f"the process could not go on: exit status {process.returncode}\n{printed[-1_000:]}")
        totals.kills += killed
        totals.kills_on_models += killed and self._on_models
        totals.kills_in_calls += killed and in_a_call
        totals.lines += len(shown := set(NUMBERED.findall(printed)))
        self._check(shown)

    def finish(self) -> tuple[str, list[object]]:
        """Runs it to its end. Gives its digest and the answers to its questions."""
        self._cap = AMPLE_CREDITS
        with self._start(subprocess.DEVNULL) as process:
            if process.wait():
                raise Lost(f"the run could not be finished: exit status {process.returncode}")
        self._check(set())
        run = nullspace.read_run(self.db)
        if self._model.billed > run.counted:
            raise Lost(f"the server billed {self._model.billed} credits, and only {run.counted} were counted")
        if self._on_models and any(turn.status == "failed" for turn in run.history().turns):
            raise Lost("a model's turn has failed")
        self._totals.commands += self._posted
        self._totals.requests += self._model.requests
        return run.sessions[0].digest, list(run.history().answers)

    @property
    def is_finished(self) -> bool:
        return self.db.exists() and nullspace.read_run(self.db).sessions[0].finished

    def _start(self, output: object) -> subprocess.Popen:
        command = [
            sys.executable,
            "-m",
            "nullspace_console",
            *(["resume"] if self.db.exists() else ["run", self._scenario]),
        ]
        command += ["--db", self.db, "--plugin", PLUGIN]
        if self._on_models:
            command += ["--price", PRICE, "--max-spend", str(self._cap)]
        environment = os.environ | self._server.environment
        return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)

    async def _add_one_credit(self) -> None:
        async with open_store(self.db, create=False) as store:
            await post_command(store, "busy", {"add_treasury": 1})
        self._posted += 1

    def _check(self, shown: set[str]) -> None:
        if violations := verify(self.db).violations:
            raise Lost(str(violations[0]))
        with open_reader(self.db) as reader:
            (session,) = reader.sessions()
            stored = set(NUMBERED.findall(b"".join(reader.log(session)).decode()))
            kept, carried_out = reader.db.execute("SELECT count(*), total(outcome = '') FROM commands").fetchone()
            treasury = reader.summary(session).treasury
        if shown - stored:
            raise Lost(f"{min(shown - stored)} was shown, and the store does not hold it")
        if kept != self._posted or carried_out != treasury:
            raise Lost(
                f"of {self._posted} commands, {kept} are kept, {carried_out:.0f} closed and {treasury} in effect"
            )
        if self._model.billed > self._cap:
            raise Lost(f"the server billed {self._model.billed} credits under a cap of {self._cap}")


def kill_repeatedly(kills: int, *, turns: int = 4_000, rounds: int = 20, each_store: int = 20, seed: int = 0) -> Totals:
    """Takes stores on models and scripted ones in turn. Half of each kind also get commands."""
    totals, random = Totals(), Random(seed)
    with tempfile.TemporaryDirectory() as name, ModelServer() as server:
        scenarios = [Path(name, "on_models.yaml"), Path(name, "scripted.yaml")]
        calm = {}
        for path, text in zip(scenarios, (ON_MODELS % rounds, SCRIPTED % turns), strict=True):
            path.write_text(text, encoding="utf-8")
            calm[path] = TormentedStore(path.with_suffix(".db"), path, server, Totals(), random).finish()
        while totals.kills < kills:
            path, with_commands = scenarios[totals.stores % 2], totals.stores % 4 in (1, 2)
            store = TormentedStore(Path(name, f"{totals.stores}.db"), path, server, totals, random)
            most_kills = min(totals.kills + each_store, kills)
            while totals.kills < most_kills and not store.is_finished:
                store.run_and_kill(with_command=with_commands)
            if store.finish() != calm[path] and not with_commands:
                raise Lost("the history or the answers differ from those of a run which was never killed")
            totals.stores += 1
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--each-store", type=int, default=20, help="the most kills of one store")
    parser.add_argument("--seed", type=int, default=0, help="give each part of a campaign its own")
    given = parser.parse_args()
    done = kill_repeatedly(given.kills, each_store=given.each_store, seed=given.seed)
    print(f"{done.kills} kills over {done.stores} stores. `verify` passed after each.")
    print(f"All {done.lines:,} numbered lines that were shown, and all {done.commands} commands, were in the store.")
    print(f"{done.kills_on_models} kills were of sessions on models, {done.kills_in_calls} of them during a call.")
    print(f"The server got {done.requests:,} requests, and kept every cap. {done.halts_at_the_cap} runs met theirs.")
