"""The plug-in of the processes that `benchmarks.kills` kills."""

import nullspace


@nullspace.mind("numberer")
async def numberer(observation: nullspace.Observation) -> nullspace.Speak:
    return nullspace.Speak(text=f"note-{observation.turn}.")
