"""`nullspace check --live`, and the flags that go with `--model`."""

import pytest
from model_server import Error, Say

import nullspace
from nullspace import research
from nullspace_actors.errors import BadInput

STUDY = """
    until: {turns: 99}
    parameters: {model: local/good}
    grid: {model: [local/good, local/missing, local/plain, local/chatty, groq/m, gemni/m]}
    entities:
      - {name: Ada, model: "${model}"}
      - {name: Bo, model: {name: openai/m, temperature: 0.2}}
      - {name: Cy, model: openai/m}
"""
PRICES = ("--price", "openai/m=1/5", "--price", "groq/m=1/5")


def answer(request):
    if request.body["model"] == "missing":
        return Error(404, "model_not_found")
    if "temperature" in request.body:
        return Error(400, "unsupported_value", "'temperature' does not support 0.2")
    if request.body["model"] == "plain" and request.schema:
        return Error(400, message="json_schema is not supported")
    return Say("Hello there!") if request.body["model"] == "chatty" else Say()


def test_each_model_is_called_once_and_each_problem_named(cli, server):
    server.answer(answer)
    cli.write("s.yaml", STUDY)
    shown = cli("check", "s.yaml", "--live", "--max-spend", "$1", *PRICES, env={"GROQ_API_KEY": ""}, expect=1).stdout
    for line in (
        "local/good: ok, answered by loopback-1",
        "openai/m: bad_options",
        "openai/m: ok",
        "local/missing: unknown_model",
        "it takes no schema",
        "local/chatty: its reply could not be read",
        "groq/m: groq/ models need a key: set GROQ_API_KEY",
        "did you mean gemini/?",
        "The calls cost $0.0002",
    ):
        assert line in shown
    assert len(server.requests) == 7
    assert list(cli.folder.iterdir()) == [cli.folder / "s.yaml"]


@pytest.mark.parametrize(("cap", "calls"), [((), 0), (("--max-spend", 100_500), 1), (("--max-spend", "$1"), 2)])
def test_the_calls_together_stay_under_the_cap(cap, calls, cli, server):
    server.answer(Say(output_tokens=1000))
    entities = ", ".join(f"{{name: {name}, model: {{name: openai/{name}, max_output_tokens: 1000}}}}" for name in "ab")
    cli.write("s.yaml", f"{{until: {{turns: 9}}, entities: [{entities}]}}")
    cli("check", "s.yaml", "--live", *cap, "--price=openai/a=0/100", "--price=openai/b=0/100", expect=int(calls < 2))
    assert len(server.requests) == calls


def test_options_go_with_the_model_in_a_run_a_sweep_and_a_fork(cli, server):
    path = cli.write("s.yaml", "{until: {cycles: 2}, entities: [{name: Ada, script: [{action: wait}]}]}")
    flags = ("--model", "local/m", "--temperature", 0, "--effort", "low", "--max-output-tokens", 99)
    cli("run", path, "--db", "a.db", *flags)
    options = {"model": "local/m", "temperature": 0, "effort": "low", "max_output_tokens": 99}
    research.sweep(path, seeds=1, jobs=1, db=cli.folder / "b.db", **options)
    research.fork(nullspace.run(path, db=cli.folder / "c.db").db, cycle=1, **options)
    sent = [[each.body[key] for key in ("temperature", "reasoning_effort", "max_tokens")] for each in server.requests]
    assert sent == [[0, "low", 99]] * 5
    with pytest.raises(BadInput, match="go with --model"):
        nullspace.run(path, temperature=1)


def test_a_server_that_ignores_the_limit_is_a_problem_but_long_thinking_is_not(cli, server):
    cli.write("s.yaml", "{until: {turns: 9}, entities: [{name: Ada, model: openai/m}]}")
    check = ("check", "s.yaml", "--live", "--max-spend", "$1", *PRICES)
    server.answer(Say(output_tokens=8000))
    assert "openai/m: overbilled: it billed $0.0401" in cli(*check, expect=1).stdout
    server.answer(Say("", "truncated", output_tokens=2048), Say(output_tokens=8000))
    assert "openai/m: ok" in cli(*check).stdout
