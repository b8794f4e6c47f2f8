"""What may be chosen, what a model is offered, and the turn for which no model is called."""

import json

import pytest
from observed import observed_run, reasons

import nullspace
from nullspace import Leave, Speak, Wait
from nullspace.testing import FakeProvider, verify


def offered(request):
    variants = json.loads(request.schema_json)["properties"]["decision"]["anyOf"]
    return [variant["properties"]["action"]["enum"][0] for variant in variants]


@pytest.fixture
def on_model(tmp_path):
    """Runs entities on a model whose reply is `decide(request)`, and gives the run and the requests."""

    def run(decide, entities, **keys):
        model = FakeProvider(lambda request: json.dumps(decide(request)))
        members = [each if "script" in each else {"model": "local/m", **each} for each in entities]
        result = nullspace.run(
            nullspace.build_scenario(entities=members, **keys), db=tmp_path / "run.db", model_provider=model
        )
        assert verify(result.db).violations == []
        return result, model.requests

    return run


def test_an_action_must_be_in_each_list_and_the_sessions_list_enables_it(tmp_path):
    run, seen = observed_run(
        tmp_path,
        {"Ada": [Wait(), Leave()], "Bo": [Leave(), Speak(text="hi")]},
        entity_keys={"Bo": {"actions": ["speak", "wait"]}},
        session={"actions": ["speak", "wait", "leave"]},
        phases=[{"actions": ["speak", "leave"], "order": "listed"}],
        until={"rounds": 1},
    )
    assert (seen["Ada"][0].actions, seen["Bo"][0].actions) == (("leave", "speak"), ("speak",))
    assert [turn.status for turn in run.history().turns] == ["rejected", "executed"] * 2
    assert [reason.rpartition("; ")[2] for reason in reasons(run)] == ["choose from leave, speak", "choose from speak"]


def test_a_model_is_offered_a_file_to_read_and_a_purchase_only_while_there_is_one(on_model):
    replies = iter(
        [{"action": "write_artifact", "path": "/room/a", "content": ""}, {"action": "buy_compute", "amount": 5}]
    )
    _, requests = on_model(
        lambda _: next(replies, {"action": "wait"}),
        [{"name": "Ada"}],
        session={"actions": ["buy_compute", "fund", "read_artifact", "write_artifact", "wait"]}
        | {"control": "entity", "treasury": 5},
        until={"turns": 3},
    )
    assert [offered(request) for request in requests] == [
        ["buy_compute", "wait", "write_artifact"],
        ["buy_compute", "read_artifact", "wait", "write_artifact"],
        ["read_artifact", "wait", "write_artifact"],
    ]


@pytest.mark.parametrize(
    ("talk", "choices"), [(False, [["env_act"]]), (True, [["env_act", "speak"], ["speak", "wait"]])]
)
def test_in_a_sealed_round_a_model_cannot_wait_and_is_not_called_with_nothing_to_do(on_model, talk, choices):
    run, requests = on_model(
        lambda request: (
            {"action": "env_act", "move": "defect"} if "env_act" in offered(request) else {"action": "wait"}
        ),
        [{"name": "Ada"}, {"name": "Bo", "first_turn": 40, "script": [{"action": "env_act", "move": "defect"}]}],
        environment={"name": "prisoners_dilemma", "options": {"rounds": 1, "talk": talk}},
        session={"turn_cost": 7},
        until="1h",
    )
    assert [offered(request) for request in requests] == choices
    assert [(turn.action, turn.charge) for turn in run.history().turns] == [("env_act", 7), ("wait", 7), ("env_act", 7)]


def test_what_a_model_was_not_shown_on_a_turn_with_no_call_is_news_on_its_next(on_model):
    run, (request,) = on_model(
        lambda _: {"action": "wait"},
        [{"name": "Host", "script": [{"action": "speak", "text": "the key is blue"}]}, {"name": "Ada"}],
        phases=[{"who": "Host"}, {"who": "Ada", "actions": ["wait", "rest"]}, {"who": "Ada", "prompt": "Answer now."}],
        until={"rounds": 1},
    )
    assert [turn.action for turn in run.history().turns] == ["speak", "wait", "wait"]
    assert "the key is blue" in request.user.partition("Since your last turn:")[2]
    assert "\nAnswer now.\n" in request.user


def test_turns_with_no_call_do_not_hide_a_model_that_is_always_rejected(on_model):
    run, requests = on_model(
        lambda _: "?", [{"name": "Ada"}], phases=[{"actions": ["speak"]}, {"actions": ["wait"]}], until={"rounds": 99}
    )
    assert (run.sessions[0].reason, len(requests)) == ("no_valid_reply", 30)


def test_together_a_model_recalls_the_past_and_nothing_of_the_open_cycle(on_model):
    said = []

    def speak(_request):
        said.append(f"the bridge, point {len(said):02}")
        return {"action": "speak", "text": said[-1]}

    _, requests = on_model(
        speak,
        [{"name": "Voter", "count": 4, "directive": "Discuss the bridge."}],
        session={"window": 1, "order": "together"},
        until={"cycles": 3},
    )
    assert len(requests) == 12
    for number, request in enumerate(requests):
        cycle_began = number - number % 4
        assert not any(text in request.user for text in said[cycle_began:])
        assert ("You remember:" in request.user) == (cycle_began > 0)
