"""Any of a stored session's tables, whether it is drawn from the log or kept beside it."""

from collections.abc import Iterator
from typing import Any

from nullspace_actors.tables import read_tables
from nullspace_actors.tables.answers import ANSWERS
from nullspace_actors.tables.calls import CALLS
from stores.answers import read_answers
from stores.calls.attempts import read_attempts
from stores.reader import Reader
from stores.sessions import StoredSession


def read_rows(reader: Reader, stored: StoredSession, table: str) -> Iterator[Any]:
    if table == CALLS:
        return read_attempts(reader, stored)
    if table == ANSWERS:
        return read_answers(reader.db, stored.id)
    return (row for _, row in read_tables(reader.log(stored), [table]))
