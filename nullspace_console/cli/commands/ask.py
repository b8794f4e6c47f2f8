import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from nullspace.runs.asking import Survey, ask_store
from nullspace.settings import Settings
from nullspace_actors.scenario.templates.assignments import parse_value, parse_values
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.units import dollars
from nullspace_console.cli import options
from nullspace_console.interrupts import run_until_signal
from nullspace_console.rendering import terminal
from nullspace_console.rendering.answers import answers_table
from nullspace_console.rendering.terminal import count

_SCALE = re.compile(r"(-?\d{1,18})(?:\.\.|-)(-?\d{1,18})")


def _read_form(_context: object, _option: object, text: str | None) -> object:
    if text is None or text in ("text", "number"):
        return text
    if scale := _SCALE.fullmatch(text):
        return {"min": int(scale[1]), "max": int(scale[2])}
    return parse_value("--answer", text) if text.startswith(("[", "{")) else parse_values("--answer", text)


def _read_judges(_context: object, _option: object, texts: tuple[str, ...]) -> object:
    return [parse_value("--judge", text) if text.startswith("{") else text for text in texts] or None


def _as_list(_context: object, _option: object, texts: tuple[str, ...]) -> list[str] | None:
    return list(texts) or None


@click.command("ask")
@click.argument("question", required=False)
@options.existing_store
@click.option("--questions", type=options.PATH, help="A file of questions, as in a scenario, in place of QUESTION.")
@click.option("--session", help="The default is every session in the store.")
@click.option("--of", multiple=True, metavar="WHO", callback=_as_list, help="A name or group. The default is all.")
@click.option(
    "--at", "when", multiple=True, metavar="TIME", callback=_as_list, help="Or start, each_round, or end: the default."
)
@click.option("--answer", callback=_read_form, help="text, number, a scale such as 1..7, or choices such as yes,no.")
@click.option("--judge", multiple=True, metavar="MODEL", callback=_read_judges, help="Ask it about the transcript.")
@click.option("--name", help="What its measures are called. The default is made from the question.")
@click.option("--correct", help="The right answer.")
@click.option("--shuffle", is_flag=True, default=None, help="Give each respondent the choices in an order of its own.")
@click.option("--blind", is_flag=True, default=None, help="Hide all names from the judges.")
@options.as_json
@options.operator_settings
def command(
    db: Path,
    question: str | None,
    questions: Path | None,
    session: str | None,
    as_json: bool,
    settings: Settings,
    **keys: Any,
) -> None:
    """Ask a stored run or sweep a question, and store the answers. Its history stays as it is."""
    surveys: list[Survey] = []

    async def main() -> None:
        surveys.append(await ask_store(db, question, keys, questions, session, settings))

    run_until_signal(main, "\nInterrupted. The same command goes on from here.")
    (survey,) = surveys
    if as_json:
        _print_json(survey)
    else:
        is_missing = Counter(row.answer is None for rows in survey.answers.values() for row in rows)
        if is_missing:
            terminal.say(answers_table(survey.answers) + "\n")
        spent = f", {dollars(survey.spent)} spent" if survey.spent else ""
        terminal.say(f"{count(is_missing[False], 'answer')}, {is_missing[True]:,} missing{spent}. Stored in {db}")
    if too_short := [name for name, answers in survey.answers.items() if not answers and name not in survey.unanswered]:
        terminal.complain(f"note: {count(len(too_short), 'session')} did not last until then, such as {too_short[0]}")
    for why, number in Counter(survey.unanswered.values()).most_common(20):
        terminal.complain(f"{count(number, 'session')} could not be asked: {why}")
    if not survey.ok:
        terminal.complain("The same command goes on from here.")
    sys.exit(0 if survey.ok else 1)


def _print_json(survey: Survey) -> None:
    """Writes one object, an answer at a time."""
    rows = ({"session": name, **row_as_data(row)} for name, answers in survey.answers.items() for row in answers)
    sys.stdout.write('{"answers": [')
    for number, row in enumerate(rows):
        sys.stdout.write((", " if number else "") + json.dumps(row))
    print(f'], "unanswered": {json.dumps(survey.unanswered)}, "spent": {survey.spent}}}', flush=True)
