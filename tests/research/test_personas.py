import json

import pytest

import nullspace
from nullspace import BadInput

TOWN = "until: 1m\nentities:\n  - {personas: people.csv, heartbeat: 20s, directive: 'You are a $main_job.'}\n"
CLEAN = 'name,Main job,heartbeat\nZoë,"cook, retired",5s\n007,spy,\n'


@pytest.fixture
def load(tmp_path):
    def load(sheet, scenario=TOWN):
        (tmp_path / "people.csv").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
        (tmp_path / "town.yaml").write_text(scenario)
        return [(e.name, e.directive, e.heartbeat_ms) for e in nullspace.load_scenario(tmp_path / "town.yaml").entities]

    return load


FORMS = {
    "clean": CLEAN,
    "excel": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "unicode text": "name\tMain job\theartbeat\nZoë\tcook, retired\t5s\n007\tspy\t\n".encode("utf-16"),
    "semicolons": "sep=;\nname;Main job;heartbeat\nZoë;cook, retired;5s\n007;spy;\n",
    "decimal comma": "name;Main job;heartbeat\nZoë;cook,\xa0retired;5,0\n007;spy;\n",
    "grouped digits": CLEAN.replace("5s", "5\u202f000 ms"),
    "title and gaps": ',Townsfolk,,\n,,,\n,name,Main job,heartbeat\n,Zoë,"cook, retired",5s\n,,,\n,007,spy,\n\n',
    "typed": ' Name , MAIN_JOB , Heartbeat\n Zoë , "cook, retired", 5s\n007, spy\n',
    "pasted twice": CLEAN.replace("007", "name,Main job,heartbeat\n007"),
    "other columns": 'id,name,Main job,heartbeat,notes,,\n1,Zoë,"cook, retired",5s,"a\nb",,\n2,007,spy,,,,\n',
}


@pytest.mark.parametrize("sheet", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_people(load, sheet):
    assert load(sheet) == [("Zoë", "You are a cook, retired.", 5_000), ("007", "You are a spy.", 20_000)]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (CLEAN.replace('"', ""), "people.csv:2: this row has 4 cells"),
        (CLEAN.replace('retired"', "retired"), "people.csv:2: not valid CSV"),
        (CLEAN.replace("Main job", "Main jab"), "people.csv:1: .*did you mean 'main_jab'"),
        (CLEAN.replace("heartbeat", "heart beat"), "did you mean 'heartbeat'"),
        (CLEAN.replace("heartbeat", "Name"), "two columns are named 'name'"),
        (CLEAN.replace("5s", "often"), r"town.yaml:3: .*not a duration.*people.csv:2\)"),
        (CLEAN.replace("spy", "#N/A"), "people.csv:3: main_job is #N/A"),
        (CLEAN.replace("007", "ZOË"), r"duplicate name.*people.csv:3\)"),
        (CLEAN + ",,\nExported on Monday,,\n", "people.csv:5: .*could be a note"),
        (CLEAN.encode("cp1252"), "people.csv:2: this is not UTF-8"),
        ("name,Main job\n", "no rows"),
        ("", "is empty"),
        ("name;Main job;heartbeat\nBo;spy;1.500\n", "people.csv:2: heartbeat '1.500' could have decimals or thousands"),
    ],
    ids=range(13),
)
def test_a_doubtful_sheet_is_refused_with_its_line(load, sheet, message):
    with pytest.raises(BadInput, match=message):
        load(sheet)


def test_count_takes_the_first_rows(load):
    assert len(load(CLEAN, TOWN.replace("{p", "{count: 1, p"))) == 1
    with pytest.raises(BadInput, match="only 2 rows"):
        load(CLEAN, TOWN.replace("{p", "{count: 3, p"))


def test_personas_come_only_from_the_scenarios_folder(tmp_path):
    (tmp_path / "private.csv").write_text(CLEAN)
    (inner := tmp_path / "study").mkdir()
    (inner / "link.csv").symlink_to(tmp_path / "private.csv")
    for path in ("../private.csv", "link.csv", tmp_path / "private.csv"):
        (inner / "town.yaml").write_text(TOWN.replace("people.csv", str(path)))
        with pytest.raises(BadInput, match="outside the scenario's folder"):
            nullspace.load_scenario(inner / "town.yaml")


PEOPLE = [
    {"Name": "Zoë", "age": 41.50, "traits": ["patient", "thrifty"], "group": ["a", "b"], "heartbeat": 5},
    {"Name": 7, "age": None, "traits": {"home": {"street": "Quay $name"}, "calm": True}},
]


@pytest.mark.parametrize("file", ["people.json", "people.jsonl", None])
def test_records_are_personas_and_their_lists_read_as_text(tmp_path, file):
    (tmp_path / "people.json").write_text(json.dumps(PEOPLE))
    (tmp_path / "people.jsonl").write_text("\n".join(map(json.dumps, PEOPLE)))
    entry = {"personas": file or PEOPLE, "directive": "($age) $traits"}
    (tmp_path / "town.json").write_text(json.dumps({"until": 60, "entities": [entry]}))
    entities = nullspace.load_scenario(tmp_path / "town.json").entities
    assert [(e.name, e.directive, e.group, e.heartbeat_ms) for e in entities] == [
        ("Zoë", "(41.5) patient, thrifty", ("a", "b"), 5_000),
        ("7", "() home: (street: Quay $name); calm: true", (), 30_000),
    ]
