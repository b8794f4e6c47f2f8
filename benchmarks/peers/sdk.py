"""Talk as a researcher's own script has it: the OpenAI SDK under `asyncio.gather`, storing nothing.

python -m benchmarks.peers.sdk crowd SIZE ROUNDS | chat SESSIONS TURNS [--aiohttp]
"""

import argparse
import asyncio
import json

import openai

from benchmarks.processes import stopwatch
from benchmarks.workload import AGENTS, WINDOW


async def turn(create, name, said):
    system = f"Your name is {name}. Reply with one JSON action."
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "\n".join(said[-WINDOW:])}]
    reply = await create(model="m", messages=messages, max_completion_tokens=200)
    return f"{name}: {json.loads(reply.choices[0].message.content)['text']}"


async def crowd(create, size, rounds):
    """All speak at once, in each round. Returns the number of turns."""
    said = []
    for _ in range(rounds):
        said += await asyncio.gather(*(turn(create, f"P-{number}", said) for number in range(size)))
    return len(said)


async def chat(create, sessions, turns):
    """In each session one speaks at a time. Returns the number of turns."""

    async def session():
        said = []
        for number in range(turns):
            said.append(await turn(create, AGENTS[number % len(AGENTS)], said))
        return len(said)

    return sum(await asyncio.gather(*(session() for _ in range(sessions))))


async def measure(options):
    async with openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient() if options.aiohttp else None) as client:
        workload, create = {"crowd": crowd, "chat": chat}[options.workload], client.chat.completions.create
        if options.warm_up:
            await workload(create, 1, 1)
        with stopwatch() as figures:
            turns = await workload(create, options.size, options.length)
    return figures | {"turns": turns}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workload", choices=["crowd", "chat"])
parser.add_argument("size", type=int)
parser.add_argument("length", type=int)
parser.add_argument("--aiohttp", action="store_true", help="in place of the SDK's default transport")
parser.add_argument("--warm-up", action="store_true", help="make one call first, so that no import is counted")
print(json.dumps(asyncio.run(measure(parser.parse_args()))))
