"""A plug-in whose resident sends one letter, and is left in doubt about whether it went out."""

import os
import signal

from nullspace.residents import Continue, Done, Found, Wait, runtime


class PostOffice:
    """Takes every letter. It fails to answer for `lost`, and kills the process for `fatal`."""

    async def send(self, publication):
        if publication.payload == "lost":
            raise ConnectionError("no answer")
        if publication.payload == "fatal":
            os.kill(os.getpid(), signal.SIGKILL)
        return {"stamp": publication.key}

    async def look_up(self, publication):
        return Found({"stamp": publication.key})


@runtime("courier")
class Courier:
    def __init__(self, letter, at=0):
        self.letter, self.at = letter, at
        self.receivers = {"post": PostOffice()}

    async def decide(self, context):
        if context.now < self.at:
            return Wait(until=self.at, reason="too early")
        return Wait(reason="sent") if context.agenda.get("sent") == self.letter else Continue(self.letter)

    async def execute_step(self, context, step):
        return Done(await context.guard.publish(step, key=step, receiver="post"), agenda={"sent": step})
