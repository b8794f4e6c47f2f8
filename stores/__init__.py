"""The SQLite store: its schema, the actor that commits in groups, a writer's lease and journals, and a reader."""

from stores.packed_rows import PackedRows
from stores.reader import Reader, open_reader
from stores.sessions import NewSession, StoredSession
from stores.store import Connection, Store, open_memory_store, open_store
from stores.writer import Writer, open_writer

__all__ = [
    "Connection",
    "NewSession",
    "PackedRows",
    "Reader",
    "Store",
    "StoredSession",
    "Writer",
    "open_memory_store",
    "open_reader",
    "open_store",
    "open_writer",
]
