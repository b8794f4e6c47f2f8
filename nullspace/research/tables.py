"""A store as tidy tables: a row for each observation, with its session's parameters as columns."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import orjson
from attrs import frozen

from nullspace.research.measures.built_in import LogCounts
from nullspace.research.measures.contrasts import Contrast
from nullspace.research.measures.groups import group_measures
from nullspace.research.measures.summary import Estimate
from nullspace.research.measures.taking import Measurer
from nullspace.research.study import Study, assemble_means, split_by_group
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.tables import columns_of
from nullspace_actors.tables.catalog import row_classes
from nullspace_actors.tables.rows import row_as_data
from nullspace_actors.units import quote
from nullspace_actors.validation.strict import is_union
from stores import PackedRows, StoredSession, open_reader
from stores.tables import read_rows

log = logging.getLogger("nullspace")

Row = dict[str, Any]
Kind = Literal["integer", "number", "truth", "text", "names", "mixed"]
Columns = dict[str, Kind]
_OF_SESSIONS = ("measures", "entity_measures", "group_measures")
_OF_STUDY = {"summary": Estimate, "contrasts": Contrast}
MEASURE_TABLES = (*_OF_SESSIONS, "interactions", *_OF_STUDY)

_KINDS: dict[object, Kind] = {int: "integer", float: "number", bool: "truth", str: "text", tuple[str, ...]: "names"}
_INTERACTION_COLUMNS: Columns = {
    "from": "text",
    "to": "text",
    "messages": "integer",
    "replies": "integer",
    "reply_delay": "number",
}


@frozen
class TableData:
    columns: Columns
    rows: Iterator[Row]


@contextmanager
def open_table(
    db: str | os.PathLike[str],
    table: str,
    *,
    session: str | None = None,
    phrases: Sequence[str] = (),
    by: str | None = None,
) -> Iterator[TableData]:
    """Opens one table of a store. Its rows are read lazily. `by="group"` splits a table of measures."""
    if table not in (known := [*row_classes(), *MEASURE_TABLES]):
        raise BadInput(f"unknown table {quote(table)}; {suggest(table, known)}")
    if by is not None and (by != "group" or table not in ("measures", "group_measures", *_OF_STUDY)):
        raise BadInput("`measures`, `summary` and `contrasts` can be split, and only by `group`")
    table = "group_measures" if by and table == "measures" else table
    with open_reader(db) as reader:
        measurer = Measurer(reader, db, phrases)
        if table in _OF_STUDY:
            if session is not None:
                raise BadInput(f"`{table}` is over all sessions; one session's values are in the table `measures`")
            yield _of_study(assemble_means(measurer, with_groups=bool(by)), table, by)
            return
        chosen = reader.packed_sessions(session)
        contexts = PackedRows(_context(measurer, stored) for stored in chosen)
        if table in _OF_SESSIONS:
            warned: set[str] = set()
            with _spooled(_measures(measurer, stored, table, warned) for stored in chosen) as (columns, groups):
                yield _joined(contexts, columns, groups)
        elif table == "interactions":
            yield _joined(
                contexts, _INTERACTION_COLUMNS, (_interactions(LogCounts(reader.log(stored))) for stored in chosen)
            )
        else:
            row = row_classes()[table]
            rows = (map(row_as_data, read_rows(reader, stored, table)) for stored in chosen)
            yield _joined(contexts, _declared(row), rows)


def _context(measurer: Measurer, stored: StoredSession) -> tuple[Row, Row]:
    labels = {key: stored.labels[key] for key in ("case", "replicate", "parent") if key in stored.labels}
    return {"session": stored.name, **labels}, measurer.scenarios.parameters_with_case(stored)


def _joined(
    contexts: Sequence[tuple[Row, Row]], columns: Columns, groups: Iterable[Iterable[Row]], *, per_session: bool = True
) -> TableData:
    """Each group of rows gets its context in front. A name that the table itself uses gets a prefix."""
    own = _inferred(head for head, _ in contexts)
    if per_session:
        own.setdefault("session", "text")
    parameters = _inferred(values for _, values in contexts)
    own_names = {key: f"session_{key}" if key in columns else key for key in own}
    names = {key: f"parameter_{key}" if key in columns or key in own else key for key in parameters}

    def rows() -> Iterator[Row]:
        for (head, values), group in zip(contexts, groups, strict=True):
            front = {name: head.get(key) for key, name in own_names.items()}
            front |= {name: values.get(key) for key, name in names.items()}
            for row in group:
                yield front | row

    front = {own_names[key]: kind for key, kind in own.items()} | {names[k]: kind for k, kind in parameters.items()}
    return TableData(front | columns, rows())


def _of_study(study: Study, table: str, by: str | None) -> TableData:
    parts = [({"group": group}, part) for group, part in split_by_group(study).items()] if by else [({}, study)]
    found = [(head, each) for head, part in parts for each in getattr(part, table)]
    columns = {name: kind for name, kind in _declared(_OF_STUDY[table]).items() if name != "parameters"}
    if table == "contrasts":
        columns |= _inferred({"value": each.value, "baseline": each.baseline} for _, each in found)
    rows = ([{key: getattr(each, key) for key in columns}] for _, each in found)
    return _joined([(head, dict(each.parameters)) for head, each in found], columns, rows, per_session=False)


def _measures(measurer: Measurer, stored: StoredSession, table: str, warned: set[str]) -> list[Row]:
    taken = measurer.read(stored, with_entities=table != "measures")
    for name in taken.faults.keys() - warned:
        warned.add(name)
        log.warning("note: the measure %r failed, first in %s: %s", name, stored.name, taken.faults[name])
    if table == "measures":
        return [{"finished": measurer.reader.has_finished(stored), **taken.session}]
    groups = measurer.scenarios.groups(stored)
    if table == "group_measures":
        means = group_measures(groups, taken.entities)
        return [{"group": group, "members": len(groups[group]), **values} for group, values in means.items()]
    joined: dict[str, list[str]] = {name: [] for name in taken.entities}
    for group, members in groups.items():
        for name in members:
            joined[name].append(group)
    heads = {name: {"group": ", ".join(own) or None} if groups else {} for name, own in joined.items()}
    return [{"entity": name, **heads[name], **values} for name, values in taken.entities.items()]


def _interactions(counts: LogCounts) -> Iterator[Row]:
    for (sender, recipient), interaction in counts.interactions.items():
        delay = interaction.delay_ms / 1000 / interaction.replies if interaction.replies else None
        yield dict(
            zip(
                _INTERACTION_COLUMNS, (sender, recipient, interaction.messages, interaction.replies, delay), strict=True
            )
        )


@contextmanager
def _spooled(groups: Iterable[list[Row]]) -> Iterator[tuple[Columns, Iterator[list[Row]]]]:
    """The columns are known only once all rows are, so these wait on disk."""
    with tempfile.TemporaryFile() as spool:

        def write() -> Iterator[Row]:
            for group in groups:
                spool.write(orjson.dumps(group) + b"\n")
                yield from group

        columns = _inferred(write(), nothing="number")
        spool.seek(0)
        yield columns, ([{key: row.get(key) for key in columns} for row in orjson.loads(line)] for line in spool)


def _inferred(rows: Iterable[Row], nothing: Kind = "text") -> Columns:
    types: dict[str, set[type]] = {}
    for row in rows:
        for key, value in row.items():
            types.setdefault(key, set()).add(type(value))
    return {key: _kind_of(found - {NoneType}) if found - {NoneType} else nothing for key, found in types.items()}


def _declared(row: type) -> Columns:
    return {name: "number" if c.is_time else _kind_of(_members(c.data_type)) for name, c in columns_of(row).items()}


def _members(data_type: Any) -> set[Any]:
    if get_origin(data_type) is Literal:
        return set(map(type, get_args(data_type)))
    if get_origin(data_type) is Annotated:
        return {get_args(data_type)[0]}
    return set().union(*map(_members, get_args(data_type))) - {NoneType} if is_union(data_type) else {data_type}


def _kind_of(types: set[Any]) -> Kind:
    return "number" if types == {int, float} else _KINDS.get(next(iter(types)), "mixed") if len(types) == 1 else "mixed"
