"""Rules of the layout that import-linter cannot see."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OUTSIDE_STORES = ("nullspace", "nullspace_actors", "nullspace_console", "supervisors")
STATEMENT = re.compile(
    r"\b(SELECT\s.*\bFROM|(INSERT|REPLACE)( OR \w+)? INTO|UPDATE \S+ SET|DELETE FROM|PRAGMA \w+"
    r"|(CREATE|DROP|ALTER) (TABLE|INDEX|VIEW|TRIGGER))\b|^(BEGIN|COMMIT|ROLLBACK|VACUUM)\b",
    re.DOTALL,
)


def nodes_in(*packages):
    for package in packages:
        sources = sorted((ROOT / package).rglob("*.py"))
        assert sources, package
        for source in sources:
            for node in ast.walk(ast.parse(source.read_text("utf-8"))):
                yield source.relative_to(ROOT).as_posix(), node


def is_sql(node):
    """A statement, or a call that runs one. A session's `execute` carries out an operator's command."""
    match node:
        case ast.Constant(value=str(text)):
            return bool(STATEMENT.search(text))
        case ast.Attribute(attr="execute" | "executemany" | "executescript", value=owner):
            return not ast.unparse(owner).endswith("session")
    return False


@pytest.mark.parametrize("code", ["reader.db.execute(query)", "db.executemany(query, rows)", "'SELECT a\\nFROM b'"])
def test_sql_is_recognized(code):
    assert any(map(is_sql, ast.walk(ast.parse(code))))


def test_all_sql_is_in_stores():
    assert [f"{path}:{node.lineno}" for path, node in nodes_in(*OUTSIDE_STORES) if is_sql(node)] == []


def test_no_class_name_is_used_twice():
    paths = defaultdict(list)
    for path, node in nodes_in("stores", *OUTSIDE_STORES):
        if isinstance(node, ast.ClassDef):
            paths[node.name].append(path)
    assert len(paths.pop("Wait")) == 2  # an entity's action and a resident's decision, both in the user docs
    assert {name: found for name, found in paths.items() if len(found) > 1} == {}
