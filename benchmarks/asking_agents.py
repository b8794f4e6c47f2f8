"""Minds and a resident that call a model themselves, for the campaign's random scenarios."""

from contextlib import suppress

import trio

import nullspace
from nullspace.residents import Context, Continue, Decision, Done, Wait, runtime

MODEL = {"name": "openai/stand-in", "max_output_tokens": 200}


async def asks_in_turn(observation: nullspace.Observation, question: object = None) -> object:
    """Its second prompt depends on the first reply. It also answers questions."""
    mood = await observation.ask(
        f"How are you, after {len(observation.messages)}?", model=MODEL, answer=["good", "bad"]
    )
    if question:
        return mood
    return nullspace.Speak(text=await observation.ask(f"Say that you feel {mood}.", model=MODEL))


async def asks_at_once(observation: nullspace.Observation) -> nullspace.Reply:
    """Makes two calls at once, goes on without those that fail, and takes time."""
    texts = {}

    async def ask(topic: str) -> None:
        with suppress(nullspace.CallFailed):
            texts[topic] = await observation.ask(f"Tell me of {topic}.", model=MODEL)

    async with trio.open_nursery() as nursery:
        for topic in ("keys", "locks"):
            nursery.start_soon(ask, topic)
    return nullspace.Reply(nullspace.Speak(text=str(sorted(texts.items()))), takes_ms=2_000)


MINDS = {"asks_in_turn": asks_in_turn, "asks_at_once": asks_at_once}


@runtime("asking_resident")
class AskingResident:
    async def decide(self, context: Context) -> Decision:
        if context.agenda.get("has_posted"):
            return Wait(reason="done")
        return Continue(await context.ask("Choose a topic.", model=MODEL, answer=["keys", "locks"]))

    async def execute_step(self, context: Context, topic: str) -> Done:
        await context.guard.publish(await context.ask(f"Tell me of {topic}.", model=MODEL))
        return Done(agenda={"has_posted": True})
