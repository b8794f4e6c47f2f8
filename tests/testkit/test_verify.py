"""The checker passes what the runtime wrote, and names what was done to it afterwards."""

import ast
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import simulated
import trio

import nullspace
from nullspace.residents import Controller, open_state
from nullspace.testing import FakeBoard, checker, verify
from nullspace.testing.checker.effects import EFFECTS_WITHOUT_RULES, EVENTS_WITHOUT_RULES
from nullspace.testing.checker.session import SessionCheck
from nullspace.testing.checker.store import in_digest
from nullspace_actors.history import base
from nullspace_actors.state import reasons
from stores import raw

FIRST_TURN = '(SELECT min(seq) FROM log WHERE session = 1 AND body LIKE \'%"k":"turn"%\')'


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    db = tmp_path_factory.mktemp("verify") / "sound.db"
    nullspace.run(Path(__file__).with_name("crowded.yaml"), db=db)

    class Publisher(simulated.Counter):
        async def execute_step(self, context, count):
            return {"agenda": {"count": 2}, "receipt": await context.guard.publish(count)}

    async def reside():
        async with open_state(db, account="solo") as state, trio.open_nursery() as nursery:
            controller = Controller(state, Publisher(), nursery=nursery, receivers={"board": FakeBoard()})
            for _ in range(2):
                await controller.run(owner="me", generation=await state.start("me"))

    trio.run(reside)
    return db


def tampered(sound, tmp_path, sql):
    with closing(sqlite3.connect(shutil.copy(sound, tmp_path / "copy.db"))) as db, db:
        assert db.execute(sql).rowcount
    return tmp_path / "copy.db"


def test_a_sound_store_passes_and_is_left_as_it_was(sound, cli):
    before = sound.read_bytes()
    verdict = cli.json("verify", "--db", sound)
    assert (verdict["ok"], verdict["sessions"], verdict["residents"]) == (True, 2, 1)
    assert verdict["events"] > 100
    assert sound.read_bytes() == before


def edit(old, new):
    return f"UPDATE log SET body = replace(body, '{old}', '{new}') WHERE session = 1 AND instr(body, '{old}')"


@pytest.mark.parametrize(
    ("sql", "invariant"),
    [
        ("DELETE FROM log WHERE session = 1 AND seq = 9", "nothing-lost"),
        ("DELETE FROM log WHERE session = 1 AND seq > 40", "nothing-lost"),
        ("DELETE FROM log", "nothing-lost"),
        ("DELETE FROM sessions WHERE id = 1", "nothing-lost"),
        ("UPDATE log SET body = '[' WHERE seq = 5", "nothing-lost"),
        (edit("hi Jo", "yo Jo"), "nothing-lost"),
        (f"UPDATE log SET balance = balance + 1 WHERE session = 1 AND seq = {FIRST_TURN}", "ledger-balances"),
        ("UPDATE summaries SET body = json_set(body, '$.compute', 999)", "ledger-balances"),
        (edit('"status":"failed"', '"status":"failed","charge":1'), "failed-is-free"),
        (edit('"action":"speak"', '"status":"rejected"'), "rejected-has-no-effect"),
        (edit('"k":"intended"', '"k":"audited"'), "intent-before-send"),
        (edit('"k":"started"', '"k":"audited"'), "stop-holds"),
        ("DELETE FROM resident_rows WHERE kind = 'runs' AND id = (SELECT max(id) FROM resident_rows)", "nothing-lost"),
        ("DELETE FROM resident_receipts", "nothing-lost"),
        (
            "INSERT INTO resident_rows SELECT NULL, origin, account, kind, body FROM resident_rows "
            "WHERE kind = 'publications'",
            "at-most-one-effect",
        ),
    ],
)
def test_tampering_is_found(sound, tmp_path, sql, invariant):
    assert {each.invariant for each in verify(tampered(sound, tmp_path, sql)).violations} == {invariant}


def test_the_command_exits_with_1_on_a_violation_and_2_on_bad_input(sound, tmp_path, cli):
    db = tampered(sound, tmp_path, "DELETE FROM log WHERE session = 2 AND seq = 9")
    assert "the event is missing (session crowded-2, event 9" in cli("verify", "--db", db, expect=1).stdout
    assert "no store" in cli("verify", "--db", "absent.db", expect=2).stderr


def test_the_checker_has_a_rule_for_every_kind_of_record():
    shipped = base.KINDS
    shipped = {kind: cls for kind, cls in shipped.items() if cls.__module__.startswith("nullspace_actors.")}
    ruled = {name.removeprefix("on_") for name in dir(SessionCheck) if name.startswith("on_")}
    assert shipped.keys() == ruled | EVENTS_WITHOUT_RULES | EFFECTS_WITHOUT_RULES
    for kind, cls in shipped.items():
        if issubclass(cls, base.Event):
            assert in_digest(json.dumps({"k": kind})) == cls.historic, kind


def imported_names(source):
    for node in ast.walk(ast.parse(Path(source).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_checker_imports_nothing_that_it_checks():
    """It may use the raw reads and the stored reasons, which are held to the same rule."""
    allowed = tuple(f"{module.__name__}." for module in (checker, raw, reasons))
    for source in [*Path(checker.__file__).parent.glob("*.py"), raw.__file__, reasons.__file__]:
        ours = [name for name in imported_names(source) if name.startswith(("nullspace", "stores", "supervisors"))]
        assert [name for name in ours if not f"{name}.".startswith(allowed)] == [], source
