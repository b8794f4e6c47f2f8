"""OpenTelemetry spans, and the metrics of calls."""

import http.server
import json
import subprocess
import sys
import threading
from collections import Counter

import pytest
from model_server import SERVED_BY, Disconnect, Error, Hang, ModelServer, Say
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from prometheus_client.parser import text_string_to_metric_families
from served import Served, eventually

import nullspace

ADA = {"name": "Ada", "directive": "Guard the okapi.", "model": {"name": "local/m", "temperature": 0.5}}
SPEECH = {"action": "speak", "text": "the okapi is safe"}


@pytest.fixture
def traced(tmp_path, monkeypatch):
    """Runs a scenario in a program that has a tracer provider of its own, and gives the spans."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)

    def run(scenario, *answers, **settings):
        with ModelServer(*answers) as server:
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            built = nullspace.build_scenario(name="zoo", **scenario)
            nullspace.run(built, db=tmp_path / "run.db", trace=True, model_backoff_s=0, **settings)
        return exporter.get_finished_spans()

    return run


def test_a_turn_has_a_span_with_one_for_each_attempt_and_no_text(traced):
    answers = Error(500, message="okapi overload"), Say(SPEECH, cache_read_tokens=40), Say('{"action": "okapi"}')
    spans = traced({"until": {"turns": 2}, "entities": [ADA]}, *answers)
    failed, answered, executed, _, rejected = spans
    assert [span.name for span in spans] == ["chat m", "chat m", "invoke_agent Ada", "chat m", "invoke_agent Ada"]
    assert failed.parent.span_id == answered.parent.span_id == executed.context.span_id
    assert executed.parent is rejected.parent is None
    assert (answered.kind, executed.kind) == (trace.SpanKind.CLIENT, trace.SpanKind.INTERNAL)
    assert [span.attributes.get("error.type") for span in spans] == ["failed", None, None, None, "rejected"]
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "local",
        "gen_ai.conversation.id": "zoo",
        "gen_ai.request.model": "m",
        "gen_ai.request.temperature": 0.5,
        "gen_ai.response.model": SERVED_BY,
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.cache_read.input_tokens": 40,
        "gen_ai.usage.output_tokens": 20,
    }
    assert expected.items() <= answered.attributes.items()
    assert executed.attributes["nullspace.turn.action"] == "speak"
    assert "okapi" not in "".join(span.to_json() for span in spans)


def test_text_is_there_when_it_is_asked_for_and_every_name_is_the_conventions(traced):
    call, turn = traced({"until": {"turns": 1}, "entities": [ADA]}, Say(SPEECH), trace_text=True)
    assert "Guard the okapi." in json.loads(call.attributes["gen_ai.system_instructions"])[0]["content"]
    (reply,) = json.loads(call.attributes["gen_ai.output.messages"])
    assert (reply["role"], json.loads(reply["parts"][0]["content"])) == ("assistant", SPEECH)
    names = {name for name in (*call.attributes, *turn.attributes) if not name.startswith("nullspace.")}
    assert names <= {value for value in vars(gen_ai_attributes).values() if isinstance(value, str)}


def test_calls_that_overlap_are_each_under_their_own_turn(traced):
    entities = [ADA | {"name": "Voter", "count": 4}]
    spans = traced({"until": {"cycles": 2}, "session": {"order": "together"}, "entities": entities}, Say(delay_s=0.05))
    turns = {span.context.span_id: span for span in spans if span.name.startswith("invoke_agent")}
    calls = [span for span in spans if span.name == "chat m"]
    assert len(turns) == len({call.parent.span_id for call in calls}) == len(calls) == 8
    for call in calls:
        turn = turns[call.parent.span_id]
        assert turn.attributes["gen_ai.agent.name"] == call.attributes["gen_ai.agent.name"]
        assert turn.start_time <= call.start_time < call.end_time <= turn.end_time


@pytest.mark.parametrize("loop", ["trio", "asyncio"])
def test_a_minds_own_calls_and_spans_are_under_its_turn(traced, loop, monkeypatch):
    monkeypatch.setattr("nullspace_actors.minds.custom.MINDS.entries", {})

    @nullspace.mind("asker", loop=loop)
    async def asker(observation):
        with trace.get_tracer_provider().get_tracer("app").start_as_current_span("look up"):
            return nullspace.Speak(text=await observation.ask("Well?", model="local/m"))

    *children, turn = traced({"until": {"turns": 1}, "entities": [{"name": "Ada", "mind": "asker"}]}, Say("yes"))
    assert {span.name: span.parent.span_id for span in children} == dict.fromkeys(
        ["chat m", "look up"], turn.context.span_id
    )


def test_a_turn_that_a_halt_takes_back_still_ends_its_span(traced):
    call, turn = traced({"until": {"turns": 1}, "entities": [ADA]}, Error(401))
    assert (call.attributes["error.type"], turn.attributes["error.type"]) == ("failed", "interrupted")


def test_the_command_sends_its_spans_over_otlp(cli):
    received = []

    class Collector(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    cli.write("two.yaml", "{until: {turns: 2}, entities: [{name: Ada}]}")
    with http.server.HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        env = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"http://127.0.0.1:{collector.server_port}", "no_proxy": "*"}
        cli("run", "two.yaml", "--db", "two.db", "--trace", env=env)
        collector.shutdown()
    spans = [span for batch in received for span in batch.resource_spans[0].scope_spans[0].spans]
    assert [span.name for span in spans] == ["invoke_agent Ada"] * 2


def test_it_is_not_needed_unless_it_is_asked_for(tmp_path):
    program = """
import sys, nullspace
sys.modules["opentelemetry"] = None
scenario = nullspace.build_scenario(until=1, entities=[{"name": "Ada"}])
print(nullspace.run(scenario, db="a.db").turns)
nullspace.run(scenario, db="b.db", trace=True)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "tracing needs an extra: run pip install opentelemetry-" in done.stderr.splitlines()[-1]


def test_metrics_count_calls_by_model(cli):
    with ModelServer(Error(500, retry_after="0"), Say(), Hang()) as server:
        worker = Served(cli, "--max-spend", "$1", "--price", "openai/m=1/10", env=server.environment)
        worker.create("zoo", entities=[{"name": "Ada", "heartbeat": 0.01}], model="openai/m")
        assert server.hanging.wait(30)
        assert "nullspace_calls_in_flight 1.0" in worker.http.get("metrics").text
        worker.command("zoo", stop=True)
        eventually(lambda: 'status="interrupted"' in worker.http.get("metrics").text)
    samples = {
        (
            sample.name.removeprefix("nullspace_"),
            *(value for name, value in sample.labels.items() if name != "model"),
        ): sample.value
        for family in text_string_to_metric_families(worker.http.get("metrics").text)
        for sample in family.samples
        if sample.labels.get("model") == "openai/m"
    }
    expected = {("calls_total", status): 1 for status in ("failed", "answered", "interrupted")}
    expected |= {("call_errors_total",): 1, ("call_seconds_count",): 2}
    expected |= {("call_tokens_total", "input"): 100, ("call_tokens_total", "output"): 20}
    assert expected.items() <= samples.items()
    assert samples["call_cost_credits_total",] == sum(call["cost"] for call in worker.rows("zoo", "calls"))


def test_the_counters_agree_with_what_a_flaky_and_sloppy_server_received(cli):
    unknown_field = Error(400, message="Unsupported parameter: 'response_format'")
    answers = [unknown_field, Error(429, retry_after="0"), Say("Hm."), Disconnect(), Say(finish="truncated"), Say()]
    with ModelServer(*answers) as server:
        worker = Served(cli, env=server.environment)
        worker.create("zoo", until={"turns": 5}, entities=[ADA | {"heartbeat": 0.01}])
        eventually(lambda: worker.session("zoo")["finished"])
    totals = Counter()
    for family in text_string_to_metric_families(worker.http.get("metrics").text):
        for sample in family.samples:
            totals[sample.name.removeprefix("nullspace_"), sample.labels.get("type")] += sample.value
    assert totals["calls_total", None] == len(server.requests) == len(worker.rows("zoo", "calls"))
    assert totals["call_errors_total", None] == 3
    assert (totals["call_tokens_total", "input"], totals["call_tokens_total", "output"]) == (4 * 100, 4 * 20)
