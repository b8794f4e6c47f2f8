"""Kills a real `nullspace` process again and again, on a real file, and checks the store after each kill.

python -m benchmarks.kills --kills 200

Two things count as acknowledged: a line of the transcript, and an operator's command that the store has taken.
"""

import argparse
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
from nullspace.testing import verify
from stores import open_reader, open_store
from supervisors.inbox import post_command

SCENARIO = """
name: busy
until: {turns: %d}
entities:
  - {name: Ada, mind: numberer}
  - {name: Bo, repeat: true, script: [{action: write_artifact, path: /room/a, content: x}, {crash: boom, takes: 1s}]}
  - {name: Cy, repeat: true, script: [{action: speak, to: [Iris], text: go on, takes: 2s}, {raw: x}, wait]}
residents:
  - {name: Iris, repeat: true, script: [{kind: continue, step: {publish: done}, takes: 9s}, {kind: wait, for: 1m}]}
"""
NUMBERED = re.compile(r"note-\d+\.")


@nullspace.mind("numberer")
async def numberer(observation: nullspace.Observation) -> nullspace.Speak:
    return nullspace.Speak(text=f"note-{observation.turn}.")


@define
class Totals:
    kills: int = 0
    stores: int = 0
    lines: int = 0
    commands: int = 0


class Lost(AssertionError):
    pass


async def add_one_credit(db: Path) -> None:
    async with open_store(db, create=False) as store:
        await post_command(store, "busy", {"add_treasury": 1})


def run_and_kill(arguments: list[object], random: Random, db: Path, *, with_command: bool) -> tuple[bool, set[str]]:
    """Gives whether the kill came before the end, and what the process had shown by then."""
    command = [sys.executable, "-m", "nullspace_console", *map(str, arguments), "--db", str(db), "--plugin", __file__]
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            # One resume in five is killed blind, perhaps while it opens the store or recovers.
            blind = arguments == ["resume"] and random.random() < 0.2
            give_up_at = time.monotonic() + (random.random() if blind else 60)
            while process.poll() is None and not output.tell() and time.monotonic() < give_up_at:
                time.sleep(0.002)
            if with_command:
                trio.run(add_one_credit, db)
            time.sleep(random.random() / 10)
        finally:
            process.kill()
        status = process.wait()
        output.seek(0)
        if status not in (0, -signal.SIGKILL):
            raise Lost(f"the process could not go on: exit status {status}")
        return status != 0, set(NUMBERED.findall(output.read()))


def torment(folder: Path, random: Random, totals: Totals, most_kills: int, expected_digest: str) -> None:
    """One store, from its start to its end. Every other store also gets commands, which change its history."""
    db, with_commands = folder / f"{totals.stores}.db", totals.stores % 2 == 1
    arguments: list[object] = ["run", folder / "busy.yaml"]
    posted = 0
    while totals.kills < most_kills and not (db.exists() and nullspace.read_run(db).sessions[0].finished):
        killed, shown = run_and_kill(arguments, random, db, with_command=with_commands)
        arguments, posted = ["resume"], posted + with_commands
        totals.kills += killed
        totals.lines += len(shown)
        check(db, shown, posted)
    session = nullspace.resume(db, minds={"numberer": numberer}).sessions[0]
    check(db, set(), posted)
    if not with_commands and session.digest != expected_digest:
        raise Lost("the history differs from that of a run which was never killed")
    totals.stores += 1
    totals.commands += posted


def check(db: Path, shown: set[str], posted: int) -> None:
    if violations := verify(db).violations:
        raise Lost(str(violations[0]))
    with open_reader(db) as reader:
        (session,) = reader.sessions()
        stored = set(NUMBERED.findall(b"".join(reader.log(session)).decode()))
        kept, carried_out = reader.db.execute("SELECT count(*), total(outcome = '') FROM commands").fetchone()
        treasury = reader.summary(session).treasury
    if shown - stored:
        raise Lost(f"{min(shown - stored)} was shown, and the store does not hold it")
    if kept != posted or carried_out != treasury:
        raise Lost(f"of {posted} commands, {kept} are kept and {carried_out:.0f} closed, and {treasury} took effect")


def kill_repeatedly(kills: int, *, turns: int = 4_000, each_store: int = 20) -> Totals:
    totals, random = Totals(), Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "busy.yaml").write_text(SCENARIO % turns, encoding="utf-8")
        digest = nullspace.run(folder / "busy.yaml", db=folder / "calm.db").sessions[0].digest
        while totals.kills < kills:
            torment(folder, random, totals, min(totals.kills + each_store, kills), digest)
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    done = kill_repeatedly(parser.parse_args().kills)
    print(f"{done.kills} kills over {done.stores} stores. `verify` passed after each.")
    print(f"All {done.lines:,} numbered lines that were shown, and all {done.commands} commands, were in the store.")
