"""Each protocol against a server on loopback."""

import gzip
import json
import ssl
import time
from contextlib import aclosing, asynccontextmanager
from email.utils import formatdate

import attrs
import pytest
import trio
import trustme
from model_server import KEY, SERVED_BY, Disconnect, Error, Hang, ModelServer, Raw, Say

from nullspace.adapters.providers.endpoint import Endpoint
from nullspace.adapters.providers.provider import Provider
from nullspace.adapters.providers.slots import FairSlots
from nullspace_actors.errors import BadInput
from nullspace_actors.models.exchange import Completion, ProviderFailure, Request, Usage

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}
REQUEST = Request("the rules", "the news", json.dumps(SCHEMA), max_output_tokens=77)
each_protocol = pytest.mark.parametrize("name", ["openai", "anthropic"])


async def attempt(provider, session):
    """One attempt, and another where the server only asks for a change or a pause."""
    while True:
        try:
            async with provider.place("m", session) as send:
                return await send(REQUEST)
        except ProviderFailure as failure:
            if failure.retry not in ("at_once", "after_rate_limit"):
                raise


@asynccontextmanager
async def serving(name, *answers, concurrency=8, timeout_s=30):
    with ModelServer(*answers) as server:
        endpoint = Endpoint.from_environment(name, server.environment)
        provider = Provider(endpoint, FairSlots(concurrency, concurrency), timeout_s)
        async with aclosing(provider):
            yield server, lambda session="s": attempt(provider, session)


async def failure_of(call):
    with pytest.raises(ProviderFailure) as caught:
        await call()
    return caught.value


async def many(count, call):
    async with trio.open_nursery() as nursery:
        for _ in range(count):
            nursery.start_soon(call)


@each_protocol
async def test_the_request_carries_prompt_schema_and_cap(name):
    async with serving(name, Say("hi")) as (server, call):
        assert await call() == Completion("hi", "complete", Usage(100, 20), served_by=SERVED_BY)
    (sent,) = server.requests
    assert (sent.system, sent.user, sent.schema, sent.body["max_tokens"]) == ("the rules", "the news", SCHEMA, 77)


@each_protocol
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Say("no", finish="refused"), Completion("no", "refused", Usage(100, 20))),
        (Say("{", finish="truncated"), Completion("{", "truncated", Usage(100, 20))),
        (Say("x", input_tokens=None), Completion("x", "complete", None)),
        (Say("x", input_tokens=0, output_tokens=0), Completion("x", "complete", None)),
        (Say("x", output_tokens=-5), Completion("x", "complete", None)),
        (Say("x", cache_read_tokens=60, cache_write_tokens=30), Completion("x", "complete", Usage(100, 20, 60, 30))),
        (Say("x", reasoning="hm", reasoning_tokens=5), Completion("x", "complete", Usage(100, 20, 0, 0, 5), "hm")),
        (Say(f"my key is {KEY}"), Completion("my key is [redacted]", "complete", Usage(100, 20))),
    ],
)
async def test_answers_mean_the_same_in_both_protocols(name, answer, expected):
    async with serving(name, answer) as (_, call):
        assert await call() == attrs.evolve(expected, served_by=SERVED_BY)


@each_protocol
async def test_retry_after_is_waited_out(name):
    async with serving(name, Error(429, "rate_limit_error", retry_after="0.2"), Say("ok")) as (server, call):
        assert (await call()).text == "ok"
    first, second = server.requests
    assert second.at_s - first.at_s >= 0.2


@pytest.mark.parametrize("retry_after", [lambda: "200", lambda: formatdate(time.time() + 200, usegmt=True)])
async def test_a_pause_holds_for_other_sessions_and_can_be_cancelled(retry_after):
    async with serving("openai", Say(), Error(429, retry_after=retry_after()), Say(), concurrency=1) as (server, call):
        await call()
        with trio.move_on_after(0.3) as scope:
            await many(3, call)
    assert scope.cancelled_caught
    assert len(server.requests) <= 2


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("openai", Error(401, "invalid_api_key", f"Incorrect API key: {KEY} (sk-loop***cdef)"), "OPENAI_API_KEY"),
        ("openai", Error(404, "model_not_found"), "unknown model"),
        ("openai", Error(429, "insufficient_quota", retry_after="1"), "quota"),
        ("openai", Error(429, "project_spend_limit_exceeded"), "quota"),
        ("openai", Error(429, retry_after="86400"), "pause of 86400 s"),
        ("openai", Error(400, "unsupported_value", "'temperature' does not support 0.2"), "options"),
        ("anthropic", Error(401, "authentication_error", KEY), "ANTHROPIC_API_KEY"),
        ("anthropic", Error(404, "not_found_error"), "unknown model"),
        ("anthropic", Error(402, "billing_error"), "quota"),
        ("anthropic", Error(400, "invalid_request_error", "Your credit balance is too low"), "quota"),
    ],
)
def test_an_outage_costs_one_request_however_many_sessions_call(name, error, cause, play, monkeypatch):
    scenario = (
        f"{{copies: 20, until: {{turns: 2}}, session: {{turn_cost: 0}}, entities: [{{name: A, model: {name}/m}}]}}"
    )
    with ModelServer(Say(), error) as server:
        for variable, value in server.environment.items():
            monkeypatch.setenv(variable, value)
        run = play(scenario, max_spend="$5", prices=f"{name}/m=1/1", model_concurrency=1)
    assert len(server.requests) == 2
    assert run.counted == 120
    assert all(cause in session.detail and "sk-loop" not in session.detail for session in run.sessions)


@each_protocol
@pytest.mark.parametrize("answer", [Hang(), Disconnect(), Error(504), Raw(b"<html>"), Raw(b"{}"), Raw(b"[]")])
async def test_an_attempt_with_no_clear_end_may_have_been_billed(name, answer):
    async with serving(name, answer, timeout_s=0.5 if isinstance(answer, Hang) else 30) as (server, call):
        failure = await failure_of(call)
    assert failure.maybe_billed and not failure.outage
    assert len(server.requests) <= 1


@each_protocol
async def test_cancelling_closes_the_request(name):
    async with serving(name, Hang()) as (server, call):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(call)
            await trio.to_thread.run_sync(server.hanging.wait, 30)
            nursery.cancel_scope.cancel()
        assert await trio.to_thread.run_sync(server.hung_up.wait, 30)


async def test_a_server_that_is_not_there_is_an_outage():
    with trio.socket.socket() as reserved:
        await reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        endpoint = Endpoint.from_environment("local", {"NULLSPACE_LOCAL_URL": f"http://me:hunter2hunter2@{address}"})
        async with aclosing(Provider(endpoint, FairSlots(1, 1))) as provider:
            failure = await failure_of(lambda: attempt(provider, "s"))
    assert failure.outage and not failure.maybe_billed
    assert f"cannot reach http://{address}" in str(failure)
    assert "hunter2" not in str(failure)


@each_protocol
async def test_a_refused_schema_is_dropped_once_and_for_all(name, caplog):
    def answer(request):
        return Error(400, message="json_schema is not supported") if request.schema else Say()

    async with serving(name, answer, concurrency=1) as (server, call):
        await many(10, call)
    assert [bool(request.schema) for request in server.requests] == [True] + [False] * 10
    assert caplog.text.count("takes no schema") == 1


async def test_the_old_name_of_the_output_cap_is_dropped_where_it_is_refused():
    refusal = Error(400, "unsupported_parameter", "'max_tokens' is not supported. Use 'max_completion_tokens'.")
    async with serving("openai", refusal, Say()) as (server, call):
        await call()
    assert "max_tokens" not in server.requests[1].body
    assert server.requests[1].body["max_completion_tokens"] == 77


async def test_a_local_server_gets_nothing_that_is_meant_for_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-header\nauthorization: Bearer secret-token")
    async with serving("local") as (server, call):
        await call()
    assert "secret" not in str(server.requests[0].headers)
    assert KEY not in str(server.requests[0].headers)


async def test_calls_in_flight_stay_within_the_limit():
    async with serving("openai", Say(delay_s=0.02), concurrency=3) as (server, call):
        await many(12, call)
    assert len(server.requests) == 12
    assert server.most_at_once <= 3


@pytest.mark.parametrize("header", [("connection", "close"), ("content-encoding", "gzip")])
async def test_a_server_may_close_each_connection_or_compress(header):
    body = json.dumps(Say("hi").openai()).encode()
    async with serving("openai", Raw(gzip.compress(body) if "gzip" in header else body, 200, (header,))) as (_, call):
        assert [(await call()).text for _ in range(3)] == ["hi"] * 3


@pytest.mark.parametrize("trusted", [True, False])
async def test_https_needs_a_trusted_certificate(trusted, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with ModelServer(Say("hi"), tls=tls) as server:
        async with aclosing(Provider(Endpoint.from_environment("openai", server.environment), FairSlots(1, 1))) as it:
            if trusted:
                assert [(await attempt(it, "s")).text for _ in range(2)] == ["hi"] * 2
            else:
                assert "certificate" in str(await failure_of(lambda: attempt(it, "s")))
    assert len(server.requests) == 2 * trusted


async def test_a_proxy_in_the_environment_is_used(monkeypatch):
    with ModelServer(Say("by proxy")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        async with serving("openai") as (server, call):
            assert (await call()).text == "by proxy"
    assert proxy.requests[0].target == f"{server.url}/v1/chat/completions"
    assert server.requests == []


@pytest.mark.parametrize(
    ("name", "environ", "message"),
    [
        ("openai", {}, "set OPENAI_API_KEY"),
        ("anthropic", {"ANTHROPIC_API_KEY": "sk-one\nsk-two"}, "line break"),
        ("local", {}, "set NULLSPACE_LOCAL_URL"),
        ("local", {"NULLSPACE_LOCAL_URL": "localhost:8080"}, "set NULLSPACE_LOCAL_URL"),
    ],
)
def test_a_bad_setting_is_named(name, environ, message):
    with pytest.raises(BadInput, match=message):
        Endpoint.from_environment(name, environ)
