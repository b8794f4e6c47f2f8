"""The types that describe keywords name exactly what the code accepts."""

import inspect
from typing import get_args, get_overloads, get_type_hints

import attrs
import pytest

import nullspace
import nullspace.rows
from nullspace.environments import Said
from nullspace.testing import Played
from nullspace_actors.tables.catalog import row_classes
from nullspace_actors.validation.schema import schema_of


def test_setting_keywords_are_the_fields_of_settings():
    fields = attrs.fields_dict(nullspace.Settings)
    assert nullspace.SettingKeywords.__annotations__.keys() == fields.keys(), "list each setting in SettingKeywords"


def test_scenario_keywords_are_the_keys_of_a_file():
    keys = schema_of(nullspace.Scenario)["properties"].keys()
    assert nullspace.ScenarioKeywords.__annotations__.keys() == keys, "list each key in ScenarioKeywords"


def test_table_names_are_those_of_the_tables():
    assert set(get_args(nullspace.rows.TableName)) == row_classes().keys()
    assert {row.__name__ for row in row_classes().values()} <= set(nullspace.rows.__all__)


@pytest.mark.parametrize(("owner", "lacks"), [(nullspace.History, set()), (Played, {"calls", "answers"})])
def test_each_table_name_is_typed_with_its_row(owner, lacks):
    *named, _any_table = map(get_type_hints, get_overloads(owner.rows))
    typed = {get_args(hints["table"])[0]: get_args(hints["return"])[0] for hints in named}
    assert typed == {name: row for name, row in row_classes().items() if name not in lacks}


@pytest.mark.parametrize("name", ["run", "resume", "ask"])
def test_a_function_takes_what_its_async_form_takes(name):
    assert inspect.signature(getattr(nullspace, name)) == inspect.signature(getattr(nullspace, f"{name}_async"))


def test_recipients_may_be_a_list(tmp_path):
    scenario = nullspace.build_scenario(
        until={"turns": 2}, entities=[{"name": "Ada", "mind": "greeter"}, {"name": "Bo", "script": ["wait"]}]
    )
    minds = {"greeter": lambda observation: nullspace.Speak(text="Hello.", to=["Bo"])}
    assert nullspace.run(scenario, db=tmp_path / "run.db", minds=minds).history().messages[0].to == ("Bo",)
    assert Said("Hello.", ["Bo"], audience=["Bo"]) == Said("Hello.", ("Bo",), audience=("Bo",))
