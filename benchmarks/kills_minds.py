"""The plug-in of the processes that `benchmarks.kills` kills."""

import nullspace


@nullspace.mind("numberer")
async def numberer(observation: nullspace.Observation) -> nullspace.Speak:
    return nullspace.Speak(text=f"note-{observation.turn}.")


@nullspace.mind("asker")
async def asker(observation: nullspace.Observation) -> nullspace.Speak:
    model = {"name": "openai/rough", "max_output_tokens": 100}
    try:
        number = await observation.ask(f"Pick number {observation.turn}.", model=model, answer={"min": 1, "max": 7})
    except nullspace.CallFailed:
        number = 0
    return nullspace.Speak(text=f"I pick {number}.")
