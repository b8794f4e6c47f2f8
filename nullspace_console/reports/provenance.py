"""How a store's histories came about, how to get them again, and which of them cannot be had again."""

import shlex
from collections.abc import Iterator, Sequence

from attrs import frozen

from nullspace.research.measures.taking import Measurer
from nullspace.runs.stored_code import code_changes
from nullspace_console.rendering.terminal import count
from nullspace_console.reports.recipes import Recipe, RecipeWriter, filled_in_files, one_for_each_scenario
from stores import PackedRows, StoredSession, commands
from stores import settings as stored_settings
from stores.answers import read_questions

_WALL_CLOCK = "on the wall clock"
_EXPLANATIONS = {
    _WALL_CLOCK: "ran on the wall clock, or forked from one that did. When each turn began is part of such a history, "
    "so no command gives it again. The store is its record, which `nullspace verify` checks.",
    "parent deleted": "forked from a session that the store no longer holds, so no command gives that history again.",
    "steered": "took commands from outside the scenario, or forked from one that did. The recipe does not repeat "
    "those commands, so its histories part from these at the first of them.",
    "unfinished": "had not finished. The recipe may go further, and then ends with other digests.",
}
_OUT_OF_REACH = (_WALL_CLOCK, "parent deleted")


@frozen
class Provenance:
    version: str | None
    seeds: list[int]
    minds: list[str]
    models: list[str]
    forks: int
    recipes: list[Recipe]
    notes: list[str]
    exceptions: dict[str, str]  # by session, why a recipe may not give its digest


def trace(measurer: Measurer, stored: Sequence[StoredSession]) -> Provenance:
    exceptions = _exceptions(measurer, stored)
    repeatable = PackedRows(each for each in stored if exceptions.get(each.name) not in _OUT_OF_REACH)
    writer = RecipeWriter(measurer, repeatable)
    recipes = list(writer.recipes())
    if served := one_for_each_scenario(each for each in stored if each.started_at is not None):
        files = filled_in_files(measurer, served)
        some = f": only the first {len(files)} of {len(served):,}" if len(files) < len(served) else ""
        recipes.append(
            Recipe(f"The scenarios of the sessions {_WALL_CLOCK}, for starting others like them{some}", files)
        )
    every = {measurer.scenarios.outline(each) for each in stored}
    models = {spec.name for outline in every for spec in outline.models}
    return Provenance(
        version=stored_settings.get(measurer.reader.db, "version"),
        seeds=sorted({measurer.scenarios.outline(each).seed for each in stored if "parent" not in each.labels}),
        minds=sorted({mind for outline in every for mind in outline.minds}),
        models=sorted(models.union(*(outline.judges for outline in every))),
        forks=sum("parent" in each.labels for each in stored),
        recipes=recipes,
        notes=[*_explain(exceptions), *(_notes(measurer, repeatable, writer.replays) if repeatable else ())],
        exceptions=exceptions,
    )


def _exceptions(measurer: Measurer, stored: Sequence[StoredSession]) -> dict[str, str]:
    found: dict[str, str] = {}
    parents = {each.labels["parent"] for each in stored if "parent" in each.labels}
    deleted = parents.difference(each.name for each in stored)
    for session in stored:
        parent = session.labels.get("parent")
        if session.started_at is not None or "wall_clock_past" in session.labels:
            found[session.name] = _WALL_CLOCK
        elif parent in deleted:
            found[session.name] = "parent deleted"
        elif parent in found and found[parent] != "unfinished":
            found[session.name] = found[parent]
        elif commands.carried_out(measurer.reader.db, session.id):
            found[session.name] = "steered"
        elif not session.finished:
            found[session.name] = "unfinished"
    return found


def _explain(exceptions: dict[str, str]) -> Iterator[str]:
    for kind, explanation in _EXPLANATIONS.items():
        if number := sum(each == kind for each in exceptions.values()):
            yield f'{count(number, "session")}, marked "{kind}" among the digests, {explanation}'


def _notes(measurer: Measurer, stored: Sequence[StoredSession], replays: bool) -> Iterator[str]:
    db = measurer.reader.db
    if code_changes(db):
        yield "The code changed while this store was being filled, so no one version of it gives all these histories."
    asked_later: dict[str, None] = {}
    for session in stored:
        written = measurer.scenarios.outline(session).questions
        asked_later |= {each.name: None for each in read_questions(db, session.id) if each.name not in written}
    if asked_later:
        yield f"The recipe does not ask what `nullspace ask` asked afterwards: {', '.join(asked_later)}."
    if replays:
        live = ["--max-spend", "AMOUNT"]
        live += [word for price in stored_settings.get(db, "prices") or () for word in ("--price", price)]
        live += ["--allow-web"] if stored_settings.get(db, "allow_web") else []
        live += ["--tools", "FILE"] if stored_settings.get(db, "used_tools") else []
        yield (
            "With --replay, every reply comes from this store, offline and for nothing. To ask anew, which gives "
            f"other histories, put {shlex.join(live)} in place of --replay and its file."
        )
