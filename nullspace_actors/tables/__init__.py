"""A session's history as tables. Every one is derived from the log; none is stored."""

from nullspace_actors.tables import standard as standard
from nullspace_actors.tables.base import TABLES, Column, Table, columns_of, fold_with_rows, read_tables

__all__ = ["TABLES", "Column", "Table", "columns_of", "fold_with_rows", "read_tables"]
