import shlex

import pytest

import nullspace
from nullspace.testing.stress import CLOCKS, SHORT_POINTS, StressedScenario

FORGETFUL = """
import nullspace

@nullspace.mind("counter")
class Counter:
    count = 0

    def __call__(self, observation):
        self.count += 1
        return nullspace.Speak(text=f"\\x1b[31m{self.count}")
"""


def test_a_sound_scenario_passes_and_leaves_no_file(cli, tmp_path):
    cli.write("a.yaml", "until: {turns: 1}\nentities: [{name: Ada, model: anthropic/any}]")
    shown = cli("stress", "a.yaml", "--seeds", 7, "--clock", "virtual").stdout
    assert "random faults and task order: 7 runs" in shown
    assert "Every invariant holds" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["a.yaml"]


def test_the_command_that_a_failure_prints_reproduces_it(cli):
    cli.write("my minds.py", FORGETFUL)
    cli.write("a b.yaml", "until: {turns: 1}\nentities: [{name: Ada, mind: counter}]")
    found = cli("stress", "a b.yaml", "--plugin", "my minds.py", "--set", "until.turns=9", expect=1).stdout
    report, _, command = found[found.index("Broken: same-history") :].partition("Reproduce it:")
    again = cli(*shlex.split(command)[1:], expect=1, env={"PYTHONHASHSEED": "5"}).stdout
    assert again.partition("Timeline:")[0] == report.partition("Timeline:")[0]
    assert "\x1b" not in found


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["absent.yaml"], "cannot read"),
        (["greeting", "--faults", "crash@point:99999"], "never strikes"),
        (["greeting", "--set", "entities=[{name: A, mind: absent}]"], "unknown mind"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, complaint):
    assert complaint in cli("stress", *arguments, expect=2).stderr


BUSY_RESIDENT = {"name": "Iris", "repeat": True, "script": [{"kind": "continue", "step": {"work": "x"}}]}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize(
    "fields",
    [
        {"until": {"forever": True}, "copies": 500, "entities": [{"name": "Ada", "heartbeat": "1ms"}]},
        {"until": {"turns": 10**6}, "entities": [{"name": f"E{n}"} for n in range(1000)]},
        {"until": "1d", "residents": [BUSY_RESIDENT]},
        {"until": "1d", "session": {"turn_cost": 0}, "residents": [BUSY_RESIDENT]},
        {
            "until": "1d",
            "residents": [{"name": "Iris", "repeat": True, "script": [{"kind": "wait", "for": 1}]}],
        },
    ],
)
def test_any_scenario_is_cut_down_to_a_short_run(fields, clock):
    quiet = StressedScenario(nullspace.build_scenario(**fields), clock).search.baseline
    assert quiet.violation is None
    assert 50 < quiet.reached["point"] <= SHORT_POINTS
