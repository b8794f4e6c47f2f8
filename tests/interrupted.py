"""Runs that a stand-in model can cut short, by cancelling its `run` scope."""

import trio

import nullspace


def run_or_resume(scenario, db, model, **settings):
    async def main():
        with trio.CancelScope() as model.run:
            if db.exists():
                await nullspace.resume_async(db, model_provider=model, **settings)
            else:
                await nullspace.run_async(scenario, db=db, model_provider=model, **settings)

    trio.run(main)
    return nullspace.read_run(db)
