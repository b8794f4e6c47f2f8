import json

import jsonschema
import pytest
import yaml

import nullspace
from nullspace.shipped import shipped_scenarios

CLEAN = """\
name: talk
until: {time: 120}
session: {compute: 2500000}
entities:
  - name: "No"
    heartbeat: 30
    repeat: true
    script:
      - {action: speak, to: ["Bo"], text: "yes"}
      - {action: speak, text: "1.10"}
      - {action: speak, text: "who? 🙂"}
  - name: Bo
"""


def digest(tmp_path, raw):
    number = len(list(tmp_path.iterdir()))
    (path := tmp_path / f"{number}.yaml").write_bytes(raw)
    return nullspace.run(path, db=tmp_path / f"{number}.db").sessions[0].digest


@pytest.mark.parametrize(
    "raw",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace('"', "").encode(),
        CLEAN.replace('["Bo"]', "Bo").encode(),
        CLEAN.replace("heartbeat: 30", "heartbeat: 30 s").replace("120", "1 min 60 seconds").encode(),
        CLEAN.replace("{time: 120}", "2M").replace("true", "yes").encode(),
        CLEAN.replace("2500000", "$2.50").encode(),
        CLEAN.replace("2500000", "2_500_000").encode(),
        CLEAN.replace("name: Bo", "<<: {name: Bo}\n    script:\nevents:\nexpect: []").encode(),
        f"%YAML 1.2\n---\n{CLEAN}---\n".encode(),
        json.dumps(yaml.safe_load(CLEAN), separators=(",", ":")).encode(),
        json.dumps({"$schema": "x", **yaml.safe_load(CLEAN)}, indent="\t", ensure_ascii=False).encode("utf-8-sig"),
    ],
    ids=range(13),
)
def test_a_file_as_people_save_it_gives_the_same_history(tmp_path, raw):
    assert digest(tmp_path, raw) == digest(tmp_path, CLEAN.encode())


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("heartbeat", "hartbeat", ":6: .*unknown key 'hartbeat'; did you mean 'heartbeat'"),
        ('text: "yes"', "txt: yes", ":9: .*did you mean 'text'"),
        ('"1.10"', "Hello, Bo", ":10: .*comma needs quotes"),
        ("action: speak, to", "acton: speak, to", ":9: .*did you mean 'action'"),
        ("heartbeat: 30", "heartbeat: soon", ":6: .*'soon' is not a duration"),
        ("heartbeat: 30", "heartbeat: -5", ":6: .*not a duration"),
        ("heartbeat: 30", "heartbeat: .nan", ":6: .*not a duration"),
        ("heartbeat: 30", "heartbeat: 1:30", ":6: .*not a duration"),
        ("heartbeat: 30", "heartbeat: 0", ":6: .*at least 1ms"),
        ("2500000", "2.5", r":3: .*\$2.5"),
        ("2500000", "1.000", ":3: .*could be credits or dollars"),
        ("2500000", "-1", ":3: .*not an amount"),
        ("2500000", "true", ":3: .*not an amount"),
        ("repeat: true", "repeat: 2", ":7: .*true or false"),
        ("repeat: true", "repeat: true\n    repeat: false", ":8: duplicate key 'repeat'; it is also on line 7"),
        ("repeat: true", "mind: x", ":7: .*choose one of script and mind"),
        ("name: Bo", "name: nO", ":12: .*duplicate name"),
        ("name: Bo", 'name: "B\\eo"', ":12: .*control character"),
        ("name: Bo", "name: B\x1bo", ":12: control characters"),
        ("name: Bo", "directive: x", ":12: .*'name' is missing"),
        ("name: Bo", "name: !!python/object/apply:os.getcwd []", ":12: the tag"),
        ("name: Bo", "name: &a [*a]", ":12: the alias"),
        ("name: Bo", "name: Bo\nevents: [{at: 1, say: {text: x, to: Bob}}]", ":13: .*unknown name 'Bob'"),
        ("name: Bo", "name: Bo\nevents: [{at: 1}]", ":13: .*exactly one of"),
        ("name: Bo", "name: Bo\nexpect: [{turn: {}}]", ":13: .*did you mean 'turns'"),
        ("name: Bo", "name: Bo\nexpect: [{turns: {staus: x}}]", ":13: .*did you mean 'status'"),
        ("name: Bo", "name: Bo\nexpect: [{turns: {status: ok}}]", ":13: .*executed, rejected, failed"),
        ("name: Bo", "name: Bo\n---\nname: more", ":14: a second document"),
        ("    repeat", "\trepeat", ":7: .*not tabs"),
        ("until: {time: 120}\n", "", ":1: 'until' is missing"),
        ("{time: 120}", "{}", ":2: .*at least one of time"),
        ("name: talk", "copies: 100001", ":1: .*at most 100,000"),
        pytest.param("name: talk", "x: " + "[" * 10**6, ":1: nested more than 32", id="deep"),
        pytest.param("name: talk", BOMB, "aliases are expanded", id="bomb"),
        pytest.param("name: talk", "#" * 2**25, "the limit is 32 MiB", id="large"),
        pytest.param(CLEAN, "# nothing", ":1: the file is empty", id="empty"),
        pytest.param(CLEAN, "- a", ":1: expected a mapping", id="list"),
    ],
)
def test_a_wrong_file_gets_its_line_and_cause(tmp_path, old, new, complaint):
    (path := tmp_path / "wrong.yaml").write_text(CLEAN.replace(old, new), encoding="utf-8")
    with pytest.raises(nullspace.BadInput, match=f"wrong.yaml.*{complaint}"):
        nullspace.load_scenario(path)


def test_another_encoding_is_named_rather_than_guessed(tmp_path):
    (path := tmp_path / "latin.yaml").write_bytes("until: 1\nentities: [{name: Zoë}]".encode("cp1252"))
    with pytest.raises(nullspace.BadInput, match=":2: this is not UTF-8"):
        nullspace.load_scenario(path)


def test_the_schema_takes_the_shipped_scenarios_and_not_a_typo(cli):
    schema = json.loads(cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for path in shipped_scenarios().values():
        validator.validate(yaml.safe_load(path.read_text("utf-8")))
    for typo in ("heartbeat", "text", "compute"):
        assert not validator.is_valid(yaml.safe_load(CLEAN.replace(typo, "typo")))
