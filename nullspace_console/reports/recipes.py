"""The files and commands that give a store's histories again. Each recipe is complete by itself."""

import base64
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import Factory, frozen

from nullspace.research.measures.scenarios import Outline
from nullspace.research.measures.taking import Measurer
from nullspace.runs.stored_code import own_code
from nullspace_actors.scenario.spelling import spell_scenario
from nullspace_console.rendering.labels import shortest_endings
from stores import PackedRows, StoredSession, deletions
from stores import settings as stored_settings
from stores.calls.records import any_call

_MOST_FILES = 60
_MOST_CHARS = 8_000_000
_CHARS_SHOWN = 20_000
_UNNAMED_PLUGIN = "your_code.py"
_RECORDING = "the store that this report is of, which has the recorded replies"
_SINCE_DELETED = (
    ". Sessions have been deleted from it, with their replies. If these commands make one of those, "
    "they need a copy of the store from before the deletion"
)


@frozen
class Download:
    file: str
    text: str

    @property
    def shown(self) -> str:
        if len(self.text) <= _CHARS_SHOWN:
            return self.text
        return f"{self.text[:_CHARS_SHOWN]}\n# ... the download is whole"

    @property
    def address(self) -> str:
        return f"data:application/yaml;base64,{base64.b64encode(self.text.encode()).decode()}"


@frozen
class Recipe:
    title: str
    downloads: list[Download]
    needed: Mapping[str, str] = Factory(dict)  # the files that the report does not hold, and what each is
    commands: Sequence[str] = ()


class RecipeWriter:
    """Writes the recipes for sessions in virtual time, each of which comes after its parent if it is a fork."""

    def __init__(self, measurer: Measurer, stored: Sequence[StoredSession]) -> None:
        db = measurer.reader.db
        self._measurer, self._sweep = measurer, stored_settings.get(db, "sweep")
        self._origin = self._sweep or stored_settings.get(db, "cases")
        self._roots = PackedRows(each for each in stored if "parent" not in each.labels)
        self._forks = [each for each in stored if "parent" in each.labels]
        self._needed, self._flags = self._what_all_commands_take(stored)

    @property
    def replays(self) -> bool:
        return "--replay" in self._flags

    def recipes(self) -> Iterator[Recipe]:
        """From the scenario as it was written, and filled in if that needs data files or was not kept."""
        source = self._origin and self._origin["source"]
        data_files = _data_files(self._origin) if source else {}
        if source and self._roots:
            yield self._as_written(Download(*source), data_files)
        if (data_files or not source) and self._roots:
            yield self._filled_in()

    def _as_written(self, source: Download, data_files: Mapping[str, str]) -> Recipe:
        store = self._new_store("")
        first = self._command("sweep" if self._sweep else "run", source.file, *self._origin["flags"], "--db", store)
        forks = self._fork_commands({each.name: store for each in self._parents()})
        return Recipe("From the scenario as it was written", [source], {**data_files, **self._needed}, [first, *forks])

    def _filled_in(self) -> Recipe:
        forms = one_for_each_scenario(self._roots)
        downloads = filled_in_files(self._measurer, forms)
        stores, commands = {}, []
        for number, (form, download) in enumerate(zip(forms, downloads, strict=False), 1):
            store = stores[form.scenario_id] = self._new_store(f"-{number}" if len(forms) > 1 else "")
            seeds = ["--seeds", str(self._sweep["seeds"])] if self._sweep else []
            commands.append(self._command("sweep" if seeds else "run", download.file, *seeds, "--db", store))
        run_again = {each.name: stores[each.scenario_id] for each in self._parents() if each.scenario_id in stores}
        commands += self._fork_commands(run_again)
        title = "From the scenario as it was filled in, which needs no data file"
        if len(downloads) < len(forms):
            title += f": only the first {len(downloads)} of its {len(forms):,} forms"
        return Recipe(title, downloads, self._needed, commands)

    def _parents(self) -> list[StoredSession]:
        """The sessions that have a fork, and are none themselves."""
        names = {fork.labels["parent"] for fork in self._forks}
        return [each for each in self._roots if each.name in names]

    def _fork_commands(self, stores: dict[str, str]) -> Iterator[str]:
        """`stores` has the new store of each session that has been run again so far."""
        for fork in self._forks:
            if store := stores.get(fork.labels["parent"]):
                stores[fork.name] = store
                yield self._command("fork", "--db", store, *fork.labels["flags"])

    def _new_store(self, suffix: str) -> str:
        name = f"again{suffix}.db"
        return f"once-{name}" if name == self._measurer.db.name else name

    def _command(self, *words: str) -> str:
        return shlex.join(["nullspace", *words, *self._flags])

    def _what_all_commands_take(self, stored: Sequence[StoredSession]) -> tuple[dict[str, str], list[str]]:
        """The plug-ins, and this store as a recording if anything answered from outside the sessions."""
        db = self._measurer.reader.db
        paths = [*(stored_settings.get(db, "plugins") or ()), *(p for s in stored for p in s.labels.get("plugins", ()))]
        parts = ("/".join(part for part in re.split(r"[\\/]+", path) if part.strip(".")) for path in paths)
        needed = dict.fromkeys(shortest_endings(parts, "/").values(), "the plug-in, with any modules that it imports")
        outlines = {self._measurer.scenarios.outline(each) for each in stored}
        if not needed and (code := own_code(db, {mind for outline in outlines for mind in outline.minds})):
            needed[_UNNAMED_PLUGIN] = f"a plug-in that registers what this run had from Python: {', '.join(code)}"
        flags = [word for file in needed for word in ("--plugin", file)]
        if _was_answered_from_outside(self._measurer, stored, outlines):
            needed[self._measurer.db.name] = _RECORDING + (_SINCE_DELETED if deletions.last_number(db) else "")
            flags += ["--replay", self._measurer.db.name]
        return needed, flags


def one_for_each_scenario(stored: Iterable[StoredSession]) -> Sequence[StoredSession]:
    firsts: PackedRows[StoredSession] = PackedRows()
    seen: set[int] = set()
    for each in stored:
        if each.scenario_id not in seen:
            seen.add(each.scenario_id)
            firsts.append(each)
    return firsts


def filled_in_files(measurer: Measurer, stored: Sequence[StoredSession]) -> list[Download]:
    """The scenario of each of these sessions, or of as many of the first as a report can hold."""
    downloads: list[Download] = []
    for number, session in enumerate(stored[:_MOST_FILES], 1):
        if sum(len(each.text) for each in downloads) > _MOST_CHARS:
            break
        scenario = measurer.scenarios.whole(session)
        stem = re.sub(r"[^\w=.-]+", "-", scenario.name).lstrip("-.") or "scenario"
        file = f"{number}-{stem}.yaml" if len(stored) > 1 else f"{stem}.yaml"
        downloads.append(Download(file, spell_scenario(scenario.written)))
    return downloads


def _data_files(origin: Mapping[str, Any]) -> dict[str, str]:
    if "files" in origin:
        return {name: f"the data file, whose SHA-256 is {checksum}" for name, checksum in origin["files"].items()}
    # A store of format 1 did not note them.
    has_personas = "personas" in origin["source"][1]
    return {"files of personas": "any that the scenario names"} if has_personas else {}


def _was_answered_from_outside(
    measurer: Measurer, stored: Sequence[StoredSession], outlines: Collection[Outline]
) -> bool:
    db = measurer.reader.db
    return (
        any(stored_settings.get(db, key) for key in ("allow_web", "used_tools", "replay"))
        or any(outline.models or outline.judges for outline in outlines)
        or any(any_call(db, each.id) for each in stored)
    )
