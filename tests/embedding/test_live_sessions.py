"""One suite for `open_worker` and `connect`, under trio and under asyncio."""

import contextlib
import functools
import inspect
import itertools
import json
import runpy
import signal
import weakref
from pathlib import Path

import anyio
import pytest
from conftest import Cli
from served import Served, eventually

import nullspace
from nullspace_actors.minds.custom import MINDS

PLUGIN = Path(__file__).with_name("echo.py")
BOT = {"name": "Bot", "heartbeat": "never", "mind": "echo"}
CHAT = nullspace.build_scenario(name="chat", until={"forever": True}, session={"wake_gap": 0}, entities=[BOT])
QUIET = nullspace.amend_scenario(CHAT, entities=[{"name": "Bot", "heartbeat": "never"}])
numbers = itertools.count(1)


class InProcess:
    def __init__(self, folder):
        self.path = folder / "worker.db"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(MINDS, "entries", dict(MINDS.entries))
            self.minds = {"echo": runpy.run_path(PLUGIN)["echo"]}

    def open(self):
        return nullspace.open_worker(self.path, minds=self.minds, max_spend="$1")

    def restart(self):
        """Leaving the block has shut it down already."""


class OverHttp:
    def __init__(self, cli):
        self.cli, self.path = cli, cli.folder / "worker.db"
        self.start()

    def start(self, *flags):
        self.served = Served(self.cli, "--plugin", PLUGIN, "--max-spend", "$1", *flags)

    def open(self):
        return nullspace.connect(self.served.url, self.served.token)

    def restart(self):
        self.served.end(signal.SIGKILL)
        self.start("--port", self.served.port)


@pytest.fixture(scope="module")
def over_http(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("served"))
    yield OverHttp(cli)
    for process in cli.started:
        process.kill()
        process.communicate()


@pytest.fixture(params=["in process", "over HTTP"])
def place(request, tmp_path):
    return InProcess(tmp_path) if request.param == "in process" else request.getfixturevalue("over_http")


def under(*loops):
    """Runs an async test under each loop. One that takes a `worker` is run in each place."""

    def decorate(test):
        names = ["place" if name == "worker" else name for name in inspect.signature(test).parameters]

        async def main(given):
            with anyio.fail_after(60):
                async with contextlib.AsyncExitStack() as stack:
                    if "worker" in inspect.signature(test).parameters:
                        given["worker"] = await stack.enter_async_context(given.pop("place").open())
                    await test(**given)

        def run(loop, **given):
            anyio.run(main, given, backend=loop)

        run.__signature__ = inspect.Signature([inspect.Parameter(name, 1) for name in ("loop", *names)])
        return pytest.mark.parametrize("loop", loops)(run)

    return decorate


both_loops = under("trio", "asyncio")
on_asyncio = under("asyncio")


async def new(worker, scenario=CHAT):
    return await worker.create(scenario, name=f"user-{next(numbers)}")


async def texts(messages, count=None):
    heard = []
    async for message in messages:
        heard.append(message.text)
        if len(heard) == count:
            break
    return heard


async def end_of_feed(worker):
    return max([message.cursor async for message in worker.messages(follow=False)], default=0)


@both_loops
async def test_a_person_speaks_under_their_own_name_and_hears_the_reply(worker):
    session = await new(worker)
    sent = await session.say("<b>héllo</b>", to="Bot", sender="Zoë")
    reply = await anext(session.messages(after=sent))
    assert (type(reply), reply.id, reply.sender, reply.reply_to) == (nullspace.LiveMessage, 2, "Bot", 1)
    first, second = [message async for message in worker.session(session.name).messages(follow=False)]
    assert (first.sender, first.to, first.text, second) == ("Zoë", ("Bot",), "<b>héllo</b>", reply)
    rows = (await session.rows("messages", after=0)).rows
    assert [(row["t"], row["to"]) for row in rows] == [(first.t, ["Bot"]), (reply.t, [])]
    assert (await session.status()).people == ["Zoë"]


@on_asyncio
async def test_each_command_shows_in_the_status(worker):
    session = await new(worker)
    for command, state in ("pause", "PAUSED"), ("resume", "ACTIVE"), ("stop", "STOPPED"), ("start", "ACTIVE"):
        await getattr(session, command)()
        assert (await session.status()).state == state
        assert [row.state for row in (await worker.sessions(q=session.name)).sessions] == [state]
    await session.pause("Bot")
    await session.fund("$2.50", treasury=True)
    await session.caps(entity="$1", hour=7)
    await session.caps(session=9)
    status = await session.status()
    assert (status.entities[0].state, status.treasury) == ("PAUSED", 2_500_000)
    assert (status.caps.entity, status.caps.session, status.caps.hour) == (1_000_000, 9, 7)
    await session.caps(hour=8, clear=True)
    caps = (await session.status()).caps
    assert (caps.entity, caps.session, caps.hour) == (None, None, 8)


@on_asyncio
async def test_the_paid_switch(worker):
    assert [(await worker.paid(on)).on for on in (None, False, None, True)] == [True, False, False, True]
    assert (await worker.paid()).cap == 1_000_000


@on_asyncio
async def test_a_repeated_key_takes_effect_once(worker):
    name = f"user-{next(numbers)}"
    for _ in range(2):
        session = await worker.create(QUIET, name=name, key=name)
        assert await session.say("once", key="first") == 1
        await session.fund(5, treasury=True, key="invoice-7")
    assert (await texts(session.messages(follow=False)), (await session.status()).treasury) == (["once"], 5)
    with pytest.raises(nullspace.Conflict, match="already used for a different command"):
        await session.say("twice", key="first")
    assert (await (await worker.create(CHAT, name=name, exist_ok=True)).status()).messages == 1


@on_asyncio
async def test_what_was_said_while_compute_had_run_out_is_answered_after_funding(worker):
    session = await new(worker, nullspace.amend_scenario(CHAT, session={"wake_gap": 0, "compute": 0}))
    sent = await session.say("anyone?")
    with pytest.raises(nullspace.NoReply, match="DORMANT") as raised:
        await session.reply_to(sent)
    assert raised.value.reason == "out_of_compute"
    await session.fund("$1")
    assert (await session.reply_to(sent)).text == "you said anyone?"


@on_asyncio
async def test_no_reply_comes_from_a_bot_that_chooses_to_wait(worker):
    session = await new(worker, nullspace.amend_scenario(QUIET, until="1h"))
    sent = [await session.say(text) for text in ("hello?", "hello??")]
    with pytest.raises(nullspace.NoReply, match="nobody chose to speak"):
        await session.reply_to(sent[0])


@on_asyncio
async def test_a_turn_that_was_under_way_gives_no_reply_to_a_later_message(worker):
    script = [{"action": "speak", "text": "first answer", "takes": 1}, {"action": "speak", "text": "second answer"}]
    session = await new(worker, nullspace.amend_scenario(CHAT, entities=[{**BOT, "mind": None, "script": script}]))
    first = await session.say("one")
    await anyio.sleep(0.3)  # the start of a free turn is not stored, so there is nothing to wait for
    second = await session.say("two")
    assert [(await session.reply_to(sent)).text for sent in (second, first)] == ["second answer", "first answer"]
    assert [message.seen async for message in session.messages(follow=False)] == [0, 1, 1, 3]


@on_asyncio
async def test_no_reply_says_that_the_bot_is_paused_or_the_session_deleted(worker):
    session = await new(worker, nullspace.amend_scenario(CHAT, session={"wake_gap": "1h"}))
    await session.pause("Bot")
    sent = await session.say("hello?")

    async def expect(reason):
        with pytest.raises(nullspace.NoReply) as raised:
            await session.reply_to(sent)
        assert raised.value.reason == reason

    await expect("not_active")
    await session.resume("Bot")
    await session.reply_to(sent)
    sent = await session.say("again")
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(expect, "deleted")
        await anyio.sleep(0.5)
        await session.delete()


@on_asyncio
async def test_no_reply_says_that_the_tries_are_used_up(tmp_path, monkeypatch):
    monkeypatch.setattr("nullspace_actors.rules.schedule.RETRY_DELAYS_MS", (0, 0, 0, 0))
    sloppy = {**BOT, "mind": None, "repeat": True, "script": [{"raw": "nonsense"}]}
    async with InProcess(tmp_path).open() as worker:
        session = await new(worker, nullspace.amend_scenario(CHAT, entities=[sloppy]))
        with pytest.raises(nullspace.NoReply, match="Bot has used up its tries") as raised:
            await session.reply_to(await session.say("hello?"))
    assert raised.value.reason == "out_of_tries"


def test_a_store_in_memory_is_refused():
    with pytest.raises(nullspace.BadInput, match="is a file"):
        nullspace.open_worker(":memory:")


@on_asyncio
async def test_errors_have_the_same_types_in_both_places(worker):
    session, nobody = await new(worker), worker.session("nobody")
    lacking = nullspace.amend_scenario(CHAT, name="lacking", entities=[BOT | {"mind": "absent"}])
    for error, cause, call in [
        (nullspace.UnknownSession, "unknown session 'nobody'", nobody.status),
        (nullspace.BadInput, "has no message 999$", lambda: session.reply_to(999)),
        (nullspace.BadInput, "to the treasury, not to both$", lambda: session.fund(1, to="Bot", treasury=True)),
        (nullspace.UnknownSession, "unknown session 'nobody'", lambda: nobody.say("hi")),
        (nullspace.UnknownSession, "unknown session 'nobody'", lambda: anext(nobody.messages())),
        (nullspace.Conflict, "already a session named", lambda: worker.create(CHAT, name=session.name)),
        (nullspace.CommandRefused, "'Bob'", lambda: session.say("hi", to="Bob")),
        (nullspace.CommandRefused, "speak under another name", lambda: session.say("hi", sender="bot")),
        (nullspace.BadInput, "blank", lambda: session.say(" ")),
        (nullspace.BadInput, "surrogate", lambda: session.say("\ud800")),
        (nullspace.BadInput, "printable ASCII", lambda: session.say("hi", key="é\n")),
        (nullspace.BadInput, "amount", lambda: session.fund(-1)),
        (nullspace.BadInput, "unknown table", lambda: session.rows("mesages")),
        (nullspace.BadInput, "no message 3", lambda: anext(session.messages(after=3))),
        (nullspace.BadInput, "no message 1", lambda: session.reply_to(1)),
        (nullspace.BadInput, "whole number", lambda: session.messages(after="3")),
        (nullspace.BadInput, "not from this store", lambda: anext(worker.messages(after=10**9))),
        (nullspace.BadInput, "build_scenario", lambda: worker.create({"until": "1h"})),
        (nullspace.BadInput, "clear=True", lambda: session.caps(session=None)),
        (nullspace.BadInput, "absent", lambda: worker.create(lacking)),
        (nullspace.BadInput, "copies", lambda: worker.create(nullspace.amend_scenario(CHAT, copies=2))),
        (nullspace.BadInput, "a session's id", lambda: worker.session("~1")),
    ]:
        with pytest.raises(error, match=cause):
            await call()


@on_asyncio
async def test_any_name_reaches_its_own_session(worker):
    for name in ("..", "a/b?c#d", "%2F", "007", "null", "名前"):
        await (await worker.create(QUIET, name=name)).say(name)
        assert await texts(worker.session(name).messages(follow=False)) == [name]
        assert name in [row.name for row in (await worker.sessions(q=name)).sessions]


@both_loops
async def test_a_cancelled_wait_loses_no_message(worker):
    session, heard = await new(worker, QUIET), []

    async def speak():
        for number in range(20):
            await session.say(str(number))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(speak)
        messages, patience_s = session.messages(), 0.0002
        while len(heard) < 20:
            with anyio.move_on_after(patience_s) as scope:
                heard.append((await anext(messages)).text)
            patience_s = patience_s * 2 if scope.cancelled_caught else 0.0002
    assert heard == [str(number) for number in range(20)]


@both_loops
async def test_messages_end_when_the_session_does(worker):
    session = await new(worker, nullspace.amend_scenario(CHAT, until={"turns": 1}))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(functools.partial(session.say, "bye"))
        assert await texts(session.messages()) == ["bye", "you said bye"]
    with pytest.raises(nullspace.CommandRefused, match="has ended"):
        await session.say("again")


@both_loops
async def test_deleting_a_session_ends_its_messages_even_if_its_name_is_taken_again(worker):
    session, start = await new(worker, QUIET), await end_of_feed(worker)
    await session.say("secret")
    waiting, resting = session.messages(), session.messages()
    assert await texts(waiting, 1) == await texts(resting, 1) == ["secret"]
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(session.delete)
        assert await texts(waiting) == []
    with pytest.raises(nullspace.UnknownSession):
        await session.say("hello?")
    await worker.create(QUIET, name=session.name)
    assert [await session.say(text) for text in ("new", "newer")] == [1, 2]
    assert await texts(resting) == []
    assert await texts(worker.messages(after=start), 2) == ["new", "newer"]


@on_asyncio
async def test_cursors_go_on_after_a_restart(place):
    async with place.open() as worker:
        ann, bob, start = await new(worker, QUIET), await new(worker, QUIET), await end_of_feed(worker)
        for session, text in (ann, "a1"), (bob, "b1"), (ann, "a2"):
            await session.say(text)
        first = await anext(worker.messages(after=start))
        assert (first.session, first.id, first.text) == (ann.name, 1, "a1")
    with pytest.raises(nullspace.CannotContinue, match="closed"):
        await ann.status()
    place.restart()
    async with place.open() as worker, anyio.create_task_group() as tasks:
        tasks.start_soon(worker.session(ann.name).say, "a3")
        assert await texts(worker.messages(after=first.cursor), 3) == ["b1", "a2", "a3"]
        assert await texts(worker.session(ann.name).messages(after=first.id), 2) == ["a2", "a3"]


@on_asyncio
async def test_what_an_environment_tells_its_players_is_among_the_messages(worker):
    start = await end_of_feed(worker)
    session = await new(worker, Path(__file__).parents[2] / "scenarios" / "town.yaml")
    await session.stop()
    stored = [row["text"] for row in (await session.rows("messages", after=0)).rows]
    assert stored == await texts(session.messages(follow=False)) != []
    assert stored == [each.text async for each in worker.messages(after=start, follow=False)]


@both_loops
async def test_a_listener_that_breaks_off_leaves_nothing_behind(worker):
    session = await new(worker, QUIET)
    await session.say("hello")
    for messages in session.messages, worker.messages:
        iterator = messages()
        left = weakref.ref(iterator)
        async for _ in iterator:
            break
        del iterator
        assert left() is None


@on_asyncio
async def test_a_cancelled_listener_gives_up_its_stream(over_http):
    def await_streams(count):
        eventually(lambda: f"nullspace_streams {count}.0" in over_http.served.http.get("metrics").text)

    async with over_http.open() as worker:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(texts, (await new(worker, QUIET)).messages())
            await anyio.to_thread.run_sync(await_streams, 1)
            tasks.cancel_scope.cancel()
        with anyio.fail_after(10):  # well before the request would have ended by itself
            await anyio.to_thread.run_sync(await_streams, 0)


@on_asyncio
async def test_a_listener_and_a_write_outlast_a_killed_server(over_http):
    async with over_http.open() as worker, anyio.create_task_group() as tasks:
        session = await new(worker, QUIET)
        await session.say("before")

        async def speak_while_it_is_down():
            over_http.served.end(signal.SIGKILL)
            tasks.start_soon(anyio.to_thread.run_sync, over_http.start, "--port", over_http.served.port)
            await session.say("during")
            await session.say("after")

        messages = session.messages()
        assert await texts(messages, 1) == ["before"]
        tasks.start_soon(speak_while_it_is_down)
        assert await texts(messages, 2) == ["during", "after"]


@on_asyncio
async def test_connecting_fails_at_once_with_the_cause(over_http):
    async with nullspace.connect(over_http.served.link) as worker:
        assert (await worker.paid()).allowed
    for error, cause, url, token in [
        (nullspace.BadInput, "token is not valid", over_http.served.url, "x" * 20),
        (nullspace.BadInput, "give the worker's token", over_http.served.url, None),
        (nullspace.BadInput, "http://", "worker.db", "x" * 20),
    ]:
        with pytest.raises(error, match=cause):
            async with nullspace.connect(url, token):
                pass


def test_the_stream_of_all_sessions_resumes_from_its_last_id(over_http):
    served = over_http.served

    def first_event(**headers):
        with served.http.stream("GET", "stream", headers=headers) as response:
            fields = dict(line.split(": ", 1) for line in itertools.takewhile(bool, response.iter_lines()))
        return fields["id"], [(each["session"], each["text"]) for each in json.loads(fields["data"])["messages"]]

    last_id, nothing = first_event()
    for name in ("left", "right"):
        served.create(name, entities=[{"name": "Bot", "heartbeat": "never"}])
        served.command(name, say="hi")
    last_id, both = first_event(**{"Last-Event-ID": last_id})
    assert (nothing, both) == ([], [("left", "hi"), ("right", "hi")])
    with served.http.stream("GET", "stream", params={"after": last_id}) as response:
        served.command("left", say="live")
        assert json.loads(next(line for line in response.iter_lines() if "live" in line)[6:])["messages"][0]["id"] == 2


@on_asyncio
async def test_two_workers_on_one_store_hear_and_steer_each_other(over_http, tmp_path):
    async with over_http.open() as there:
        session = await new(there)
        await session.reply_to(await session.say("one"))  # so that the server holds it
        opening = nullspace.open_worker(over_http.path, minds=InProcess(tmp_path).minds)
        async with opening as here, anyio.create_task_group() as tasks:
            tasks.start_soon(here.session(session.name).say, "two")
            assert await texts(here.session(session.name).messages(after=2), 2) == ["two", "you said two"]


@on_asyncio
async def test_a_listener_far_behind_reads_the_store_and_misses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("supervisors.hosting.feed._KEPT", 40)
    async with InProcess(tmp_path).open() as worker:
        session = await new(worker, QUIET)
        await session.say("0")
        slow = [session.messages(), worker.messages()]
        assert [await texts(messages, 1) for messages in slow] == [["0"], ["0"]]
        async with anyio.create_task_group() as tasks:
            for _ in range(1_100):
                tasks.start_soon(session.say, "more")
        for messages in slow:
            assert [(await anext(messages)).id for _ in range(1_100)] == list(range(2, 1_102))


@both_loops
async def test_closing_the_worker_wakes_its_listeners(place):
    async def listen(messages):
        with pytest.raises(nullspace.CannotContinue):
            await anext(messages)

    async with anyio.create_task_group() as tasks, place.open() as worker:
        session = await new(worker, QUIET)
        tasks.start_soon(listen, session.messages())
        tasks.start_soon(listen, worker.messages(after=await end_of_feed(worker)))
        for _ in range(3):
            await session.status()


@on_asyncio
async def test_the_messages_of_a_run_in_virtual_time_come_from_its_log(tmp_path):
    talker = {"name": "Ada", "repeat": True, "script": [{"action": "speak", "text": "hi"}]}
    scenario = nullspace.build_scenario(name="run", until={"turns": 1_200}, entities=[talker])
    await nullspace.run_async(scenario, db=tmp_path / "worker.db")
    async with InProcess(tmp_path).open() as worker:
        assert [each.id async for each in worker.session("run").messages(after=600)] == list(range(601, 1_201))


@on_asyncio
async def test_a_person_with_a_token_can_wait_for_a_slow_reply(over_http):
    async with over_http.open() as worker:
        session = await new(worker, nullspace.amend_scenario(CHAT, session={"wake_gap": 0.4}))
        async with nullspace.connect(over_http.served.url, await session.token("Ann")) as own:
            mine = own.session(session.name)
            assert (await mine.reply_to(await mine.say("hi", to="Bot"))).text == "you said hi"


@on_asyncio
async def test_a_viewer_follows_what_another_process_commits(over_http):
    viewer = Served(over_http.cli, command="view")
    async with over_http.open() as worker, nullspace.connect(viewer.link) as viewed:
        session = await new(worker, QUIET)
        with contextlib.closing(viewer.stream(session.name, tables="messages")) as events:
            assert next(events)[1] == "session"
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(session.say, "hello")
                assert await texts(viewed.session(session.name).messages(), 1) == ["hello"]
            assert [row["text"] for row in next(events)[2]["rows"]] == ["hello"]
        with pytest.raises(nullspace.CannotContinue, match="only reads"):
            await viewed.session(session.name).say("hello")
