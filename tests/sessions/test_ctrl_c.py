"""Ctrl-C stops the blocking functions, in a script and in a notebook."""

import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, os, signal, trio, nullspace
from nullspace import research

turns = []

async def mind(observation):
    turns.append(observation.turn)
    if len(turns) == 3:
        os.kill(os.getpid(), signal.SIGINT)
        await trio.sleep(20)
    return nullspace.Wait()

scenario = nullspace.build_scenario(until={{"turns": 50}}, entities=[{{"name": "Ada", "mind": "mine"}}])
options = {{"db": "a.db", "minds": {{"mine": mind}}}}

def cell():
    handler = signal.getsignal(signal.SIGINT)
    try:
        {call}
    except KeyboardInterrupt:
        print(len(turns), signal.getsignal(signal.SIGINT) is handler, nullspace.resume(**options).turns)

async def in_a_loop():
    cell()

{start}
"""
RUN, SWEEP = "nullspace.run(scenario, **options)", "research.sweep(scenario, jobs=1, **options)"


@pytest.mark.parametrize(
    ("call", "start"),
    [
        (RUN, "cell()"),
        (SWEEP, "cell()"),
        (RUN, "asyncio.run(in_a_loop())"),  # which has a handler of its own
        (SWEEP, "asyncio.new_event_loop().run_until_complete(in_a_loop())"),
        ("trio.run(lambda: nullspace.run_async(scenario, **options))", "cell()"),
    ],
)
def test_no_turn_follows_and_the_run_resumes(tmp_path, call, start):
    program = PROGRAM.format(call=call, start=start)
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["3", "True", "50"], "")


def test_a_second_one_ends_a_run_whose_mind_ignores_the_first(tmp_path):
    deaf = """with trio.CancelScope(shield=True):
            await trio.sleep(0.1)
            os.kill(os.getpid(), signal.SIGINT)
            await trio.sleep_forever()"""
    program = PROGRAM.replace("await trio.sleep(20)", deaf).format(call=RUN, start=RUN)
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert "\nKeyboardInterrupt" in done.stderr
