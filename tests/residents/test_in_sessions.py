import pytest
import trio

import nullspace
from nullspace import BadInput, Call, Reply, TurnFailed
from nullspace_actors.residency.decisions import Continue, Done, Wait
from nullspace_actors.residents.custom import runtime
from nullspace_actors.residents.runtime import CallingRuntime

WORK = {"kind": "continue", "step": {"work": "index"}}


@pytest.fixture
def live(tmp_path):
    """Runs Iris for ten minutes, and gives a function from a table and its columns to rows."""

    def run(*script, iris=None, settings=None, **keys):
        resident = {"name": "Iris", **({"script": list(script)} if script else {}), **(iris or {})}
        scenario = nullspace.build_scenario(**{"until": "10m", "residents": [resident], **keys})
        done = nullspace.run(scenario, db=tmp_path / "run.db", **(settings or {}))

        def table(name, *columns):
            rows = [tuple(getattr(row, column) for column in columns) for row in done.history().rows(name)]
            return [row[0] for row in rows] if len(columns) == 1 else rows

        table.session = done.sessions[0]
        return table

    return run


def test_it_runs_again_at_once_until_its_budget_is_gone_and_compute_does_not_revive_it(live):
    events = [{"at": "1m", "add_compute": 100}]
    table = live(WORK, iris={"repeat": True}, session={"compute": 45}, events=events)
    assert table("runs", "ended_ms", "result", "reason", "steps") == [
        (0, "yielded", "max_steps", 20),
        (0, "yielded", "max_steps", 20),
        (0, "blocked", "out_of_compute", 5),
    ]
    assert (table.session.compute, table.session.reason) == (100, "out_of_compute")


def test_a_cap_blocks_it(live):
    table = live(WORK, iris={"repeat": True}, session={"caps": {"entity": 3}})
    assert table("runs", "reason", "steps") == [("cap_reached", 3)]


def test_a_free_script_that_takes_no_time_cannot_hang_the_run(live, monkeypatch):
    monkeypatch.setattr("nullspace_actors.sessions.resident_budget.MAX_FREE_DECISIONS_AT_ONCE", 50)
    table = live(WORK, iris={"repeat": True}, session={"turn_cost": 0})
    assert table("runs", "reason")[-1] == "no_time_passes"


@pytest.mark.parametrize(
    ("decision", "cause", "spent"),
    [
        ({"kind": "dance"}, "unknown decision kind", 1),
        ({"kind": "wait", "for": 0}, "in the future", 1),
        ({"kind": "continue", "step": {"publish": "hi", "to": "Zed"}}, "unknown recipient 'Zed'", 1),
        ({"kind": "continue", "step": {"crash": "boom"}}, "boom", 1),
        ({"crash": "boom"}, "boom", 0),
        ({"kind": "wait", "takes": "31s"}, "more than 30 s", 0),
    ],
)
def test_an_answer_is_charged_even_if_it_blocks_and_a_failure_is_not(live, decision, cause, spent):
    table = live(decision)
    ((result, detail),) = table("runs", "result", "detail")
    assert (result, table.session.spent) == ("blocked", spent)
    assert cause in detail


def test_a_step_may_take_exactly_max_step(live):
    assert live({**WORK, "takes": "30s"})("runs", "result", "steps") == [("waiting", 1)]


def test_only_being_addressed_ends_a_wait(live):
    said = [{"text": "hello all"}, {"text": "Iris is quiet"}, {"text": "hello", "to": "iris"}]
    events = [{"at": 10 * number, "say": speech} for number, speech in enumerate(said, 1)]
    assert live({"kind": "wait", "for": "5m"}, events=events)("runs", "started_ms") == [0, 30_000]


def test_its_speech_wakes_entities_and_other_residents(live):
    iris = {"name": "Iris", "script": [{"kind": "continue", "step": {"publish": "hi", "to": ["Bo", "Jo"]}, "takes": 5}]}
    table = live(residents=[iris, {"name": "Jo"}], entities=[{"name": "Bo"}])
    assert table("turns", "t_ms")[:2] == [0, 8_000]
    assert [t for name, t in table("runs", "resident", "started_ms") if name == "Jo"] == [0, 5_000]


def test_a_stop_cancels_the_step_and_no_message_revives_it(live):
    events = [{"at": 5, "stop": "Iris"}, {"at": 20, "say": {"text": "hello?", "to": "Iris"}}]
    table = live({"kind": "continue", "step": {"publish": "too late"}, "takes": 10}, events=events)
    assert table("runs", "ended_ms", "result", "uncertain", "lease_until_ms") == [(5_000, "stopped", False, None)]
    assert table("messages", "sender") == ["operator"]


def test_starting_the_session_undoes_its_own_stop_and_no_other(live):
    events = [{"at": 5, "stop": "Jo"}, {"at": 10, "stop": True}, {"at": 20, "start": True}]
    table = live(residents=[{"name": "Iris"}, {"name": "Jo"}], events=events)
    assert table("runs", "resident", "started_ms") == [("Iris", 0), ("Jo", 0), ("Iris", 20_000)]


def test_a_paused_session_holds_it_back(live):
    events = [{"at": 5, "pause": True}, {"at": 60, "resume": True}]
    table = live({**WORK, "takes": 10}, events=events)
    assert table("runs", "started_ms", "reason") == [(0, "not_active"), (60_000, "the script is finished")]


def test_it_waits_for_another_s_hold_rather_than_be_blocked_by_it(live):
    ada = {"name": "Ada", "script": [{"crash": "boom", "takes": 10}]}
    table = live({"kind": "wait", "for": 5}, "wait", entities=[ada], session={"compute": 2})
    assert table("runs", "started_ms", "result") == [(0, "waiting"), (10_000, "waiting")]


def test_no_decision_starts_after_the_end_and_a_step_under_way_finishes(live):
    table = live({**WORK, "takes": 7}, iris={"repeat": True}, until="20s")
    assert table("runs", "ended_ms", "reason", "steps") == [(21_000, "session_over", 3)]


@runtime("echo")
class Echo:
    def __init__(self, prefix):
        self.prefix = prefix

    async def decide(self, context):
        return Continue(context.messages[-1].text) if context.messages else Wait()

    async def execute_step(self, context, step):
        await context.sleep(2)
        return Done(await context.guard.publish(f"{self.prefix} {context.board.name} heard {step}"))


def test_a_runtime_of_your_own(live):
    iris = {"runtime": {"name": "echo", "options": {"prefix": ">"}}}
    table = live(iris=iris, events=[{"at": 5, "say": {"text": "ping", "to": "Iris"}}])
    assert table("messages", "t_ms", "text") == [(5_000, "ping"), (7_000, "> Iris heard ping")]


async def test_a_step_that_only_publishes_can_still_be_cancelled(tmp_path):
    receipts, under_way = [], trio.Event()

    @runtime("flood")
    class Flood:
        async def decide(self, context):
            return Continue("flood")

        async def execute_step(self, context, step):
            for _ in range(1_000):
                receipts.append(await context.guard.publish("again"))
                under_way.set()

    scenario = nullspace.build_scenario(until="10m", residents=[{"name": "Iris", "runtime": "flood"}])
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: nullspace.run_async(scenario, db=tmp_path / "run.db"))
        await under_way.wait()
        nursery.cancel_scope.cancel()
    assert 1 <= len(receipts) < 20


@runtime("priced")
class Priced(CallingRuntime):
    """Two calls that cost 30 of a possible 100, and then one that fails."""

    def plan(self, context):
        async def send():
            if context.decision == 3:
                raise TurnFailed("the provider is down")
            return Reply({"kind": "choose-next", "agenda": {}}, cost=30, input_tokens=7)

        return Call(send, worst_case=100, paid=True)

    def interpret(self, context, reply):
        return reply.output

    async def execute_step(self, context, step):
        return Done()


@pytest.mark.parametrize(
    ("max_spend", "compute", "outcome"),
    [
        (1000, 1000, (True, None, 62, 14)),
        (1000, 131, (True, "out_of_compute", 31, 7)),
        (131, 1000, (False, "cap_reached", 31, 7)),
        (None, 1000, (True, "paid_disabled", 0, 0)),
    ],
)
def test_a_call_s_worst_case_is_held_first(live, max_spend, compute, outcome):
    session = live(iris={"runtime": "priced"}, session={"compute": compute}, settings={"max_spend": max_spend}).session
    assert (session.finished, session.reason, session.spent, session.residents[0].input_tokens) == outcome


def test_a_run_that_halted_at_the_spending_cap_resumes_to_the_same_history(play):
    scenario = "until: 1m\nresidents: [{name: Iris, runtime: priced}]"
    resumed = nullspace.resume(play(scenario, max_spend=131).db, max_spend=1000)
    assert resumed.sessions == play(scenario, max_spend=1000).sessions


@pytest.mark.parametrize(
    ("resident", "complaint"),
    [
        ("script: [{kind: continue, step: {publsh: hi}}]", "did you mean 'publish'"),
        ("script: [{kind: continue, step: x, for: 5m}]", "unknown key 'for'"),
        ("script: [{step: x}]", "exactly one of kind and crash"),
        ("limits: {max_step: 2m}", r"lease \(60s\) must be longer than max_step \(120s\)"),
        ("runtime: ecko", "did you mean 'echo'"),
        ("runtime: echo", "missing a required argument: 'prefix'"),
    ],
)
def test_a_wrong_resident_is_refused_with_its_line(play, resident, complaint):
    with pytest.raises(BadInput, match=f"scenario.yaml:4.*{complaint}"):
        play(f"until: 1m\nresidents:\n  - name: Iris\n    {resident}\n")


ENDLESS = "residents: [{name: Iris, repeat: true, script: [{kind: wait, for: 1m, reason: idle}]}]"


def test_a_count_of_turns_that_no_entity_can_reach_does_not_run_for_ever(play):
    with pytest.raises(nullspace.BadInput, match=r"set until\.time"):
        play(f"until: {{cycles: 2}}\n{ENDLESS}")
    run = play(f"until: {{turns: 9}}\nentities: [{{name: Ada, repeat: true, script: [{{crash: x}}]}}]\n{ENDLESS}")
    assert (run.turns, run.sessions[0].t, run.sessions[0].finished) == (5, 120, True)


def test_a_stop_after_the_time_limit_still_reaches_a_step_under_way(play):
    run = play("""
        until: 10
        residents: [{name: Iris, script: [{kind: continue, step: {publish: late}, takes: 20}]}]
        events: [{at: 15, stop: Iris}, {at: 60, say: never}]
    """)
    assert (run.history().messages, run.sessions[0].t) == ([], 15)


def test_the_summary_names_a_resident_that_an_error_has_blocked(cli):
    cli.write("s.yaml", "{until: 1m, copies: 2, residents: [{name: Iris, script: [{crash: boom}]}, {name: Jo}]}")
    complaints = cli("run", "s.yaml", "--db", "s.db").stderr
    assert "in 2 sessions Iris is blocked by an error: decide raised RuntimeError: boom" in complaints
    run = nullspace.read_run(cli.folder / "s.db")
    assert list(run.blocked_by_errors) == [("s-1", "Iris"), ("s-2", "Iris")]
    assert "2 residents blocked by an error" in repr(run) and "boom" in run._repr_html_()
