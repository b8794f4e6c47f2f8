"""The operator's API, against a real worker."""

import contextlib
import http.client
import itertools
import json
import re
import select
import socket
import sqlite3

import httpx2
import pytest
from served import eventually, talker

ADA = [{"name": "Ada", "directive": "Listen."}]


def test_a_session_talks_goes_dormant_and_wakes_when_funded(worker):
    worker.create("life", entities=[talker("Ada")], compute=3)
    eventually(lambda: worker.get("sessions", state="DORMANT", q="LIFE")["total"])
    assert worker.session("life")["reason"] == "out_of_compute"
    worker.command("life", pause=True)
    worker.command("life", add_compute=2)
    (listed,) = worker.get("sessions", q="life")["sessions"]
    assert (listed["state"], listed["turns"], listed["compute"]) == ("PAUSED", 3, 2)
    worker.command("life", resume=True)
    eventually(lambda: worker.session("life")["turns"] == 5)


def test_names_and_directives_get_the_defaults(worker):
    (made,) = worker.call("POST", "sessions", {"entities": ADA, "treasury": "$2.50"}, expect=201)["sessions"]
    shown = worker.session(f"~{made['id']}")
    assert (shown["treasury"], shown["compute"] + shown["spent"]) == (2_500_000, 1_000_000)
    assert (shown["entities"][0]["heartbeat"], shown["enable"], shown["until"]["forever"]) == (30, [], True)


def test_a_scenario_comes_as_text_as_an_object_or_by_name(worker):
    scenario = {"until": {"turns": 1}, "entities": ADA}
    worker.create("as-text", scenario="until: {turns: 1}\nentities: [{name: 007}]", seed=4)
    worker.create("as-object", scenario=scenario)
    worker.create("as-itself", **scenario)
    worker.create("as-name", scenario="greeting")
    assert (worker.session("as-text")["seed"], worker.session("as-text")["entities"][0]["name"]) == (4, "007")
    eventually(lambda: worker.get("sessions", q="as-", state="FINISHED")["total"] == 3)
    assert "has ended" in worker.command("as-text", expect=409, add_compute=1)["error"]["message"]


def test_sessions_from_the_same_text_share_one_stored_scenario(worker, shared_cli):
    text = "until: 1d\nentities: [{name: Ada, directive: Mind the tapir., heartbeat: never}]"
    for name in ("tapir-1", "tapir-2", None):
        worker.call("POST", "sessions", {"scenario": text, "name": name}, expect=201)
    made = worker.create("herd", scenario=f"copies: 2\n{text.replace('tapir', 'herd')}")
    assert [each["name"] for each in made["sessions"]] == ["herd-1", "herd-2"]
    with contextlib.closing(sqlite3.connect(shared_cli.folder / "worker.db")) as db:
        assert db.execute("SELECT count(*) FROM scenarios WHERE body LIKE '%the tapir%'").fetchone() == (1,)
    worker.call("DELETE", "sessions/tapir-1")
    assert worker.session("tapir-2")["entities"][0]["directive"] == "Mind the tapir."


def test_any_name_can_be_addressed(worker):
    worker.create("a/b ?#% Ünï", entities=ADA)
    assert worker.session("a%2Fb%20%3F%23%25%20%C3%9Cn%C3%AF")["name"] == "a/b ?#% Ünï"
    assert worker.get("sessions", q="% üN")["total"] == 1


def test_a_repeated_key_takes_effect_once(worker):
    first = worker.call("POST", "sessions", {"entities": ADA}, expect=201, key="make")
    assert worker.call("POST", "sessions", {"entities": ADA}, expect=201, key="make") == first
    assert "different" in worker.create("other", entities=ADA, key="make", expect=409)["error"]["message"]
    name = first["sessions"][0]["name"]
    assert worker.command(name, key="k", add_treasury=5) == worker.command(name, key="k", add_treasury=5)
    assert "different" in worker.command(name, key="k", add_treasury=6, expect=409)["error"]["message"]
    assert worker.session(name)["treasury"] == 5


def test_paging_the_list_meets_each_session_once(worker):
    worker.create("many", until={"forever": True}, copies=25, entities=[{"name": "Ada", "first_turn": "1d"}])
    names, query = [], {}
    while query.get("after", 0) is not None:
        page = worker.get("sessions", q="many-", limit=10, order="oldest", **query)
        names += [each["name"] for each in page["sessions"]]
        query = {"after": page["next"]}
    assert (names, page["total"]) == ([f"many-{number}" for number in range(1, 26)], 25)


def test_a_stream_resumes_without_gap_or_repeat(worker):
    worker.create("streamed", entities=[talker("Ada", 0.02)], compute=30)
    heard, headers = [], {}
    while len(heard) < 30:
        with contextlib.closing(worker.stream("streamed", headers, tables="messages", after=0)) as events:
            number, _, data = next(event for event in events if event[1] == "rows")
        heard += [row["id"] for row in data["rows"]]
        headers = {"Last-Event-ID": str(number)}
    assert heard == list(range(1, 31))


def test_streams_are_limited_and_closing_one_frees_its_place(worker):
    worker.create("watched", entities=ADA)
    eventually(lambda: "nullspace_streams 0.0" in worker.http.get("metrics").text)
    with contextlib.ExitStack() as stack:
        opened = [stack.enter_context(worker.http.stream("GET", "sessions/watched/stream")) for _ in range(9)]
        assert [each.status_code for each in opened] == [200] * 8 + [429]
    eventually(lambda: "nullspace_streams 0.0" in worker.http.get("metrics").text)


@pytest.fixture(scope="module")
def target(worker):
    worker.create("target", entities=ADA)


@pytest.mark.parametrize(
    ("request_line", "body", "status", "cause"),
    [
        ("POST sessions", b"{", 400, "not valid JSON"),
        ("POST sessions", b"[]", 400, "JSON object"),
        ("POST sessions", b"[" * 100_000, 400, "not valid JSON"),
        ("POST sessions", b"{}", 400, "give `entities`"),
        ("POST sessions", {"entities": []}, 400, "at least 1"),
        ("POST sessions", {"entities": ["Ada"]}, 400, "entities[0]"),
        ("POST sessions", {"entities": ADA * 2}, 400, "duplicate name"),
        ("POST sessions", {"entities": ADA, "compte": 1}, 400, "did you mean 'compute'"),
        ("POST sessions", {"entities": ADA, "name": "target"}, 409, "already a session"),
        ("POST sessions", {"entities": [{"name": "A", "mind": "os.system"}]}, 400, "unknown mind"),
        ("POST sessions", {"scenario": "until: 1\nentitys: []"}, 400, "scenario:2"),
        ("POST sessions", {"scenario": "greting"}, 400, "did you mean 'greeting'"),
        ("POST sessions", {"scenario": 7}, 400, "expected a mapping"),
        ("POST sessions", {"until": 1, "entities": [{"personas": "people.csv"}]}, 400, "or any file"),
        ("POST sessions/target/commands", {"add_compute": -1}, 400, "not an amount"),
        ("POST sessions/target/commands", {"pause": True, "resume": True}, 400, "exactly one"),
        ("POST sessions/target/commands", {"publish": {}}, 400, "unknown key"),
        ("POST sessions/target/commands", b'{"say": "\\ud800"}', 400, "not valid JSON"),
        ("POST sessions/target/commands", {"say": {"text": "hi", "to": ["Bo"]}}, 409, "unknown recipient"),
        ("POST sessions/target/commands", {"say": "x" * 2**20}, 413, "1 MiB"),
        ("POST sessions/nobody/commands", {"pause": True}, 404, "unknown session"),
        ("POST sessions/target/residents/Ada/credential", b"", 400, "unknown resident"),
        ("PUT paid", {"on": True}, 409, "--max-spend"),
        ("GET sessions?limit=0", b"", 400, "limit"),
        ("GET sessions?after=99999999999999999999", b"", 400, "after"),
        ("GET sessions?state=asleep", b"", 400, "state"),
        ("GET sessions/~99999999999999999999", b"", 404, "unknown session"),
        ("GET sessions/target/rows?tables=turn", b"", 400, "did you mean 'turns'"),
        ("GET sessions/target/rows?from=soon", b"", 400, "not a duration"),
        ("GET sessions/target/turns/0", b"", 404, "no turn 0"),
        ("GET sessions/target/turns/x", b"", 400, "not the number"),
        ("GET sessions/target/artifact?path=/room/x", b"", 404, "no artifact"),
        ("GET sessions/target/environment", b"", 404, "no environment"),
        ("GET sessions/target/stream?after=999", b"", 400, "no event 999"),
        ("GET nothing", b"", 404, "openapi.json"),
        ("PUT sessions/target", b"", 405, "PUT"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_is_told_why(worker, target, request_line, body, status, cause):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    response = worker.http.request(*request_line.split(), content=content)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(worker, target):
    response = worker.http.post("sessions/target/commands", content=itertools.repeat(b" " * 2**16, 17))
    assert response.status_code == 413


def begin_post(worker, path, size, token=None):
    connection = http.client.HTTPConnection("127.0.0.1", worker.port, timeout=30)
    connection.request(
        "POST", path, headers={"Authorization": f"Bearer {token or worker.token}", "Content-Length": size}
    )
    return contextlib.closing(connection)


@pytest.mark.parametrize(
    ("path", "size", "token", "status"),
    [
        ("/api/sessions/target/commands", 2**21, None, 413),
        ("/api/sessions", 2, "wrong", 401),
        ("/api/no", 2, None, 404),
    ],
)
def test_a_connection_outlasts_a_refusal_that_did_not_need_the_body(worker, path, size, token, status):
    with begin_post(worker, path, size, token) as connection:
        select.select([connection.sock], [], [], 0.2)  # the server gets the chance to answer ahead of the body
        connection.send(b" " * size)
        refusal = connection.getresponse()
        refusal.read()
        assert refusal.status == status
        connection.request("GET", "/api/health")
        assert connection.getresponse().status == 200


def test_a_refusal_says_that_it_closes_the_connection_if_the_body_never_comes(worker):
    with begin_post(worker, "/api/sessions", 2, "wrong") as connection:
        refusal = connection.getresponse()
        assert (refusal.status, refusal.getheader("Connection")) == (401, "close")


def test_only_health_and_the_description_need_no_token(worker):
    for path, methods in worker.get("openapi.json")["paths"].items():
        for method, authorization in itertools.product(methods, ("", "Bearer wrong", f"Basic {worker.token}")):
            response = worker.http.request(method, path.removeprefix("/api/"), headers={"Authorization": authorization})
            assert response.status_code == (200 if path in ("/api/health", "/api/openapi.json") else 401), path


def test_other_names_and_other_pages_are_turned_away(worker):
    assert worker.url.startswith("http://127.0.0.1:")
    for headers in ({"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert worker.http.get("worker", headers=headers).status_code == 403
        assert worker.http.get(worker.url, headers=headers).status_code == 403
    own = f"localhost:{worker.port}"
    assert worker.http.get("worker", headers={"Host": own, "Origin": f"http://{own}"}).status_code == 200


def test_the_page_is_served_under_a_strict_policy_and_nothing_beside_it_is(worker):
    page = httpx2.get(worker.url, trust_env=False)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assets = re.findall(r'(?:src|href)="/?(page/[^"]+)"', page.text)
    assert assets and all(worker.http.get(worker.url + asset).status_code == 200 for asset in assets)
    with socket.create_connection(("127.0.0.1", worker.port)) as connection:
        connection.sendall(b"GET /page/../cli.py HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 404")


def test_a_malformed_upgrade_does_not_end_the_worker(worker):
    headers = b"Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: \xff"
    with socket.create_connection(("127.0.0.1", worker.port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\n" + headers + b"\r\n\r\n")
        connection.recv(100)
    assert httpx2.get(f"{worker.url}api/health", trust_env=False).json() == {"status": "ok"}


def test_metrics_count_turns_by_status(worker):
    def failed():
        return float(re.search(r'turns_total{status="failed"} (\S+)', worker.http.get("metrics").text)[1])

    before = failed()
    worker.create("crashes", entities=[{"name": "Ada", "script": [{"crash": "boom"}]}])
    eventually(lambda: failed() == before + 1)
