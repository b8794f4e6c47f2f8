import attrs
import pytest

from nullspace import BadInput, RestartPolicy, Settings


@pytest.mark.parametrize(
    ("cls", "name"), [(cls, name) for cls in (Settings, RestartPolicy) for name in attrs.fields_dict(cls)]
)
def test_every_setting_refuses_a_value_of_the_wrong_kind(cls, name):
    with pytest.raises(BadInput):
        cls(**{name: object()})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("live_sessions", 0),
        ("live_sessions", True),
        ("model_concurrency", 0),
        ("model_timeout_s", 0),
        ("model_backoff_s", -1),
        ("poll_s", float("nan")),
        ("allow_web", "false"),
        ("minds", {"echo": "not a mind"}),
    ],
)
def test_a_setting_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(BadInput, match=f"the setting {name} must be"):
        Settings(**{name: value})
