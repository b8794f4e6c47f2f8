"""The plug-in of the worker that the console's tests share."""

import trio

import nullspace
from nullspace.residents import CannotSay, Continue, Done, runtime


@nullspace.mind("asks_twice")
async def asks_twice(observation):
    for question in "How warm is it?", "What do you say?":
        text = await observation.ask(question, model="openai/gpt-4o-mini")
    return nullspace.Speak(text=text)


@runtime("late")
class Late:
    """A resident whose publication gets its receipt only once a file appears."""

    def __init__(self, until):
        self.until, self.receivers = trio.Path(until), {"post": self}

    async def decide(self, context):
        return Continue("post")

    async def execute_step(self, context, step):
        return Done(await context.guard.publish("A letter", key="letter", receiver="post"))

    async def send(self, publication):
        with trio.CancelScope(shield=True):
            while not await self.until.exists():
                await trio.sleep(0.05)
        return {"ticket": 4711}

    async def look_up(self, publication):
        return CannotSay()
