"""The providers' own SDKs, and frameworks on them, through `http_client`."""

import asyncio
import json
from pathlib import Path

import pytest
from anthropic import AsyncAnthropic
from model_server import KEY, Disconnect, Error, Hang, ModelServer, Raw, Say
from openai import AsyncOpenAI, BadRequestError, OpenAI

import nullspace
from nullspace.plugins import load_plugins
from nullspace.testing import verify

EXAMPLES = Path(__file__).parents[2] / "examples"
PAID = {"prices": ["openai/dear=1/2", "anthropic/dear=1/2"], "max_spend": "$1", "model_backoff_s": 0.001}
HELLO = [{"role": "user", "content": "Hello"}]


def stream(*events):
    body = "".join(f"event: {each.get('type', 'chunk')}\ndata: {json.dumps(each)}\n\n" for each in events)
    return Raw(body.encode(), content_type="text/event-stream")


CHAT_CHUNKS = [
    {"choices": [{"index": 0, "delta": {"content": "Hi "}}]},
    {"choices": [{"index": 0, "delta": {"content": "there"}, "finish_reason": "stop"}]},
    {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}},
]
RESPONSE = {
    "status": "completed",
    "output": [{"type": "message", "content": [{"type": "output_text", "text": "Hi there"}]}],
    "usage": {"input_tokens": 100, "output_tokens": 20},
}
MESSAGE_EVENTS = [
    {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 100, "output_tokens": 1}}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi there"}},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}},
    {"type": "message_stop"},
]


async def chat(client, **more):
    reply = await AsyncOpenAI(http_client=client).chat.completions.create(model="dear", **{"messages": HELLO, **more})
    return reply.choices[0].message.content


async def chat_stream(client):
    chunks = await AsyncOpenAI(http_client=client).chat.completions.create(model="dear", messages=HELLO, stream=True)
    return "".join([chunk.choices[0].delta.content async for chunk in chunks])


async def responses(client, **more):
    return (await AsyncOpenAI(http_client=client).responses.create(model="dear", input="Hello", **more)).output_text


async def responses_stream(client):
    events = await AsyncOpenAI(http_client=client).responses.create(model="dear", input="Hello", stream=True)
    return [event async for event in events][-1].response.output_text


async def messages(client, **more):
    reply = await AsyncAnthropic(http_client=client).messages.create(
        model="dear", messages=HELLO, max_tokens=50, **more
    )
    return reply.content[0].text


async def messages_stream(client):
    async with AsyncAnthropic(http_client=client).messages.stream(model="dear", messages=HELLO, max_tokens=50) as reply:
        return await reply.get_final_text()


@pytest.fixture
def speak(tmp_path, server):
    """Runs one turn, in which a mind says what `talk` gets with its client."""

    def run(talk, db="run.db", **settings):
        @nullspace.mind("sdk", loop="asyncio")
        async def sdk(observation):
            return nullspace.Speak(text=await talk(observation.http_client()))

        entities = [{"name": "Ada", "mind": "sdk"}]
        scenario = nullspace.build_scenario(until={"turns": 1}, session={"turn_cost": 0}, entities=entities)
        return nullspace.run(scenario, db=tmp_path / db, **PAID | settings)

    return run


def said(run):
    return [message.text for message in run.history().messages]


@pytest.mark.parametrize(
    ("talk", "answer", "limit"),
    [
        (chat, Say("Hi there"), {"max_completion_tokens": 2048}),
        (chat_stream, stream(*CHAT_CHUNKS), {"stream_options": {"include_usage": True}}),
        (responses, Raw(RESPONSE), {"max_output_tokens": 2048}),
        (responses_stream, stream({"type": "response.completed", "response": RESPONSE}), {"max_output_tokens": 2048}),
        (messages, Say("Hi there"), {"max_tokens": 50}),
        (messages_stream, stream(*MESSAGE_EVENTS), {"max_tokens": 50}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_call_is_retried_limited_priced_and_replayed(speak, server, talk, answer, limit):
    server.answer(Error(500), Disconnect(), stream(CHAT_CHUNKS[0]), answer)
    run = speak(talk)
    assert (said(run), run.sessions[0].spent) == (["Hi there"], 100 + 2 * 20)
    assert [call.status for call in run.history().calls] == ["failed"] * 3 + ["answered"]
    assert limit.items() <= server.requests[-1].body.items() and KEY in str(server.requests[-1].headers)
    replayed = speak(talk, "again.db", replay=run.db, max_spend=None)
    assert replayed.sessions[0].digest == run.sessions[0].digest and len(server.requests) == 4


IMAGE = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "http://127.0.0.1/a.png"}}]}]


@pytest.mark.parametrize(
    ("talk", "cause"),
    [
        (lambda client: chat(client, n=5), "'n'"),
        (lambda client: chat(client, service_tier="priority"), "service_tier"),
        (lambda client: chat(client, messages=IMAGE), "image_url"),
        (lambda client: responses(client, previous_response_id="r1"), "previous_response_id"),
        (lambda client: responses(client, tools=[{"type": "web_search"}]), "web_search"),
        (lambda client: messages(client, cache_control={"type": "ephemeral", "ttl": "1h"}), "cache"),
        (lambda client: AsyncOpenAI(http_client=client).embeddings.create(model="dear", input="a"), "embeddings"),
        (lambda client: AsyncOpenAI(http_client=client).responses.create(model="unlisted", input="a"), "--price"),
    ],
)
def test_a_request_that_cannot_be_priced_is_not_sent(speak, server, talk, cause):
    (summary,) = speak(talk).sessions
    assert (summary.reason, summary.turns, server.requests) == ("not_set_up", 0, [])
    assert cause in summary.detail


def test_without_a_cap_nothing_is_sent(speak, server):
    assert speak(chat, max_spend=None).sessions[0].reason == "paid_disabled"
    assert not server.requests


def test_a_server_on_this_machine_is_free_and_takes_any_content(speak):
    with ModelServer(Say("A cat")) as own:

        async def look(client):
            sdk = AsyncOpenAI(http_client=client, base_url=f"{own.url}/v1")
            return (await sdk.chat.completions.create(model="any", messages=IMAGE)).choices[0].message.content

        run = speak(look, max_spend=None)
    assert (said(run), [call.model for call in run.history().calls]) == (["A cat"], ["local/any"])


def test_the_agent_gets_the_error_of_its_own_mistake_without_the_key(speak, server):
    async def recovers(client):
        try:
            await chat(client)
        except BadRequestError as error:
            return error.body["message"]

    server.answer(Error(400, "context_length_exceeded", f"too long for {KEY}"))
    run = speak(recovers)
    assert (said(run), len(server.requests), run.counted) == (["too long for [redacted]"], 1, 0)
    assert KEY.encode() not in run.db.read_bytes()
    assert said(speak(recovers, "again.db", replay=run.db)) == said(run)


def test_a_plain_function_calls_through_a_blocking_client(tmp_path, server):
    def blocking(observation):
        sdk = OpenAI(http_client=observation.blocking_http_client())
        return sdk.chat.completions.create(model="dear", messages=HELLO).choices[0].message.content

    scenario = nullspace.build_scenario(until={"turns": 2}, entities=[{"name": "Ada", "mind": "blocking"}])
    run = nullspace.run(scenario, db=tmp_path / "run.db", minds={"blocking": blocking}, **PAID)
    assert run.ok and len(run.history().calls) == len(server.requests) == 2


def test_a_client_that_is_kept_charges_whoever_uses_it(tmp_path, server):
    kept = []

    @nullspace.mind("sharing", loop="asyncio")
    async def sharing(observation):
        kept.append(observation.http_client())
        return await chat(kept[0])

    entities = [{"name": name, "mind": "sharing"} for name in ("Ada", "Bo")]
    run = nullspace.run(nullspace.build_scenario(until={"turns": 2}, entities=entities), db=tmp_path / "a.db", **PAID)
    assert sorted(call.caller for call in run.history().calls) == ["Ada", "Bo"]


def test_a_thread_that_no_turn_started_is_refused(speak, server):
    async def from_a_pool(client):
        return await asyncio.get_running_loop().run_in_executor(None, asyncio.run, chat(client))

    assert "copy_context" in speak(from_a_pool).history().turns[0].reason and not server.requests


@pytest.mark.parametrize(
    ("talk", "events"),
    [
        (messages_stream, [*MESSAGE_EVENTS[:3], {**MESSAGE_EVENTS[3], "usage": {}}, MESSAGE_EVENTS[4]]),
        (chat_stream, [CHAT_CHUNKS[0] | {"usage": {"prompt_tokens": 100, "completion_tokens": 1}}, CHAT_CHUNKS[1]]),
    ],
)
def test_a_stream_with_no_final_count_costs_its_worst_case(speak, server, talk, events):
    server.answer(stream(*events))
    (call,) = speak(talk).history().calls
    assert (call.status, call.output_tokens) == ("answered", None) and call.cost > 500


def test_a_very_short_limit_is_sent_as_it_is(speak, server):
    assert speak(lambda client: chat(client, max_tokens=5)).ok
    assert server.requests[0].body["max_tokens"] == 5


async def stop_in_mid_call(db, scenario, server):
    async with nullspace.open_worker(db, **PAID) as worker:
        session = await worker.create(scenario, name="stopped")
        assert await asyncio.to_thread(server.hanging.wait, 60)
        await session.stop()
        assert await asyncio.to_thread(server.hung_up.wait, 60)
    assert verify(db).violations == []


def test_an_agent_that_swallows_its_cancellation_sends_nothing_after_a_stop(tmp_path, server):
    failures = []

    @nullspace.mind("stubborn", loop="asyncio")
    async def stubborn(observation):
        for _ in range(3):
            try:
                await chat(observation.http_client())
            except BaseException as error:
                failures.append(error)

    server.answer(Hang(), Say())
    scenario = nullspace.build_scenario(until={"forever": True}, entities=[{"name": "Ada", "mind": "stubborn"}])
    asyncio.run(stop_in_mid_call(tmp_path / "app.db", scenario, server))
    assert len(server.requests) == 1 and len(failures) == 3 and "was stopped" in str(failures[-1])


def completion(message, finish):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Raw(
        {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
    )


def librarian(request):
    """Uses its tool, if it has one, and then answers."""
    last = request.body["messages"][-1]
    if request.body.get("tools") and last["role"] != "tool":
        function = {"name": "find_shelf", "arguments": '{"title": "Flatland"}'}
        return completion({"tool_calls": [{"id": "t1", "type": "function", "function": function}]}, "tool_calls")
    return completion({"content": f"About {last['content'][-20:]}"}, "stop")


FRAMEWORKS = [("pydantic_ai_resident.py", "reference_desk.yaml", 2), ("langgraph_mind.py", "writers.yaml", 8)]


@pytest.mark.parametrize(("plugin", "scenario", "calls"), FRAMEWORKS)
def test_an_example_runs_and_replays_with_the_server_off(tmp_path, monkeypatch, plugin, scenario, calls):
    load_plugins([EXAMPLES / plugin])
    with ModelServer(Error(429, retry_after="0"), librarian) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        run = nullspace.run(EXAMPLES / scenario, db=tmp_path / "run.db", max_spend="$0.10", model_backoff_s=0.001)
    assert run.ok and said(run)[-1].startswith("About") and len(server.requests) == calls + 1
    replayed = nullspace.run(EXAMPLES / scenario, db=tmp_path / "again.db", replay=run.db)
    assert replayed.ok and replayed.sessions[0].digest == run.sessions[0].digest


@pytest.mark.parametrize(("plugin", "scenario"), [each[:2] for each in FRAMEWORKS])
def test_an_example_sends_nothing_after_a_stop(tmp_path, server, plugin, scenario):
    load_plugins([EXAMPLES / plugin])
    server.answer(librarian, Hang(), librarian)
    asyncio.run(stop_in_mid_call(tmp_path / "app.db", nullspace.load_scenario(EXAMPLES / scenario), server))
    assert len(server.requests) == 2
