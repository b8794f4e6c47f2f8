import csv
import io

import pyarrow.parquet
import pytest
from research_samples import CHAT

from nullspace import research
from nullspace.research.measures import intervals
from nullspace.research.measures.custom import MEASURES

# Ada asks at 0 and Bo answers at 3. Ada's reply at 6 is rejected. Cy waits once, and cannot pay for more.
TALK = """
    until: {time: 20s}
    entities:
      - {name: Ada, script: [{action: speak, to: Bo, text: The Red Fox is out}, {raw: oops}]}
      - {name: Bo, first_turn: 10s, script: [{action: speak, to: Ada, text: "a red fox?"}]}
      - {name: Cy, compute: 1, heartbeat: 4s, first_turn: 1s}
"""


@pytest.fixture(autouse=True)
def no_measure_outlives_its_test():
    yield
    MEASURES.entries.clear()


def test_a_sessions_measures(play):
    (cell,) = research.read_study(play(TALK).db, phrases=["red fox", "red f"]).cells
    assert cell.measures == {
        "turns": 4,
        "turns_executed": 3,
        "turns_rejected": 1,
        "turns_failed": 0,
        "messages": 2,
        "silence": 1 / 3,
        "reply_delay": 3,
        "top_speech_share": 0.5,
        "longest_silence": 17,
        "spent": 4,
        "survival": 2 / 3,
        "cycles": 4,
        "duration": 20,
        "spread:red fox": 2 / 3,
        "reach:red fox": 1,
        "spread:red f": 0,
        "reach:red f": 0,
    }


def test_each_entitys_measures_and_who_addresses_whom(play, cli):
    run = play(TALK)
    table = research.frame(run, "entity_measures", phrases=["red fox"]).set_index("entity")
    columns = ["speech_share", "silence", "addressed", "spent", "survived", "lifetime", "first_said:red fox"]
    assert table[columns].fillna(-1).to_numpy().tolist() == [
        [0.5, 0, 1, 2, 1, 20, 0],
        [0.5, 0, 1, 1, 1, 20, 3],
        [0, 1, 0, 1, 0, 1, -1],
    ]
    assert [tuple(row.values())[1:] for row in cli.rows(run.db, "interactions")] == [
        ("Ada", "Bo", 1, 1, 3),
        ("Bo", "Ada", 1, 0, None),
    ]


def test_own_measures_are_kept_with_the_sweep_and_a_faulty_one_is_reported(cli, tmp_path):
    research.measure("first_is_one")(lambda session: session.turns[0].entity == "Talker-1")
    research.measure("double")(lambda session: {each.name: 2 * each.turns for each in session.summary.entities})
    research.measure("faulty")(lambda session: 1 / (session.parameters["size"] - 2))
    study = research.sweep(cli.write("c.yaml", CHAT), seeds=6, grid={"size": [2, 3]}, jobs=1, db=tmp_path / "s.db")
    assert study.faults == {"the measure 'faulty' failed: ZeroDivisionError: division by zero": 6}
    assert not study.ok
    rows = {(row["size"], row["measure"]): row for row in cli.rows("s.db", "summary")}
    assert [rows[size, "double"]["mean"] for size in (2, 3)] == [12, 8]
    assert [rows[size, "faulty"]["n"] for size in (2, 3)] == [0, 6]
    firsts = sum(study.history(f"c-size=2-{n}").turns[0].entity == "Talker-1" for n in range(1, 7))
    chance = rows[2, "first_is_one"]
    assert (chance["interval"], chance["low"], chance["high"]) == ("wilson", *intervals.wilson(firsts, 6))
    assert rows[2, "turns_failed"]["interval"] == "t"


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.7062), (2, 4.3027), (5, 2.5706), (29, 2.0452), (1000, 1.9623)])
def test_the_t_quantile_is_that_of_the_tables(freedom, t):
    assert intervals.t_quantile(freedom) == pytest.approx(t, abs=5e-5)


def test_intervals_of_known_samples():
    assert intervals.student([1, 2, 3, 4, 5]) == pytest.approx((1.0368, 4.9632), abs=5e-5)
    assert intervals.wilson(24, 30) == pytest.approx((0.6269, 0.9049), abs=5e-5)
    assert intervals.wilson(0, 30) == pytest.approx((0, 0.1135), abs=5e-5)


def test_every_format_has_the_same_rows_with_parameters_as_columns(cli, tmp_path):
    text = CHAT.replace("size: 3", "size: 2, text: '=1+1'").replace('"number $n"', "$text")
    research.sweep(cli.write("c.yaml", text), grid={"session.wake_gap": [1.5, "2s"]}, jobs=1, db=tmp_path / "s.db")
    rows = cli.rows("s.db", "messages")
    assert list(rows[0])[:6] == ["session", "replicate", "size", "parameter_text", "session.wake_gap", "id"]
    cli("export", "--db", "s.db", "--table", "messages", "--out", "m.parquet")
    as_text = [row | {"session.wake_gap": str(row["session.wake_gap"])} for row in rows]
    assert pyarrow.parquet.read_table(tmp_path / "m.parquet").to_pylist() == as_text
    sheet = list(
        csv.DictReader(io.StringIO(cli("export", "--db", "s.db", "--table", "messages", "--format", "csv").stdout))
    )
    assert [(row["session"], row["parameter_text"]) for row in sheet] == [(row["session"], "'=1+1") for row in rows]
    frame = research.frame(tmp_path / "s.db", "messages")
    assert (list(frame.columns), frame["t"].tolist()) == (list(rows[0]), [row["t"] for row in rows])
    assert "will not be overwritten" in cli("export", "--db", "s.db", "--table", "turns", "-o", "s.db", expect=2).stderr
