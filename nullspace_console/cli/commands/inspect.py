import json
from pathlib import Path

import attrs
import click

from nullspace.models.inspection import Inspection, inspect
from nullspace_console.cli import options
from nullspace_console.rendering import terminal
from nullspace_console.rendering.costs import cost_facts
from nullspace_console.rendering.terminal import clock_time, count


@click.command("inspect")
@options.existing_store
@click.option("--session", help="Needed if the store holds several.")
@click.option("--turn", "--decision", "number", type=int, help="Counted from 1. The default is the last.")
@click.option("--resident", help="Show a decision of this resident.")
@options.as_json
def command(db: Path, session: str | None, number: int | None, resident: str | None, as_json: bool) -> None:
    """Show a turn's exact prompt, raw reply, verdict and cost."""
    found = inspect(db, number, session=session, resident=resident)
    if as_json:
        return print(json.dumps({"t": found.t, **attrs.asdict(found, filter=attrs.filters.exclude("t_ms"))}))
    what = "turn" if found.status else "decision"
    heading = f"{found.session}, {what} {found.number}: {found.name} at {clock_time(found.t_ms)}"
    without_model = f"with {count(len(found.calls), 'call')} of its own" if found.calls else "with no model"
    terminal.say(terminal.one_line(f"{heading}, {f'on {found.model}' if found.model else without_model}"))
    for place, call in enumerate(found.calls, 1):
        terminal.say("\n" + terminal.one_line(f"call {place}, on {call.model}"))
        _show(call)
    _show(found)


def _show(found: Inspection) -> None:
    tool_call = json.dumps(found.tool_call, ensure_ascii=False) if found.tool_call else None
    parts = {"system": found.system, "prompt": found.prompt, "reasoning": found.reasoning}
    parts |= {"reply": found.reply, "tool call": tool_call}
    for title, text in parts.items():
        if text is not None:
            # The margin keeps a reply from passing as a part of this report.
            terminal.say("\n".join([f"\n{title}:", *(f"  | {line}" for line in text.split("\n"))]))
    terminal.say()
    if verdict := ", ".join(filter(None, (found.status, found.action, found.reason))):
        terminal.say(terminal.one_line(f"verdict: {verdict}"))
    if found.tidied:
        terminal.say(f"tidied: {', '.join(found.tidied)}")
    if costs := cost_facts(found):
        terminal.say(f"cost: {'; '.join(costs)}")
