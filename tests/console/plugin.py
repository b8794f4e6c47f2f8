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
    """A resident whose step is given up on, and goes on until a file appears."""

    def __init__(self, until, fails=False):
        self.until, self.fails, self.receivers = trio.Path(until), fails, {"post": self}

    async def decide(self, context):
        return Continue("post")

    async def execute_step(self, context, step):
        if self.fails:
            await self.linger()
            raise OSError("the pigeon never came back")
        return Done(await context.guard.publish("A letter", key="letter", receiver="post"))

    async def send(self, publication):
        await self.linger()
        return {"ticket": 4711}

    async def look_up(self, publication):
        return CannotSay()

    async def linger(self):
        with trio.CancelScope(shield=True):
            while not await self.until.exists():
                await trio.sleep(0.05)
