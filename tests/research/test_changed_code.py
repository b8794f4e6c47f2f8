"""One store's histories all come from the same code."""

import itertools
import sys
import textwrap

import pytest

import nullspace
from nullspace import BadInput, research
from nullspace.plugins import load_plugins
from nullspace.research.sweeps.bundle import restoring_registries

PLUGIN = """
    import time
    import attrs
    import nullspace
    import beside
    from beside import GREETING
    from nullspace import research
    from nullspace.environments import Action, Environment, action, environment

    STARTED = time.time()
    CALLS = []
    PAYOFFS = {"press": 1}
    PAYOFFS["hold"] = 2

    def louder(text, times=3):
        return text * times

    @nullspace.mind("talker")
    async def talker(observation):
        CALLS.append(STARTED)  # a remark
        return nullspace.Speak(text=louder(GREETING) + beside.ending())

    @nullspace.mind("unused")
    async def unused(observation):
        return "idle"

    @environment("button")
    @attrs.frozen
    class Button(Environment):
        worth: int = 4
        def rules(self): return "Press it."
        def start(self, game, rng): pass
        def view(self, game, player): return {}
        def moves(self, game, player): return ["press"]
        def play(self, game, moves, rng): game.scores["Ada"] += PAYOFFS["press"] * self.worth

    @action
    @attrs.frozen(kw_only=True)
    class Nod(Action):
        '''Nod your head.'''
        kind = "nod"
        def perform(self, acting): return ()

    @research.measure("size")
    def size(session):
        return 5
"""
BESIDE = """
    GREETING = "hello"
    def ending(): return "!"
"""
KEYS = {"until": {"turns": 2}, "environment": "button", "entities": [{"name": "Ada", "mind": "talker"}]}


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Loads the files afresh, with one edit, and takes one more seed."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    seeds = itertools.count(1)

    def run(old="", new="", **settings):
        assert old in PLUGIN + BESIDE
        for name, text in (("plugin.py", PLUGIN), ("beside.py", BESIDE)):
            (tmp_path / name).write_text(textwrap.dedent(text.replace(old, new)))
        with restoring_registries():
            plugins = load_plugins([tmp_path / "plugin.py"])
            try:
                scenario = nullspace.build_scenario(**KEYS)
                return research.sweep(
                    scenario, seeds=next(seeds), jobs=1, db=tmp_path / "s.db", plugins=plugins, **settings
                )
            finally:
                del sys.modules["beside"]

    return run


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("text * times", "text + str(times)", "mind 'talker'"),
        ("times=3", "times=4", "mind 'talker'"),
        ('"hello"', '"goodbye"', "mind 'talker'"),
        ('"!"', '"?"', "mind 'talker'"),
        ('"press": 1', '"press": 9', "environment 'button'"),
        ('["hold"] = 2', '["press"] = 2', "environment 'button'"),
        ("int = 4", "int = 5", "environment 'button'"),
        ("Press it", "Leave it", "environment 'button'"),
        ("Nod your", "Shake your", "action 'nod'"),
        ("@action", "", "action 'nod' has been removed"),
        ('kind = "nod"', 'kind = "bow"', "action 'bow' has been added"),
    ],
)
def test_a_sweep_is_not_extended_with_changed_code(sweep, tmp_path, old, new, named):
    before = sweep()
    with pytest.raises(BadInput, match=named):
        sweep(old, new)
    assert nullspace.read_run(tmp_path / "s.db").sessions == before.sessions

    mixed = sweep(old, new, accept_changed_code=True)
    assert any(named in note and "1 of 1 sessions had finished" in note for note in mixed.code_changes)
    assert sweep(old, new).code_changes == mixed.code_changes
    with pytest.raises(BadInput, match="--accept-changed-code"):
        sweep()


@pytest.mark.parametrize(("old", "new"), [("# a remark", "\n"), ('"idle"', '"busy"'), ("return 5", "return 6")])
def test_what_shapes_no_history_may_change(sweep, old, new):
    sweep()
    assert len(sweep(old, new).cells) == 2


def test_a_run_is_neither_resumed_nor_forked_with_another_mind(play):
    def saying(text):
        return {"talker": lambda observation: nullspace.Speak(text=text)}

    halted = play("{until: {turns: 4}, entities: [{name: Ada, mind: talker}]}", minds=saying("a"), max_spend=2)
    with pytest.raises(BadInput, match="the mind 'talker' has changed"):
        nullspace.resume(halted.db, minds=saying("b"), max_spend=9)
    with pytest.raises(BadInput, match="the mind 'talker' has changed"):
        research.fork(halted.db, cycle=1, minds=saying("b"))
    assert nullspace.resume(halted.db, minds=saying("a"), max_spend=9).ok


def test_a_run_goes_on_after_a_bug_is_fixed_and_its_results_say_so(cli):
    plugin = """
        import os, nullspace

        @nullspace.mind("fragile")
        async def fragile(observation):
            return nullspace.Wait() if observation.turn < 2 else os._exit(9)
    """
    cli.write("fragile.py", plugin)
    path = cli.write("a.yaml", "{until: {turns: 4}, entities: [{name: Ada, mind: fragile}]}")
    flags = ("--db", "a.db", "--plugin", "fragile.py")
    cli("run", path, *flags, expect=9)
    cli.write("fragile.py", plugin.replace("os._exit(9)", "nullspace.Rest()"))
    assert cli("fork", "--cycle", 0, *flags, expect=2).stdout == ""
    assert "a finished" in cli("resume", *flags, "--accept-changed-code").stdout
    assert "Mixed code: the mind 'fragile' has changed" in cli("status", "--db", "a.db").stdout
    cli("report", "--db", "a.db", "--out", "a.html")
    assert "Mixed code" in (cli.folder / "a.html").read_text()


def test_a_scripts_action_reaches_every_process_and_its_fingerprint_is_the_same_in_each_run(cli):
    script = """
        import sys, attrs, nullspace
        from nullspace import research
        from nullspace.environments import Action, action

        @action
        @attrs.frozen(kw_only=True)
        class Nod(Action):
            kind = "nod"
            def perform(self, acting): return ()

        @nullspace.mind("nodder")
        async def nodder(observation):
            return Nod() if observation.session not in {"a", "b", "c"} else None

        scenario = nullspace.build_scenario(until={"turns": 2}, entities=[{"name": "Ada", "mind": "nodder"}])
        for jobs in (1, 2):
            study = research.sweep(scenario, seeds=SEEDS, jobs=jobs, db=f"{jobs}.db")
            print(study.ok, *(each.digest for each in study.sessions))
    """
    cli.command = cli.command[:1]
    for seeds in (2, 3):
        path = cli.write("study.py", script.replace("SEEDS", str(seeds)))
        one, two = cli(path, env={"PYTHONHASHSEED": str(seeds)}).stdout.splitlines()
        assert one == two and one.startswith("True")


def test_unchanged_code_is_resumed_and_forked_by_a_process_that_has_not_used_it_yet(cli):
    cli.write("beside.py", BESIDE)
    flags = ("--db", "s.db", "--plugin", cli.write("plugin.py", PLUGIN))
    scenario = cli.write("s.yaml", "{until: {turns: 4}, environment: button, entities: [{name: Ada, mind: talker}]}")
    assert "cap_reached" in cli("run", scenario, *flags, "--max-spend", "2", expect=1).stdout
    assert "4 turns" in cli("resume", *flags, "--max-spend", "9").stdout
    assert "4 turns" in cli("fork", *flags, "--cycle", "1").stdout
