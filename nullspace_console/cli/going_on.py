"""The whole command that goes on with a halted or interrupted run, made from the flags of the running command."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import click
from click.core import ParameterSource

from nullspace.runs.results import Run
from nullspace.runs.stored_settings import with_stored_settings
from nullspace.settings import Settings
from nullspace_actors.units import CREDITS_PER_DOLLAR, dollars
from stores import budget, open_reader
from stores.calls import costs

_REPLAY_HALTS = ("replay_differs", "replay_ended")  # which a resume would only meet again
_FOR_NEW_RUNS = ("model", "temperature", "effort", "max_output_tokens")


def after_interruption(db: Path, max_spend: int | None = None) -> str:
    """`max_spend` is the store's total, if the command's own flag meant something else."""
    return f"To go on: {_command(db, max_spend)}"


def after_halt(run: Run, db: Path, max_spend: int | None = None) -> str | None:
    """None if no session can go on. Where money was lacking, the command has a cap that leaves room."""
    reasons = {each.reason for each in run.sessions if not each.finished}.difference(_REPLAY_HALTS)
    if not reasons:
        return None
    given = Settings(**{key: click.get_current_context().params[key] for key in ("max_spend", "prices")})
    cap = given.max_spend if max_spend is None else max_spend
    with open_reader(db) as reader:
        prices = with_stored_settings(reader.db, attrs.evolve(given, max_spend=None)).prices
        limit, counted = budget.read_limit(reader.db), budget.spent(reader.db)
        dearest = costs.highest_worst_case(reader.db)
    lines = []
    if "paid_disabled" in reasons and not limit.paid:
        lines.append(f"First switch paid execution on: {shlex.join(['nullspace', 'paid', 'on', '--db', str(db)])}")
    if "cap_reached" not in reasons and (cap is not None or "paid_disabled" not in reasons):
        return "\n".join([*lines, after_interruption(db, max_spend)])
    # Twice the dearest call, since prompts grow.
    if cap is None and limit.cap is not None and limit.cap > counted + 2 * dearest:
        cap = limit.cap
    else:
        cap = max(2 * (cap or 0), counted + max(CREDITS_PER_DOLLAR, 2 * dearest))
    lines.append(f"The command below lets the store spend up to {dollars(cap)} in all; choose the amount yourself.")
    if prices != given.prices:
        lines.append("Its prices come from the store, and the cap is only as true as they are; check them.")
    return "\n".join([*lines, f"To go on: {_command(db, cap, prices)}"])


def _command(db: Path, max_spend: int | None, prices: Sequence[str] = ()) -> str:
    """A sweep is given again, to keep its processes and its summary. Anything else is resumed."""
    context = click.get_current_context()
    is_sweep = context.command.name == "sweep"
    replaced = {"db": db, "max_spend": None if max_spend is None else dollars(max_spend), "prices": prices or None}
    kept = {"as_json", *attrs.fields_dict(Settings)}.difference(_FOR_NEW_RUNS)
    words = ["nullspace", "sweep" if is_sweep else "resume"]
    for flag in context.command.params:
        name = flag.name or ""
        if name == "accept_changed_code":
            continue  # the store has noted the change, and a later one must be accepted anew
        if replaced.get(name) is not None:
            words += _words(flag, replaced[name])
        elif (is_sweep or name in kept) and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            words += _words(flag, context.meta.get(f"typed {name}", context.params.get(name)))
    return shlex.join(words)


def _words(flag: click.Parameter, value: Any) -> Iterator[str]:
    for each in value if flag.multiple else [value]:
        if isinstance(flag, click.Option):
            yield flag.opts[0]
        if not getattr(flag, "is_flag", False):
            yield str(each)
