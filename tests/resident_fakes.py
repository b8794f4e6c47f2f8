"""A runtime that follows a plan, and a receiver that keeps what it gets."""

import inspect

import trio

from nullspace_actors.clocks import WallClock
from nullspace_actors.residency.decisions import Done, Wait
from nullspace_actors.residents.controller import Controller
from nullspace_actors.residents.guard import CannotSay, Found, NotFound
from nullspace_actors.residents.memory_state import MemoryState

OWNER = "runner"


class Plan:
    """Answers with each decision in turn and then waits. A decision or `step` may be a function of the context."""

    def __init__(self, *decisions, step=None):
        self.decisions = list(decisions)
        self.step = Done() if step is None else step
        self.contexts = []

    async def decide(self, context):
        self.contexts.append(context)
        return await answer(self.decisions.pop(0) if self.decisions else Wait(reason="done"), context)

    async def execute_step(self, context, step):
        return await answer(self.step, context)


async def answer(planned, context):
    if isinstance(planned, Exception):
        raise planned
    value = planned(context) if callable(planned) else planned
    return await value if inspect.isawaitable(value) else value


def taking(seconds, then=None, *, ignores_cancel=False):
    async def callback(context):
        with trio.CancelScope(shield=ignores_cancel):
            await context.sleep(seconds)
            return await answer(Done() if then is None else then, context)

    return callback


async def publish(context):
    return Done(await context.guard.publish("hello"))


class Outbox:
    """It drops no repeats, so a publication that is sent twice shows."""

    def __init__(self, *, before=None, after=None, can_say=True):
        self.before, self.after, self.can_say = before, after, can_say
        self.keys = []

    async def send(self, publication):
        await answer(self.before, publication)
        self.keys.append(publication.key)
        await answer(self.after, publication)
        return {"id": len(self.keys)}

    async def look_up(self, publication):
        if not self.can_say:
            return CannotSay()
        return Found({"id": self.keys.index(publication.key) + 1}) if publication.key in self.keys else NotFound()


async def started():
    state = MemoryState(WallClock())
    await state.start(OWNER)
    return state


async def run(state, runtime, nursery, *, abort=None, board=None, **options):
    controller = Controller(state, runtime, nursery=nursery, receivers={"board": board or Outbox()}, **options)
    return await controller.run(owner=OWNER, generation=(await state.load()).generation, abort=abort)


def at(nursery, seconds, act):
    async def later():
        await trio.sleep(seconds)
        await answer(lambda _: act(), None)

    nursery.start_soon(later)
