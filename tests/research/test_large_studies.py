"""A study of more cells than its readers keep unpacked."""

import pytest

import nullspace
from nullspace import research

SEEDS = 150
TRUST = {"name": "trust", "ask": "How far?", "answer": {"min": 1, "max": 7}, "when": ["start", "end"]}


def sweep_of(db, seeds):
    entities = [
        {"name": "P", "count": 10, "group": "all", "answers": {"trust": [3, "$last"]}},
    ]
    scenario = nullspace.build_scenario(
        until={"turns": 1}, parameters={"last": 4}, entities=entities, questions=[TRUST]
    )
    return research.sweep(scenario, seeds=seeds, grid={"last": [4, 6]}, db=db, jobs=1)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Its later cells were added afterwards, so those of one point do not follow one another in the store."""
    path = tmp_path_factory.mktemp("study") / "run.db"
    sweep_of(path, 10)
    return sweep_of(path, SEEDS).db


def test_its_sessions_are_in_the_order_of_its_cells(db):
    study, stored = research.read_study(db), {each.name: each for each in nullspace.read_run(db).sessions}
    assert [cell.parameters["last"] for cell in study.cells] == [4] * SEEDS + [6] * SEEDS
    assert study.sessions == tuple(stored[cell.session] for cell in study.cells)


def test_a_report_counts_every_cell(db, cli, tmp_path):
    cli("report", "--db", db, "--out", tmp_path / "report.html")
    assert f"Of {2 * SEEDS} turns" in (tmp_path / "report.html").read_text()


def test_an_export_and_a_question_reach_every_cell(db, cli):
    rows = cli.rows(db, "measures")
    assert len(rows) == 2 * SEEDS and all(row["trust"] == row["last"] for row in rows)
    asking = ("ask", "Was it good?", "--db", db, "--judge", "{script: [y]}", "--answer", "y,n")
    answers = cli.json(*asking)["answers"]
    assert [(each["session"], each["answer"]) for each in answers] == [(row["session"], "y") for row in rows]
    assert "y: 300" in cli(*asking).stdout
