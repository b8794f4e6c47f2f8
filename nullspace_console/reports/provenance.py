"""The files, seeds and commands that reproduce a store's histories."""

import base64
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from nullspace.research.measures.taking import Measurer
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.scenario.spelling import spell_scenario
from stores import StoredSession
from stores import settings as stored_settings

_MOST_FILES = 60
_MOST_CHARS = 8_000_000
_CHARS_SHOWN = 20_000


@frozen
class RunnableFile:
    file: str
    text: str
    command: str

    @property
    def shown(self) -> str:
        return (
            self.text if len(self.text) <= _CHARS_SHOWN else f"{self.text[:_CHARS_SHOWN]}\n# ... the download is whole"
        )

    @property
    def address(self) -> str:
        return f"data:application/yaml;base64,{base64.b64encode(self.text.encode()).decode()}"


@frozen
class Provenance:
    version: str | None
    seeds: list[int]
    minds: list[str]
    models: list[str]
    source: RunnableFile | None  # a sweep's file, as it was written
    scenarios: list[RunnableFile]  # filled in, so they need no other file
    scenarios_left_out: int
    forks: list[str]


def trace(measurer: Measurer, stored: Sequence[StoredSession]) -> Provenance:
    db = measurer.reader.db
    sweep, plugins = stored_settings.get(db, "sweep"), stored_settings.get(db, "plugins") or ()
    flags = [word for path in plugins for word in ("--plugin", re.split(r"[\\/]", path)[-1])]
    flags += [word for price in stored_settings.get(db, "prices") or () for word in ("--price", price)]
    every = [measurer.scenario(each) for each in {each.scenario_id: each for each in stored}.values()]
    roots = [
        measurer.scenario(each) for each in {s.scenario_id: s for s in stored if "parent" not in s.labels}.values()
    ]
    files = list(_files(roots, sweep, flags))
    return Provenance(
        version=stored_settings.get(db, "version"),
        seeds=sorted({scenario.seed for scenario in roots}),
        minds=sorted({entity.mind.name for scenario in every for entity in scenario.entities if entity.mind}),
        models=sorted({spec.name for scenario in every for _, _, spec in scenario.models_and_judges()}),
        source=_source(sweep, flags) if sweep and sweep["source"] else None,
        scenarios=files,
        scenarios_left_out=len(roots) - len(files),
        forks=[_command("fork", "--db", "STORE", *s.labels["flags"], *flags) for s in stored if "parent" in s.labels],
    )


def _source(sweep: dict[str, Any], flags: list[str]) -> RunnableFile:
    file, text = sweep["source"]
    return RunnableFile(file, text, _command("sweep", file, *sweep["flags"], *flags))


def _files(scenarios: Sequence[Scenario], sweep: dict[str, Any] | None, flags: list[str]) -> Iterator[RunnableFile]:
    chars = 0
    for scenario in scenarios[:_MOST_FILES]:
        if chars > _MOST_CHARS:
            return
        file, text = re.sub(r"[^\w=.-]+", "-", scenario.name).lstrip("-.") + ".yaml", spell_scenario(scenario.written)
        chars += len(text)
        words = ["sweep", file, "--seeds", str(sweep["seeds"])] if sweep else ["run", file]
        yield RunnableFile(file, text, _command(*words, *flags))


def _command(*words: str) -> str:
    return shlex.join(["nullspace", *words])
