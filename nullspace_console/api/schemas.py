"""The named schemas of the OpenAPI description. Each attrs class gets its own name, and each table's row one."""

import inspect
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, get_args, get_origin

from nullspace.live.reading.rows import Row, TurnRow
from nullspace_actors.state.rows import Timed
from nullspace_actors.tables import columns_of
from nullspace_actors.tables.catalog import row_classes
from nullspace_actors.validation.schema import Schema, SchemaWriter

_REFERENCE = "#/components/schemas/"
_PLACE = {
    "seq": {"type": "integer", "description": "Its place in the log, `calls` or `answers`. An open row has none."},
    "turn": {"type": ["integer", "null"], "description": "The number of the turn that brought it about, if one did."},
}
_ADDED: dict[str, Schema] = {
    "artifacts": {"chars": {"type": "integer", "description": "The length of the content, which `artifact` gives."}},
    "events": {
        "amount": {"type": "integer", "description": "Of a `deposited` row, the credits."},
        "end_reason": {"type": "string", "description": "Of an `ended` row, why the session ended."},
    },
}


class NamingWriter(SchemaWriter):
    """Puts each named schema in `schemas`, and refers to it there.

    Of the ways in which a request may write a value it gives the plain ones, from which a client can be generated.
    """

    def __init__(self, schemas: dict[str, Schema], *, written: bool) -> None:
        super().__init__(written=written)
        self._schemas = schemas

    def of(self, data_type: Any) -> Schema:
        origin, members = get_origin(data_type), get_args(data_type)
        if data_type is str:
            return {"type": "string"}
        if data_type == Row:
            return self._any_row()
        if data_type == TurnRow:
            return self._row("turns")
        if origin in (tuple, list, Sequence):
            return {"type": "array", "items": self.any_of([self.of(each) for each in members if each is not ...])}
        return super().of(dict[str, members[1]] if origin is Mapping else data_type)  # type: ignore[valid-type]

    def of_fields(self, data_type: Any) -> Schema:
        schema = super().of_fields(data_type)
        if data_type.__doc__:
            schema["description"] = inspect.cleandoc(data_type.__doc__)
        if issubclass(data_type, Timed):  # it is sent as a table's row is
            schema["properties"] = self._columns(data_type)
        if not self.written:  # an answer has every field, even one with a default
            schema["required"] = list(schema["properties"])
        return schema

    def any_of(self, schemas: list[Schema]) -> Schema:
        flat = [member for each in schemas for member in each.get("anyOf", [each])]
        distinct = [each for place, each in enumerate(flat) if each not in flat[:place]]
        return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}

    def named(self, name: str, schema: Schema) -> Schema:
        """A name that another schema has gets a suffix: `Input` in a request, and failing that a number."""
        suffixes = itertools.chain(["", "Input"] if self.written else [""], map(str, itertools.count(2)))
        candidates = (name.lstrip("_") + suffix for suffix in suffixes)
        free = next(each for each in candidates if self._schemas.setdefault(each, schema) == schema)
        return {"$ref": _REFERENCE + free}

    def _columns(self, row_class: type) -> Schema:
        columns = {}
        for name, column in columns_of(row_class).items():
            seconds = float | None if type(None) in get_args(column.data_type) else float
            columns[name] = self.of(seconds if column.is_time else column.data_type)
        return columns

    def _any_row(self) -> Schema:
        rows = {table: self._row(table) for table in row_classes()}
        by_table = {"propertyName": "table", "mapping": {table: row["$ref"] for table, row in rows.items()}}
        return self.named("Row", {"oneOf": list(rows.values()), "discriminator": by_table})

    def _row(self, table: str) -> Schema:
        columns = {"table": {"type": "string", "const": table}} | self._columns(row_classes()[table])
        if table == "artifacts":
            del columns["content"]
        schema = {
            "type": "object",
            "description": f"A row of the table `{table}`. Times are seconds.",
            "properties": _PLACE | columns | _ADDED.get(table, {}),
            "required": list(columns),
            "additionalProperties": False,
        }
        return self.named(f"{table.title()}Row", schema)
