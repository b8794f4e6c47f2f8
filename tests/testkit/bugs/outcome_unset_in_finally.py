"""A worker's `finally` reads an outcome that only `except Exception` and `else` have set."""

import trio

from nullspace.testing import run_task

REPORT = "https://github.com/procrastinate-org/procrastinate/issues/871"
FOUND_AS = "no-crash"


async def run_job(job, log):
    try:
        await job()
    except Exception:
        outcome = "failed"
    else:
        outcome = "succeeded"
    finally:
        log.append(outcome)  # reported


async def run_job_fixed(job, log):
    outcome = "aborted"
    try:
        await job()
        outcome = "succeeded"
    except Exception:
        outcome = "failed"
    finally:
        log.append(outcome)


async def buggy():
    await run_task(run_job, lambda: trio.sleep(3), [])


async def fixed():
    await run_task(run_job_fixed, lambda: trio.sleep(3), [])
