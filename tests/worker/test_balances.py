"""Spend over time, as the API serves it and as a report draws it, equals the ledger."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise

import pytest
from served import Served, eventually, talker

from nullspace_console.reports.activity import SessionActivity
from stores import open_reader

BURSTS = """
    name: bursts
    until: {time: 3h}
    entities:
      - {name: A name that they all share, count: 9, heartbeat: 1s, repeat: true, script: [{action: speak, text: hi}]}
    residents:
      - name: Iris
        role: Works while the others are paused.
        script: [{kind: wait, for: 1h, reason: later}, {kind: continue, step: {work: file}, takes: 2s}]
    events:
      - {at: 2h, add_compute: 500}
"""
BURSTS += "".join(
    f"      - {{at: {at}, {command}: A name that they all share-{number}}}\n"
    for number in range(1, 10)
    for at, command in ((f"{1100 + number}s", "pause"), ("10700s", "resume"))
)


@pytest.fixture(scope="module")
def served_balances(shared_cli):
    shared_cli("run", shared_cli.write("bursts.yaml", BURSTS), "--db", "bursts.db", "--json")
    viewer = Served(shared_cli, command="view", db="bursts.db")
    return viewer.get("sessions/bursts/balances"), viewer.session("bursts")


def test_a_long_and_uneven_session_equals_its_ledger(shared_cli, served_balances):
    balances, session = served_balances
    points, charges = balances["points"], [r for r in shared_cli.rows("bursts.db", "ledger") if r["to"] == "spent"]
    assert session["seq"] > 10_000 and len(points) <= 500
    for key in ("seq", "spent", "turns", "messages", "compute", "treasury"):
        assert points[-1][key] == session[key]

    times, sums = [row["t"] for row in charges], [0, *accumulate(row["amount"] for row in charges)]
    for before, point in pairwise(points):
        assert point["spent"] == sums[bisect_right(times, point["t"])]
        assert before["spent"] == sums[bisect_right(times, point["since"] - 0.0005)]
        assert point["t"] - point["since"] < session["t"] / 200

    spent_by = Counter()
    for row in charges:
        spent_by[row["purpose"]] += row["amount"]
    assert points[-1]["spent_by"] == {name: spent_by[name] for name in balances["spenders"]}
    assert (len(balances["spenders"]), balances["other_spenders"]) == (7, 3)
    assert points[-1]["spent_by_others"] == sum(sorted(spent_by.values())[:3])


def test_a_report_draws_what_the_api_serves(shared_cli, served_balances):
    with open_reader(shared_cli.folder / "bursts.db") as reader:
        drawn = SessionActivity(reader.log(reader.session(None)), 10_800_000, 0).balances
    served = served_balances[0]["points"]
    assert [(each.t, each.spent_by) for each in drawn.points] == [(each["t"], each["spent_by"]) for each in served]


def test_a_session_that_goes_on_is_not_counted_twice(worker):
    worker.create("growing", entities=[talker("Ada"), talker("Bo")])
    for least in (2, 5, 9):
        eventually(lambda least=least: worker.get("sessions/growing/balances")["points"][-1]["turns"] > least)
    worker.command("growing", pause=True)

    def agrees():
        last, session = worker.get("sessions/growing/balances")["points"][-1], worker.session("growing")
        return last["spent_by"] == {each["name"]: each["spent"] for each in session["entities"]}

    assert eventually(agrees, within_s=5)
