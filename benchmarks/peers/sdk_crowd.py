"""A crowd that speaks all at once, as a researcher's own script has it: the OpenAI SDK under `asyncio.gather`."""

import asyncio
import json
import sys

import openai

from benchmarks.processes import stopwatch

WINDOW = 20


async def crowd(size, rounds):
    async def turn(name, heard):
        system = f"Your name is {name}. Reply with one JSON action."
        messages = [{"role": "system", "content": system}, {"role": "user", "content": heard}]
        reply = await create(model="m", messages=messages, max_completion_tokens=200)
        return f"{name}: {json.loads(reply.choices[0].message.content)['text']}"

    said = []
    async with openai.AsyncOpenAI() as client:
        create = client.chat.completions.create
        with stopwatch() as figures:
            for _ in range(rounds):
                heard = "\n".join(said[-WINDOW:])
                said += await asyncio.gather(*(turn(f"P-{number}", heard) for number in range(size)))
    return figures | {"turns": len(said)}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(crowd(*map(int, sys.argv[1:])))))
