"""Each provider's row, against a server on loopback that answers as the provider's documentation describes."""

import base64
import html
import json
import socket
from urllib.parse import quote

import pydantic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from model_server import KEY, Error, Raw, Say
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

from nullspace.adapters.providers.catalog import PROVIDERS
from nullspace_actors.errors import BadInput

OLD, NEW = {"max_tokens"}, {"max_completion_tokens"}
HOSTED = {
    "openai": ("OPENAI_API_KEY", "authorization", OLD | NEW, "gpt-6-luna"),
    "anthropic": ("ANTHROPIC_API_KEY", "x-api-key", OLD, "claude-haiku-5-5"),
    "gemini": ("GEMINI_API_KEY", "authorization", OLD, "gemini-3.5-flash-lite"),
    "azure": ("AZURE_OPENAI_API_KEY", "api-key", NEW, "gpt-6-luna"),
    "openrouter": ("OPENROUTER_API_KEY", "authorization", OLD, "openai/gpt-oss-120b"),
    "together": ("TOGETHER_API_KEY", "authorization", OLD, "openai/gpt-oss-120b"),
    "groq": ("GROQ_API_KEY", "authorization", NEW, "openai/gpt-oss-120b"),
    "deepseek": ("DEEPSEEK_API_KEY", "authorization", OLD, "deepseek-chat"),
    "xai": ("XAI_API_KEY", "authorization", NEW, "grok-4.3"),
    "mistral": ("MISTRAL_API_KEY", "authorization", OLD, "mistral-small-latest"),
}


def test_one_session_mixes_every_provider_and_each_gets_only_its_own_key(server, play, monkeypatch):
    assert PROVIDERS.keys() - HOSTED.keys() == {"ollama", "vllm", "local"}
    names = [f"{provider}/{row[3]}" for provider, row in HOSTED.items()] + ["ollama/m", "vllm/m", "my-lab/m"]
    for provider in (*HOSTED, "ollama", "vllm", "my_lab"):
        monkeypatch.setenv(f"NULLSPACE_{provider.upper()}_URL", f"{server.url}/{provider}")
    for provider, row in HOSTED.items():
        monkeypatch.setenv(row[0], f"secret-of-{provider}")
    monkeypatch.setenv("NULLSPACE_MY_LAB_KEY", "secret-of-my_lab")
    entities = [{"name": f"E{place}", "model": name} for place, name in enumerate(names)]
    run = play(json.dumps({"until": {"cycles": 1}, "entities": entities}), max_spend="$5")
    assert run.ok
    sent = {request.target.split("/")[1]: request for request in server.requests}
    for provider, request in sent.items():
        secrets = [value.removeprefix("Bearer ") for value in request.headers.values() if "secret" in value]
        assert secrets == ([] if provider in ("ollama", "vllm") else [f"secret-of-{provider}"])
    for provider, (_, header, lengths, name) in HOSTED.items():
        request = sent[provider]
        assert "secret" in request.headers[header]
        assert (request.body["model"], request.body.keys() & (OLD | NEW | {"seed"})) == (name, lengths)
    assert sent["deepseek"].body["response_format"] == {"type": "json_object"}
    assert sent["ollama"].body.keys() & (OLD | NEW) == OLD
    free = {call.model for call in run.history().calls if not call.cost}
    assert free == {"ollama/m", "vllm/m", "my-lab/m"}


@pytest.mark.parametrize(
    ("provider", "options", "params"),
    [
        ("openai", {"temperature": 0.5, "top_p": 0.9, "seed": 7}, CompletionCreateParamsNonStreaming),
        ("anthropic", {}, MessageCreateParamsNonStreaming),
    ],
)
def test_a_request_fits_the_types_of_the_official_sdk(provider, options, params, server, talk):
    model = {"name": f"{provider}/m", "stop": "END", "effort": "low", **options}
    assert talk(model, max_spend="$1", prices=f"{provider}/m=1/1").ok
    (sent,) = server.requests
    adapter = pydantic.TypeAdapter(params)
    assert json.loads(adapter.dump_json(adapter.validate_python(sent.body), warnings=False)) == sent.body
    assert sent.body.items() >= options.items()
    assert ["END"] in sent.body.values()


def test_extra_fields_are_passed_on(server, talk):
    extra = {"top_k": 40, "reasoning": {"max_tokens": 500}, "chat_template_kwargs": {"enable_thinking": False}}
    assert talk({"name": "local/m", "extra": extra}).ok
    assert server.requests[0].body.items() >= extra.items()


@pytest.mark.parametrize(
    "extra",
    [
        *({key: 9} for key in ("model", "models", "messages", "max_tokens", "n_predict", "n", "service_tier", "tools")),
        {"options": {"num_predict": 9}},
        {"extra_body": {"generationConfig": {"maxOutputTokens": 9}}},
    ],
)
def test_extra_fields_cannot_change_what_is_billed(extra, talk):
    with pytest.raises(BadInput, match="`extra` cannot change"):
        talk({"name": "local/m", "extra": extra})


@pytest.mark.parametrize("provider", ["local", "ollama", "vllm", "lab"])
@pytest.mark.parametrize("host", ["203.0.113.9", "[2001:db8::1]", "models.example", "10.0.0.1.example"])
def test_a_server_elsewhere_needs_a_price_and_permission(provider, host, talk, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (address, 0))])
    address = "203.0.113.9" if "example" in host else host.strip("[]")
    monkeypatch.setenv(f"NULLSPACE_{provider.upper()}_URL", f"http://{host}/v1")
    with pytest.raises(BadInput, match=f"--price {provider}/m="):
        talk(f"{provider}/m")
    run = talk(f"{provider}/m", prices=f"{provider}/m=0/0")
    assert (run.turns, run.sessions[0].reason) == (0, "paid_disabled")


@pytest.mark.parametrize("host", ["localhost", "192.168.1.5", "10.1.2.3", "100.101.102.103", "[::1]", "[fd00::1]"])
def test_a_server_on_a_private_network_is_free(host, cli):
    cli.write("s.yaml", "{until: {turns: 1}, session: {turn_cost: 0}, entities: [{name: A, model: lab/m}]}")
    assert "at most $0" in cli("check", "s.yaml", env={"NULLSPACE_LAB_URL": f"http://{host}:8000"}).stdout


def test_a_mistyped_provider_is_named(talk):
    with pytest.raises(BadInput, match=r"set NULLSPACE_GEMNI_URL.*did you mean gemini/"):
        talk("gemni/m")


@pytest.mark.parametrize("password", ["p@ss/w+rd&é?~>", "abc"])
@pytest.mark.parametrize("status", [200, 401, 500])
def test_credentials_in_an_address_are_never_shown_or_stored(password, status, server, talk, monkeypatch, caplog):
    token = base64.b64encode(f"me:{password}".encode()).decode()
    forms = [token, quote(token, safe=""), json.dumps(token)[1:-1].replace("/", "\\/"), token.replace("/", "_")]
    if status != 200 or len(password) >= 8:
        forms += [password, quote(password, safe=""), html.escape(password), json.dumps(password)[1:-1]]
    echo = f"you sent Basic {' or '.join(forms)}"
    said = Say({"action": "speak", "text": echo}, reasoning=echo)
    server.answer(said if status == 200 else Error(status, token, echo))
    monkeypatch.setenv("NULLSPACE_LOCAL_URL", server.url.replace("//", f"//me:{quote(password, safe='')}@"))
    run = talk("local/m")
    assert server.requests[0].headers["authorization"] == f"Basic {token}"
    shown = repr([run.sessions, run.history().calls, run.history().messages, caplog.text])
    assert "[redacted]" in shown
    assert [form for form in forms if form in shown.replace(run.sessions[0].digest, "")] == []
    assert token.encode() not in run.db.read_bytes()


def test_a_package_adds_a_protocol(server, cli, tmp_path):
    cli.write(
        "plain.py",
        """
        from nullspace.models import Completion

        class Plain:
            path = "/say"
            def __init__(self, endpoint): pass
            def headers(self, request): return {}
            def body(self, model, request, differences): return {"ask": request.user}
            def read(self, body): return Completion(body["said"], "complete", None)
        """,
    )
    (tmp_path / "plain-1.dist-info").mkdir()
    cli.write("plain-1.dist-info/METADATA", "Name: plain\nVersion: 1\n")
    cli.write("plain-1.dist-info/entry_points.txt", "[nullspace.protocols]\nplain = plain:Plain\n")
    cli.write("s.yaml", "{until: {turns: 1}, entities: [{name: A, model: lab/m}]}")
    server.answer(Raw({"said": '{"action": "speak", "text": "Plainly."}'}))
    env = {"NULLSPACE_LAB_URL": server.url, "NULLSPACE_LAB_KEY": KEY, "NULLSPACE_LAB_PROTOCOL": "plain"}
    assert "Plainly." in cli("run", "s.yaml", "--db", "a.db", env=env).stdout
    assert (server.requests[0].target, server.requests[0].headers["authorization"]) == ("/say", f"Bearer {KEY}")


@pytest.mark.parametrize(("reported", "counted"), [(0.0005, 500), (0.00001, 120), (None, 120), ("free", 120)])
def test_a_dearer_route_of_openrouter_counts_as_it_was_billed(reported, counted, server, talk, monkeypatch):
    monkeypatch.setenv("NULLSPACE_OPENROUTER_URL", server.url)
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "cost": reported}
    server.answer(Raw({"choices": [{"message": {"content": '{"action": "wait"}'}}], "usage": usage}))
    run = talk("openrouter/m", max_spend="$1", prices="openrouter/m=1/1")
    assert run.counted == counted
    assert talk("openrouter/m", replay=run.db).sessions == run.sessions
