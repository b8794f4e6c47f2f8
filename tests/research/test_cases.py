import json
import signal
import tracemalloc

import pytest
from model_server import ModelServer, Say
from research_samples import digests, recipes, wait_until

import nullspace
from nullspace import BadInput, research

QUIZ = """
name: quiz
cases: claims.csv
until: {turns: 6}
entities:
  - {name: Ada, group: hosts, directive: $claim, script: [{action: speak, text: "Is it $truth that $claim"}]}
  - {name: Guest, count: 3, group: guests}
expect:
  - {messages: {sender: Ada}, have: {text: {contains: $claim}}}
"""
CLAIMS = [
    {"id": "tea", "claim": "tea costs $5, or ${truth} $$ $truth", "truth": "true", "level": "007"},
    {"id": "poem", "claim": 'roses are "red"\n\nviolets: blue', "truth": "false", "level": "2"},
]
CSV = 'id,claim,truth,level\ntea,"tea costs $5, or ${truth} $$ $truth",true,007\n'
CSV += 'poem,"roses are ""red""\n\nviolets: blue",false,2\n'
FORMS = {
    "claims.csv": CSV,
    "claims.tsv": CSV.replace(',"', '\t"')
    .replace('",', '"\t')
    .replace("e,", "e\t")
    .replace("id,claim,truth,", "id\tclaim\ttruth\t"),
    "claims.json": json.dumps(CLAIMS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "examples": CLAIMS}),
    "claims.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, CLAIMS)),
}


@pytest.fixture
def quiz(tmp_path):
    for name, text in FORMS.items():
        (tmp_path / name).write_bytes(text.encode())
    (tmp_path / "quiz.yaml").write_text(QUIZ)
    return tmp_path / "quiz.yaml"


def rows(run, table, **options):
    return research.frame(run, table, **options).to_dict("records")


@pytest.mark.parametrize("cases", [*FORMS, CLAIMS], ids=[*FORMS, "list"])
def test_each_row_is_a_session_and_its_text_stays_text(quiz, tmp_path, cases):
    run = nullspace.run(nullspace.load_scenario(quiz, {"cases": cases}), db=tmp_path / "run.db")
    assert run.ok
    assert run.checked == 2
    assert [(row["session"], row["case"], row["claim"], row["text"]) for row in rows(run, "messages")] == [
        (f"quiz-case={each['id']}", each["id"], each["claim"], f"Is it {each['truth']} that {each['claim']}")
        for each in CLAIMS
    ]
    assert rows(run, "measures")[0]["level"] == "007"


def test_values_keep_their_type_and_rows_without_an_id_are_numbered(tmp_path):
    scenario = nullspace.build_scenario(
        cases=[{"size": 2, "steps": ["rest"], "aims": ["win", "be kind"]}, {"steps": ["wait"], "aims": {"to": "lose"}}],
        parameters={"size": 1},
        until={"cycles": 1},
        entities=[{"name": "P", "count": "$size", "script": "$steps", "directive": "$aims"}],
    )
    assert scenario.entities[0].directive == "win, be kind"
    run = nullspace.run(nullspace.amend_scenario(scenario, name="p"), db=tmp_path / "run.db", seed=4)
    assert [(row["case"], row["action"]) for row in rows(run, "turns")] == [("1", "rest"), ("1", "rest"), ("2", "wait")]
    assert [(each.name, each.seed) for each in run.sessions] == [("p-case=1", 4), ("p-case=2", 4)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,claim,truth\n1,a,b\n1,c,d\n", "a.csv:3: the id '1' is also at .*a.csv:2"),
        ("a.csv", "id,claim,truth\n,a,b\n", "a.csv:2: the id .* blank"),
        ("a.csv", "claims,truth\na,b\n", "a.csv:1: .*did you mean 'claims'"),
        ("a.csv", "claim,truth\na,b\n,b\n", r"quiz.yaml:6: .*with .*case=.2"),
        ("a.json", '[{"claim": "a", "truth": 1},\n?]', "a.json:2: not valid JSON"),
        ("a.json", '[{"claim": "a", "truth": 1}, 7]', "a.json, row 2: a case is a mapping"),
        ("a.json", "[]", "a.json is empty"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.jsonl", '\n{"claim": "a", "claim": "b"}', "a.jsonl:2: .*'claim' twice"),
        ("a.jsonl", '{"claim": "a", "truth": 1}\n{"claim": "\\ud800"}', "a.jsonl:2: .*surrogate"),
        ("a.jsonl", '{"claim": "a"}', "no row has the key 'truth'"),
        ("a.csv", "claim;truth\na;1.200\n", "a.csv:2: truth '1.200' could have decimals or thousands"),
        ("a.jsonl", '{"claim": "a", "truth": 1}\n{"claim": "b", "turth": 1}', "a.jsonl:2: the key 'truth' is missing"),
        ("a.xlsx", "", "not a .csv"),
    ],
    ids=range(14),
)
def test_a_bad_table_is_refused_before_anything_runs(quiz, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    quiz.write_text(QUIZ.replace("claims.csv", name).replace("name: Ada", "name: $claim"))
    with pytest.raises(BadInput, match=message):
        nullspace.run(quiz, db=tmp_path / "run.db")
    assert not (tmp_path / "run.db").exists()


def test_a_choice_that_would_do_nothing_is_refused(quiz, tmp_path):
    for options, message in [
        ({"grid": {"truth": ["a", "b"]}}, "'truth' is a column of the cases"),
        ({"values": {"case": "tee"}}, "no case 'tee'; did you mean 'tea'"),
        ({"limit": 0}, "the limit is a number of cases"),
    ]:
        with pytest.raises(BadInput, match=message):
            research.sweep(quiz, db=tmp_path / "sweep.db", **options)
    with pytest.raises(BadInput, match="has no `cases`"):
        nullspace.run(nullspace.build_scenario(until=1, entities=[{"name": "A"}]), limit=1)
    with pytest.raises(BadInput, match="all cases would be alike"):
        nullspace.build_scenario(cases=CLAIMS, until=1, entities=[{"name": "A"}])


def test_a_sweep_crosses_cases_with_the_grid_and_grows_with_its_limit(quiz, cli):
    sweep = ("sweep", quiz, "--seeds", 2, "--grid", "until.turns=8,4,12", "--paired")
    first = cli.json(*sweep, "--limit", 1, "-j", 1, "--db", "a.db")
    grown, whole = cli.json(*sweep, "-j", 1, "--db", "a.db"), cli.json(*sweep, "-j", 2, "--db", "b.db")
    assert (len(first["cells"]), len(whole["cells"])) == (6, 12)
    assert digests(first).items() < digests(grown).items() == digests(whole).items()
    assert grown["summary"] == whole["summary"]
    assert [
        (row["until.turns"], row["n"], row["mean"]) for row in cli.rows("a.db", "summary") if row["measure"] == "turns"
    ] == [(8, 4, 8), (4, 4, 4), (12, 4, 12)]
    keys = ("axis", "value", "baseline", "difference", "n", "paired")
    assert [[row[key] for key in keys] for row in cli.rows("a.db", "contrasts") if row["measure"] == "turns"] == [
        ["until.turns", 4, 8, -4, 4, True],
        ["until.turns", 12, 8, 4, 4, True],
    ]
    assert "turns: 4 vs 8" in cli(*sweep, "--db", "a.db").stdout
    cli("report", "--db", "a.db", "--measure", "turns")
    *_, (files, _, commands) = recipes((cli.folder / "a.html").read_text("utf-8"))
    for name, content in files.items():
        cli.write(name, content.decode())
    assert digests(cli.json(*commands[-1], "-j", 1)).items() <= digests(whole).items()


def test_one_cell_can_be_run_alone_and_forked(quiz, tmp_path):
    cell = research.sweep(quiz, db=tmp_path / "sweep.db", jobs=1).sessions[1]
    alone = nullspace.run(nullspace.load_scenario(quiz, {"case": "poem", "name": cell.name}), db=tmp_path / "run.db")
    assert [each.digest for each in alone.sessions] == [cell.digest]
    research.fork(alone.db, cycle=1, seed=3)
    assert [row["case"] for row in rows(alone, "measures")] == ["poem", "poem"]


@pytest.mark.parametrize("paired", [False, True])
def test_paired_cells_share_their_order_their_world_and_their_draws(tmp_path, paired):
    async def dice(observation):
        return nullspace.Speak(text=f"{observation.random().random()} {observation.environment}")

    scenario = nullspace.build_scenario(
        cases=[{"aim": "a"}, {"aim": "b"}],
        until={"turns": 12},
        environment={"name": "network", "options": {"shortcuts": 4}},
        entities=[{"name": "P", "count": 6, "mind": "dice", "directive": "$aim"}],
    )
    grid, options = {"session.window": [5, 6]}, {"seeds": 2, "jobs": 1, "minds": {"dice": dice}}
    study = research.sweep(scenario, grid=grid, paired=paired, db=tmp_path / "sweep.db", **options)
    histories = {tuple((m.sender, m.text) for m in study.history(cell.session).messages) for cell in study.cells}
    assert len(histories) == (4 if paired else 8)
    assert {each.paired for each in study.contrasts} == {paired}


def test_contrasts_hold_the_other_axes_still_and_follow_the_latest_order(tmp_path):
    scenario = nullspace.build_scenario(
        parameters={"size": 1, "cycles": 1}, until={"cycles": "$cycles"}, entities=[{"name": "P", "count": "$size"}]
    )
    research.sweep(scenario, grid={"size": [5], "cycles": [1, 3]}, db=tmp_path / "sweep.db", jobs=1)
    study = research.sweep(scenario, grid={"size": [2, 5], "cycles": [1, 3]}, db=tmp_path / "sweep.db", jobs=1)
    assert [(c.axis, c.value, c.baseline, c.parameters, c.difference) for c in study.contrasts_of(["turns"])] == [
        ("size", 5, 2, {"cycles": 1}, 3),
        ("size", 5, 2, {"cycles": 3}, 9),
        ("cycles", 3, 1, {"size": 5}, 10),
        ("cycles", 3, 1, {"size": 2}, 4),
    ]


def test_measures_split_by_group(quiz, cli):
    sweep = ("sweep", quiz, "--grid", "until.turns=4,8", "-j", 1, "--db", "a.db")
    assert "guests" in cli(*sweep, "--by", "group", "--measure", "speech_share").stdout
    db = cli.folder / "a.db"
    assert [(r["group"], r["members"], r["messages"]) for r in rows(db, "measures", by="group")[:2]] == [
        ("hosts", 1, 1),
        ("guests", 3, 0),
    ]
    assert [r["group"] for r in rows(db, "entity_measures")[:2]] == ["hosts", "guests"]
    means = [(r["group"], r["mean"]) for r in rows(db, "summary", by="group") if r["measure"] == "silence"]
    assert means == [("hosts", 0), ("hosts", 0.5), ("guests", 1), ("guests", 1)]
    changes = [(r["group"], r["difference"]) for r in rows(db, "contrasts", by="group") if r["measure"] == "silence"]
    assert changes == [("hosts", 0.5), ("guests", 0)]


@pytest.mark.parametrize("command", [("run",), ("sweep", "--paired", "--grid", "session.window=5,6", "-j", 1)])
def test_cases_on_a_model_survive_a_kill_and_replay(quiz, cli, command):
    def answer(request):
        return Say(
            json.dumps({"action": "speak", "text": f"{len(json.dumps(request.body['messages']))}"}), delay_s=0.05
        )

    words = (*command, quiz, "--model", "local/m")
    with ModelServer(answer) as server:
        whole = cli.json(*words, "--db", "whole.db", env=server.environment)
        asked = len(server.requests)
        process = cli.start(*words, "--db", "killed.db", env=server.environment)
        wait_until(lambda: len(server.requests) > asked + 4)
        process.send_signal(signal.SIGKILL)
        process.wait()
        assert digests(cli.json(*words, "--replay", "whole.db", "--db", "replay.db")) == digests(whole)
        (cli.folder / "claims.csv").unlink()
        assert digests(cli.json("resume", "--db", "killed.db", env=server.environment)) == digests(whole)
    assert {row["case"] for row in cli.rows("killed.db", "calls")} == {"tea", "poem"}


def test_a_study_is_read_without_holding_every_scenario(tmp_path):
    entity = {"name": "Ada", "group": "hosts", "directive": "$topic" + "." * 60_000}
    cases = [{"topic": f"topic {number}"} for number in range(100)]
    scenario = nullspace.build_scenario(until={"turns": 1}, cases=cases, entities=[entity])
    research.sweep(scenario, db=tmp_path / "study.db", jobs=1)
    tracemalloc.start()
    try:
        study = research.read_study(tmp_path / "study.db")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(study.by_group["hosts"].cells) == 100
    assert peak_bytes < 100 * 60_000 / 2
