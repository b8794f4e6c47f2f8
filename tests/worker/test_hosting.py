"""The host, in trio's virtual time, on the same SQL in memory."""

import contextlib

import pytest
import trio

import nullspace
from nullspace.live.creating import PlannedSessions
from nullspace.live.host import open_host
from nullspace.live.steering import steer, switch_paid
from nullspace.models import Completion, ProviderFailure, Usage
from nullspace_actors.rules import schedule
from nullspace_actors.tables import read_tables
from stores import Reader, commands, open_memory_store, sessions
from stores.store import InlineDriver

SPEAKS = {"repeat": True, "script": [{"action": "speak", "text": "hi"}]}


class Paid(nullspace.CallingMind):
    def plan(self, observation):
        async def send():
            return nullspace.Reply({"action": "speak", "text": "bought"}, cost=10)

        return nullspace.Call(send, worst_case=10, paid=True)


class World:
    def __init__(self):
        self.driver = InlineDriver()
        self.db = self.driver.db

    @contextlib.asynccontextmanager
    async def host(self, **settings):
        chosen = nullspace.Settings(**{"wall_time": trio.current_time, "threads": False, "poll_s": 5, **settings})
        async with open_memory_store(self.driver) as store, open_host(store, chosen) as host:
            yield host

    def create(self, name="s", **fields):
        scenario = nullspace.build_scenario(name=name, **{"until": {"forever": True}, **fields})
        PlannedSessions.of(scenario).store(self.db, trio.current_time())

    def rows(self, table, name="s"):
        return [row for _, row in read_tables(sessions.log(self.db, sessions.named(self.db, name).id), [table])]

    def turn_times(self, name="s"):
        return [round(turn.t) for turn in self.rows("turns", name)]

    def summary(self, name="s"):
        return Reader(self.db).summary(sessions.named(self.db, name))


@pytest.fixture
def world():
    return World()


async def test_a_waiting_session_leaves_memory_between_turns_and_is_never_late(world, autojump_clock):
    world.create(entities=[{"name": "Ada"}])
    async with world.host() as host:
        await trio.sleep(30)
        assert not host.held and not host.worker.running
        await trio.sleep(400)
    turns = world.rows("turns")
    assert world.turn_times() == [0, 60, 180, 420]
    assert [turn.t_ms for turn in turns[1:]] == [turn.next_ms for turn in turns[:-1]]


async def test_a_session_stays_in_memory_for_a_while_after_a_person_speaks(world, autojump_clock):
    world.create(entities=[{"name": "Ada", "heartbeat": "never"}])
    async with world.host() as host:
        for _ in range(3):
            await steer(host, "s", {"say": "hello"}, None)
            await trio.sleep(40)
            assert host.held
        await trio.sleep(10)
        assert not host.held


async def test_a_session_is_in_memory_for_as_long_as_it_has_a_listener(world, autojump_clock):
    for name in ("s", "other"):
        world.create(name, entities=[{"name": "Ada", "heartbeat": "never"}])
    listened = sessions.named(world.db, "s").id
    async with world.host() as host:
        with host.feed.watching(listened), host.feed.watching(None):
            for seconds in (1, 300):
                await trio.sleep(seconds)
                assert list(host.held) == [listened]
        await trio.sleep(50)
        assert not host.held


async def test_listeners_take_no_place_from_a_session_that_is_due(world, autojump_clock):
    world.create("busy", entities=[{"name": "Ada", "first_turn": 10}])
    for name in ("a", "b"):
        world.create(name, entities=[{"name": "Ada", "heartbeat": "never"}])
    async with world.host(live_sessions=1) as host:
        with host.feed.watching(sessions.named(world.db, "a").id), host.feed.watching(sessions.named(world.db, "b").id):
            await trio.sleep(5)
            assert len(host.held) == 1
            await trio.sleep(10)
    assert world.turn_times("busy") == [10]


async def test_a_full_worker_frees_few_places_and_gives_them_back_to_listeners(world, autojump_clock):
    names = [f"listened-{number}" for number in range(10)]
    for name in names:
        world.create(name, entities=[{"name": "Ada", "heartbeat": "never"}])
    world.create("once", entities=[{"name": "Ada", "heartbeat": "never", "first_turn": 10}])
    async with world.host(live_sessions=10) as host:
        with contextlib.ExitStack() as listeners:
            for name in names:
                listeners.enter_context(host.feed.watching(sessions.named(world.db, name).id))
            await trio.sleep(2)
            for _ in range(200):
                await trio.sleep(0.1)
                assert 8 <= len(host.held) <= 10
            assert sorted(stored.name for stored in host.held.values()) == names
    assert world.turn_times("once") == [10]


async def test_listeners_give_way_when_busy_sessions_hold_the_other_places(world, autojump_clock):
    world.create("listened", entities=[{"name": "Ada", "heartbeat": "never"}])
    for name, first_turn in (("early", 0), ("late", 10)):
        world.create(name, entities=[{"name": "Ada", "heartbeat": 1, "first_turn": first_turn, **SPEAKS}])
    async with world.host(live_sessions=2) as host:
        with host.feed.watching(sessions.named(world.db, "listened").id):
            await trio.sleep(14.5)
    assert world.turn_times("late") == [10, 11, 12, 13, 14]


async def test_sessions_are_restored_in_the_order_of_their_commands(world, autojump_clock):
    for name in "abc":
        world.create(name, entities=[{"name": "Ada", "heartbeat": "never"}])
    for name in "cabc":
        commands.post(world.db, sessions.named(world.db, name).id, '{"say": "hello"}')
    async with world.host() as host:
        await trio.sleep(1)
        assert [stored.name for stored in host.held.values()] == ["c", "a", "b"]


class Provider:
    def __init__(self, failure, reply=""):
        self.failure, self.reply = failure, reply

    async def complete(self, model, request, session):
        if self.failure is not None:
            raise ProviderFailure("down", **self.failure)
        return Completion(self.reply, "complete", Usage(5, 5))


async def asks(observation):
    return nullspace.Speak(text=await observation.ask("Well?", model="local/m"))


@pytest.mark.parametrize(
    ("thinker", "failure"),
    [({"model": "local/m"}, {}), ({"model": "local/m"}, {"outage": "unreachable"}), ({"mind": "asks"}, {})],
)
async def test_a_bot_answers_the_first_message_after_any_outage(world, autojump_clock, thinker, failure):
    provider = Provider(failure, '{"action": "speak", "text": "back"}' if "model" in thinker else '{"answer": "back"}')
    world.create(entities=[{"name": "Bot", "heartbeat": "never", **thinker}])
    async with world.host(model_provider=provider, minds={"asks": asks}, poll_s=60) as host:
        await steer(host, "s", {"say": "hello?"}, None)
        await trio.sleep(1800 if failure else 700)
        provider.failure = None
        await steer(host, "s", {"say": "hello again"}, None)
        await trio.sleep(10)
    assert [turn.status for turn in world.rows("turns")] == ["failed"] * 5 + ["executed"]
    assert world.rows("messages")[-1].sender == "Bot"


@pytest.mark.parametrize(
    ("outage_s", "reply", "after"),
    [(3.6, '{"action": "wait"}', ["failed", "executed"]), (1, "nonsense", ["rejected"]), (100, "", ["failed"] * 6)],
)
async def test_a_bot_outlasts_an_outage_with_a_bounded_number_of_tries(
    world, autojump_clock, monkeypatch, outage_s, reply, after
):
    for name in ("RETRY_DELAYS_MS", "OUTAGE_DELAYS_MS"):  # or else the worker would poll its store for a day
        monkeypatch.setattr(schedule, name, tuple(delay // 1000 for delay in getattr(schedule, name)))
    provider = Provider({"maybe_billed": True}, reply)
    world.create(session={"wake_gap": 0}, entities=[{"name": "Bot", "heartbeat": "never", "model": "local/m"}])
    async with world.host(model_provider=provider) as host:
        await steer(host, "s", {"say": "hello?"}, None)
        await trio.sleep(outage_s)
        provider.failure = None
        await trio.sleep(20)
    assert [turn.status for turn in world.rows("turns")] == ["failed"] * 5 + after


async def test_an_outage_suspends_an_entity_whose_heartbeat_would_try_for_ever(world, autojump_clock):
    provider = Provider({"maybe_billed": True})
    world.create(entities=[{"name": "Ada", "model": "local/m"}])
    async with world.host(model_provider=provider):
        await trio.sleep(300)
    assert (len(world.rows("turns")), world.summary().entities[0].state) == (5, "SUSPENDED")


async def test_sessions_that_people_spoke_in_make_room_for_others(world, autojump_clock):
    async with world.host(live_sessions=2) as host:
        for name in "abcd":
            world.create(name, entities=[{"name": "Ada", "heartbeat": "never"}])
            await steer(host, name, {"say": "hello"}, None)
            await trio.sleep(5)
        assert [stored.name for stored in host.held.values()] == ["c", "d"]


async def test_speaking_in_a_running_session_takes_one_commit_and_no_waiting(world, autojump_clock):
    world.create(entities=[{"name": "Ada", "heartbeat": "never"}])
    async with world.host() as host:
        await steer(host, "s", {"say": "one"}, None)
        await trio.sleep(10.1)
        statements, began = [], trio.current_time()
        world.db.set_trace_callback(statements.append)
        assert (await steer(host, "s", {"say": "two"}, None)).message == 2
        assert (statements.count("COMMIT"), trio.current_time()) == (1, began)
        assert [message.text for message in world.rows("messages")] == ["one", "two"]


async def test_speech_that_a_stop_overtakes_is_stored_once_all_the_same(world, autojump_clock):
    world.create(entities=[{"name": "Ada", "heartbeat": "never"}])
    async with world.host() as host:
        await steer(host, "s", {"say": "one"}, None)
        commands.post(world.db, 1, '{"stop":true}', fences=True)
        host.worker.running[1].journal.fence()  # as a resident's write does
        assert (await steer(host, "s", {"say": "two"}, None)).message == 2
    assert ([message.text for message in world.rows("messages")], world.summary().state) == (["one", "two"], "STOPPED")


async def test_a_dormant_session_comes_back_when_it_is_funded(world, autojump_clock):
    world.create(entities=[{"name": "Ada", **SPEAKS}], session={"compute": 3})
    async with world.host() as host:
        await trio.sleep(200)
        assert (world.summary().state, host.held) == ("DORMANT", {})
        assert (await steer(host, "s", {"add_compute": 1}, None)).status == "done"
        await trio.sleep(1)
    assert world.turn_times() == [0, 30, 60, 200]


async def test_speech_wakes_a_parked_entity_after_the_gap(world, autojump_clock):
    world.create(entities=[{"name": "Ada"}])
    async with world.host() as host:
        await trio.sleep(20)
        await steer(host, "s", {"say": {"text": "hello", "to": ["Ada"]}}, None)
        await trio.sleep(10)
    assert world.turn_times() == [0, 23]


async def test_scripted_events_and_the_end_come_on_time_to_a_parked_session(world, autojump_clock):
    entities = [{"name": "Ada", **SPEAKS}]
    world.create(entities=entities, session={"compute": 1}, events=[{"at": 100, "add_compute": 1}], until={"time": 200})
    async with world.host() as host:
        await trio.sleep(210)
        assert not host.held
    assert world.turn_times() == [0, 100]
    assert (world.summary().finished, world.summary().t) == (True, 200)


async def test_a_waiting_resident_is_parked_and_wakes_at_its_time_or_for_a_message(world, autojump_clock):
    wait = {"kind": "wait", "for": 100, "reason": "nothing new"}
    world.create(residents=[{"name": "Iris", "repeat": True, "script": [wait]}])
    async with world.host() as host:
        await trio.sleep(130)
        assert not host.held
        await steer(host, "s", {"say": {"text": "hello", "to": ["Iris"]}}, None)
        await trio.sleep(10)
        await steer(host, "s", {"stop": "Iris"}, None)
        await trio.sleep(150)
    assert [round(run.started_ms / 1000) for run in world.rows("runs")] == [0, 100, 130]


async def test_after_downtime_there_is_one_turn_and_a_pause_still_holds(world, autojump_clock):
    world.create(entities=[{"name": "Ada", **SPEAKS}])
    world.create("paused", entities=[{"name": "Ada", **SPEAKS}])
    async with world.host() as host:
        await trio.sleep(1)
        await steer(host, "paused", {"pause": True}, None)
    await trio.sleep(9_999)
    async with world.host():
        await trio.sleep(10)
    assert (world.turn_times(), world.turn_times("paused")) == ([0, 10_000], [0])


async def test_a_full_worker_takes_its_sessions_in_turn(world, autojump_clock):
    world.create(entities=[{"name": "Ada", **SPEAKS}], copies=12)
    async with world.host(live_sessions=4) as host:
        most = 0
        while trio.current_time() < 85:
            await trio.sleep(0.25)
            most = max(most, len(host.held))
    assert most == 4
    assert {len(world.turn_times(f"s-{number}")) for number in range(1, 13)} == {3}


async def test_paid_execution_needs_this_start_to_allow_it_and_stops_at_once(world, autojump_clock):
    world.create(entities=[{"name": "Ada", "mind": "paid"}])
    async with world.host(minds={"paid": Paid}, max_spend=1_000) as host:
        await trio.sleep(40)
        await switch_paid(host, False)
        await trio.sleep(60)
        assert (world.summary().reason, host.held) == ("paid_disabled", {})
        await switch_paid(host, True)
        await trio.sleep(10)
    async with world.host(minds={"paid": Paid}) as host:
        await trio.sleep(90)
        assert world.summary().reason == "paid_disabled"
        with pytest.raises(nullspace.BadInput, match="without --max-spend"):
            await switch_paid(host, True)
    async with world.host(minds={"paid": Paid}, max_spend=1_000):
        await trio.sleep(10)
    assert world.turn_times() == pytest.approx([0, 30, 100, 200], abs=1)


async def test_paid_execution_that_was_switched_off_stays_off_through_a_restart(world, autojump_clock):
    world.create(entities=[{"name": "Ada", "mind": "paid"}])
    async with world.host(minds={"paid": Paid}, max_spend=1_000) as host:
        await trio.sleep(10)
        await switch_paid(host, False)
    async with world.host(minds={"paid": Paid}, max_spend=2_000) as host:
        await trio.sleep(90)
        await switch_paid(host, True)
        await trio.sleep(10)
    assert world.turn_times() == pytest.approx([0, 100], abs=1)


async def test_a_session_that_needs_a_missing_mind_takes_commands_and_runs_under_the_next_worker(world, autojump_clock):
    async def own(observation):
        return {"action": "wait"}

    world.create(entities=[{"name": "Ada", "mind": "own"}])
    world.create("other", entities=[{"name": "Bo"}])
    async with world.host() as host:
        await trio.sleep(5)
        assert (await steer(host, "s", {"add_treasury": 7}, None)).status == "done"
        await trio.sleep(5)
    assert (world.turn_times(), world.turn_times("other"), world.summary().treasury) == ([], [0], 7)
    async with world.host(minds={"own": own}):
        await trio.sleep(1)
    assert world.turn_times() == [10]
