"""A store's tables as pandas data frames."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nullspace.extras import require_extra
from nullspace.research.tables import open_table
from nullspace.runs.results import Run

if TYPE_CHECKING:
    import pandas

_DTYPES = {"integer": "Int64", "number": "float64", "truth": "boolean"}


def frame(
    source: Run | str | os.PathLike[str],
    table: str,
    *,
    session: str | None = None,
    phrases: Sequence[str] = (),
    by: str | None = None,
) -> "pandas.DataFrame":
    """A table of a run, a study or a store's file, with the columns that `nullspace export` gives."""
    require_extra("data", "a data frame", "pandas")
    import pandas

    db = source.db if isinstance(source, Run) else source
    with open_table(db, table, session=session, phrases=phrases, by=by) as data:
        values: dict[str, list[object]] = {name: [] for name in data.columns}
        for row in data.rows:
            for name, column in values.items():
                column.append(row[name])
    return pandas.DataFrame(
        {name: pandas.Series(values[name], dtype=_DTYPES.get(kind)) for name, kind in data.columns.items()}
    )
