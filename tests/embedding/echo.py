"""A bot that answers each message, as a plug-in for `serve` and as a mind for `open_worker`."""

import nullspace


@nullspace.mind("echo")
async def echo(observation):
    last = observation.messages[-1]
    return nullspace.Speak(text=f"you said {last.text}", reply_to=last.id)
