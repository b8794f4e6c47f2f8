"""How many of a run's copies are still to be made. A large run stores them a batch at a time."""

import sqlite3

from stores import settings

_KEY = "copies_left"


def left(db: sqlite3.Connection) -> int:
    return int(settings.get(db, _KEY) or 0)


def set_left(db: sqlite3.Connection, count: int) -> None:
    if count != left(db):
        settings.put(db, _KEY, count)
