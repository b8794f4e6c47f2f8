"""The OpenAPI description, against what a real worker takes and gives."""

import contextlib
import itertools
from typing import get_args

import jsonschema
import pytest
from served import Served, eventually

import nullspace
from nullspace.models import Completion, Usage
from nullspace.rows import TableName


@pytest.fixture(scope="module")
def description(worker):
    return worker.get("openapi.json")


def validate(data, schema, description):
    jsonschema.Draft202012Validator({**schema, "components": description["components"]}).validate(data)


def named(name):
    return {"$ref": f"#/components/schemas/{name}"}


def anonymous_objects(part, path):
    """The paths of the schemas that have fields and no name."""
    if isinstance(part, dict) and part.get("type") == "object" and "properties" in part and path[-2] != "schemas":
        yield path
    for key, each in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
        yield from anonymous_objects(each, (*path, key))


def test_every_schema_with_fields_has_a_name(description):
    assert list(anonymous_objects(description, ())) == []
    assert list(anonymous_objects(description["components"]["schemas"]["Command"], ("an", "operation")))


def test_answers_fit_the_description(worker, description):
    writes = {"name": "Bo", "script": [{"action": "write_artifact", "path": "/room/a", "content": "x"}]}
    worker.create("maze", scenario="maze")
    asked = [{"name": "mood", "ask": "How are you?", "answer": ["well", "ill"], "when": "start"}]
    worker.create("described", until=60, entities=[writes], residents=[{"name": "Iris"}], questions=asked)
    worker.command("described", say="Hello.")
    eventually(lambda: worker.session("described")["turns"] and worker.session("maze")["turns"])
    queries, checked = {"artifact": {"path": "/room/a"}, "observation": {"entity": "Bo"}}, 0
    queries |= {name: {"measure": "turns"} for name in ("summary", "contrasts")}
    queries["absences"] = {"before": 1}
    queries["cells"] = {"measure": "turns", "point": 1}
    worker.create("ended", until={"turns": 1}, entities=[{"name": "Ada"}])
    eventually(lambda: worker.get("study")["measures"])
    for path, methods in description["paths"].items():
        content = methods.get("get", {}).get("responses", {}).get("200", {}).get("content", {})
        if "application/json" in content and "/board" not in path:
            filled = path.format(session="maze" if "environment" in path else "described", number=1)
            answer = worker.get(filled.removeprefix("/api/"), **queries.get(path.rpartition("/")[2], {}))
            validate(answer, content["application/json"]["schema"], description)
            checked += 1
    assert checked >= 10


def test_events_fit_the_description(worker, description):
    worker.create("followed", until=60, entities=[{"name": "Ada"}])
    worker.command("followed", say="Hello.")
    answer = description["paths"]["/api/sessions/{session}/stream"]["get"]["responses"]["200"]
    schemas, kinds = answer["content"]["text/event-stream"]["x-events"], []
    with contextlib.closing(worker.stream("followed", after=0)) as events:
        for _, kind, data in itertools.islice(events, 2):
            validate(data, schemas[kind], description)
            kinds.append(kind)
    assert kinds == ["rows", "session"]


def test_bodies_as_people_write_them_fit_the_description(description):
    entities = [{"name": "Ada", "model": "local/small", "heartbeat": "1m"}, {"name": "Bo", "script": ["wait"]}]
    validate({"entities": entities, "compute": "$1", "caps": {"session": "$2"}}, named("FromEntities"), description)
    validate({"say": {"text": "Hello.", "to": ["Ada"]}}, named("Command"), description)
    validate({"pause": True}, named("Command"), description)
    with pytest.raises(jsonschema.ValidationError):
        validate({"say": {"txt": "Hello."}}, named("Command"), description)


class Cooperates:
    async def complete(self, model, request, session):
        return Completion('{"action": "env_act", "move": "cooperate"}', "complete", Usage(1, 1))


def test_the_rows_of_every_table_fit_the_description(cli, tmp_path, description):
    steps = [
        {"action": "speak", "text": "Hello.", "to": ["Bo"], "remember": "I spoke."},
        {"action": "write_artifact", "path": "/room/a", "content": "x"},
        {"action": "search", "query": "x"},
        {"action": "buy_compute", "amount": 1},
        {"action": "spawn", "name": "Cy", "compute": 1},
        {"action": "env_act", "move": "cooperate"},
    ]
    late = {"kind": "continue", "step": {"publish": "Late."}, "takes": 9, "ignores_cancel": True}
    scenario = nullspace.build_scenario(
        name="all",
        until="10m",
        session={"control": "entity", "treasury": 9, "enable": ["search", "spawn"]},
        environment="prisoners_dilemma",
        web={"pages": []},
        entities=[{"name": "Ada", "script": steps, "answers": {"why": ["So."]}}, {"name": "Bo", "model": "local/a"}],
        residents=[{"name": "Iris", "script": [{"kind": "continue", "step": {"publish": "Hi."}}, late]}],
        events=[{"at": 1, "add_compute": 5}, {"at": 2, "stop": "Iris"}],
        questions=[{"name": "why", "ask": "Why?", "of": "Ada"}],
    )
    nullspace.run(scenario, db=tmp_path / "all.db", model_provider=Cooperates())
    viewer = Served(cli, command="view", db=tmp_path / "all.db")
    for table in get_args(TableName):
        page = viewer.get("sessions/all/rows", tables=table)
        assert page["rows"] or page["standing"], table
        for row in page["rows"] + page["standing"]:
            validate(row, named(f"{table.title()}Row"), description)
