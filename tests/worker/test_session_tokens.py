"""A session token hears what its person may hear, speaks under their name, and can do nothing else."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import eventually

import nullspace

NOT_FOR_THE_OPERATOR_ALONE = {
    ("get", "/api/health"),
    ("get", "/api/openapi.json"),
    ("get", "/api/sessions/{session}/messages"),
}


@pytest.fixture
def room(worker, request):
    """A new session in which directed speech is private."""
    name = re.sub(r"\W", "", request.node.name)[5:60]
    script = [{"action": "spawn", "name": "Kid", "directive": "Help.", "compute": 5}]
    entities = [{"name": "Bot", "heartbeat": "never"}, {"name": "Parent", "heartbeat": "never", "script": script}]
    session = {"speech": "private", "enable": ["spawn"], "wake_gap": 0}
    worker.create(name, until={"forever": True}, session=session, entities=entities, residents=[{"name": "Iris"}])
    return name


def token_for(worker, session, name, **options):
    issued = worker.call("POST", f"sessions/{session}/tokens", {"name": name}, expect=201, **options)
    return {"Authorization": f"Bearer {issued['token']}"}


def heard(worker, session, token, expect=200, **query):
    page = worker.call("GET", f"sessions/{session}/messages", headers=token, params=query, expect=expect)
    return [(each["sender"], each["text"]) for each in page.get("messages", ())]


def say(worker, session, token, speech, **options):
    return worker.call("POST", f"sessions/{session}/commands", {"say": speech}, headers=token, **options)


def test_every_other_route_refuses_it(worker, room):
    token, paths = token_for(worker, room, "Max"), worker.get("openapi.json")["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    assert len(routes) > 20
    for method, path in routes:
        filled = re.sub(r"\{\w+\}", "1", path.replace("{session}", room)).removeprefix("/api/")
        body = None if method == "get" else {"stop": True}
        with worker.http.stream(method, filled, json=body, headers=token) as response:
            assert response.status_code == (200 if (method, path) in NOT_FOR_THE_OPERATOR_ALONE else 403), path
    assert worker.session(room)["state"] == "ACTIVE"


def test_it_learns_nothing_of_other_sessions(worker, room):
    other = worker.create("neighbour", entities=[{"name": "Bot", "heartbeat": "never"}])["sessions"][0]
    token = token_for(worker, room, "Max")
    refusals = [
        refusal
        for session in ("neighbour", f"~{other['id']}", "neighbor")
        for refusal in (
            worker.call("GET", f"sessions/{session}/messages", headers=token, expect=403),
            say(worker, session, token, "hello", expect=403),
        )
    ]
    assert all(refusal == refusals[0] for refusal in refusals)


def test_nor_does_it_when_its_session_is_deleted_while_it_waits(worker, room):
    worker.create(f"{room}-2", entities=[{"name": "Bot", "heartbeat": "never"}])
    token = token_for(worker, room, "Max")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(worker.http.get, f"sessions/{room}/messages", headers=token, params={"wait": 30})
        eventually(lambda: "nullspace_streams 1.0" in worker.http.get("metrics").text)
        worker.call("DELETE", f"sessions/{room}")
    assert re.fullmatch(r"unknown session '~\d+'", waiting.result().json()["error"]["message"])


def test_it_speaks_only_under_its_own_name(worker, room):
    token = token_for(worker, room, "Max")
    for speech in ({"text": "hi", "from": "operator"}, {"text": "hi", "from": "Bot"}, {"text": "hi", "from": 7}, None):
        say(worker, room, token, speech, expect=403)
    worker.call("POST", f"sessions/{room}/commands", {"say": "hi", "add_compute": 5}, headers=token, expect=403)
    worker.command(room, say={"text": "first", "to": "Bot"}, key="same")
    for _ in range(2):
        assert say(worker, room, token, {"text": "hi", "from": "MAX", "to": "Bot"}, key="same")["message"] == 2
    assert [row["sender"] for row in worker.rows(room, "messages")] == ["operator", "Max"]


def test_it_hears_what_its_person_may_hear(worker, room):
    for_max, for_eve = token_for(worker, room, "Max"), token_for(worker, room, "Eve")
    say(worker, room, for_max, {"text": "my secret", "to": "Bot"})
    worker.command(room, say={"text": "for Max", "to": "max"})
    assert heard(worker, room, for_eve) == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(heard, worker, room, for_eve, wait=30)
        worker.command(room, say={"text": "more for Max", "to": "Max"})
        worker.command(room, say="for all")
    assert waiting.result() == [("operator", "for all")]
    assert [text for _, text in heard(worker, room, for_max)] == ["my secret", "for Max", "more for Max", "for all"]


def test_it_never_stands_for_an_entity_or_a_resident(worker, room):
    for name in ("bot", "Iris", "", "(environment)"):
        worker.call("POST", f"sessions/{room}/tokens", {"name": name}, expect=400)
    token = token_for(worker, room, "Kid")
    worker.command(room, say={"text": "go on", "to": "Parent"})
    eventually(lambda: len(worker.session(room)["entities"]) == 3)
    worker.command(room, say={"text": "for the entity", "to": "Kid"})
    assert heard(worker, room, token) == []
    say(worker, room, token, "hi", expect=409)


def test_a_new_token_or_a_deletion_revokes_it(worker, shared_cli, room):
    first = token_for(worker, room, "Max", key="k")
    assert token_for(worker, room, "Max", key="k") == first
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(heard, worker, room, first, expect=401, wait=30)
        secret = shared_cli("session", "token", room, "MAX", "--db", "worker.db").stdout.strip()
        worker.command(room, say="after the change")
        waiting.result()
    second = {"Authorization": f"Bearer {secret}"}
    assert heard(worker, room, second) == [("operator", "after the change")]
    assert not any(secret.encode() in path.read_bytes() for path in shared_cli.folder.glob("worker.db*"))
    worker.call("DELETE", f"sessions/{room}")
    worker.create(room, entities=[{"name": "Bot", "heartbeat": "never"}])
    heard(worker, room, second, expect=401)
    assert token_for(worker, room, "Max", key="k") != first


def test_one_person_cannot_take_all_the_streams(worker, room):
    token = token_for(worker, room, "Max")
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(heard, worker, room, token, wait=30) for _ in range(8)]
        eventually(lambda: "nullspace_streams 8.0" in worker.http.get("metrics").text)
        heard(worker, room, token, expect=429)
        worker.command(room, say="enough")
    assert all(each.result() for each in waiting)


async def test_it_is_issued_and_used_from_python(worker, shared_cli, room):
    async with nullspace.open_worker(shared_cli.folder / "worker.db") as local:
        for_eve = await local.session(room).token("Eve")
    async with nullspace.connect(worker.url, worker.token) as operator:
        for_max = await operator.session(room).token("Max")
    async with nullspace.connect(worker.url, for_max) as max_, nullspace.connect(worker.url, for_eve) as eve:
        await eve.session(room).say("a secret", to="Bot")
        await max_.session(room).say("hello", to="Bot")
        await eve.session(room).say("another", to="Bot")
        await eve.session(room).say("hello, Max", to="Bot", reply_to=2)
        await eve.session(room).say("good night")
        messages = [(each.id, each.sender) async for each in max_.session(room).messages(follow=False)]
        assert messages == [(2, "Max"), (5, "Eve")]
        with pytest.raises(nullspace.BadInput, match="a session token only"):
            await max_.session(room).status()
