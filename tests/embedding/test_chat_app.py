"""examples/chat_app.py, on a model that is slow, flaky and sloppy."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from model_server import Error, Hang, ModelServer, Say

EXAMPLE = Path(__file__).parents[2] / "examples" / "chat_app.py"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@contextmanager
def running_app():
    with TestClient(runpy.run_path(EXAMPLE)["app"]) as client:
        client.put("/users/ann").raise_for_status()
        yield client


def chat(client, text, user="ann", **headers):
    return client.post(f"/users/{user}/messages", json={"text": text}, headers=headers)


def speech(text, **options):
    return Say({"action": "speak", "text": text}, **options)


def test_each_user_has_a_conversation_that_outlasts_a_restart(model):
    sloppy = Say('Sure!\n```json\n{"action": "speak", "text": "Hello, Ann."}\n```', delay_s=0.3)
    model.answer(Error(500), sloppy, speech("Hello, Bob."), speech("Teal."))
    with running_app() as client:
        assert chat(client, "My colour is teal.", **{"Idempotency-Key": "a"}).json() == {"reply": "Hello, Ann."}
        assert chat(client, "Hi", "bob").status_code == 404
        client.put("/users/bob")
        assert chat(client, "Hi", "bob").json() == {"reply": "Hello, Bob."}
        assert "teal" not in model.requests[-1].user
    with running_app() as client:
        assert chat(client, "My colour is teal.", **{"Idempotency-Key": "a"}).json() == {"reply": "Hello, Ann."}
        assert chat(client, "What is my colour?").json() == {"reply": "Teal."}
        assert ("teal" in model.requests[-1].user, len(model.requests)) == (True, 4)
        assert chat(client, " ").status_code == 400
        client.delete("/users/ann").raise_for_status()
        assert chat(client, "Hi").status_code == 404


def test_a_stop_in_mid_run_sends_no_further_request_until_a_start(model):
    model.answer(Hang(), speech("Back again."))
    with running_app() as client, ThreadPoolExecutor() as threads:
        waiting = threads.submit(chat, client, "Write a novel.")
        assert model.hanging.wait(30)
        client.post("/users/ann/stop").raise_for_status()
        assert model.hung_up.wait(30)
        assert (waiting.result().status_code, chat(client, "Are you there?").status_code) == (409, 409)
    with running_app() as client:
        assert "STOPPED" in chat(client, "And now?").json()["detail"]
        assert len(model.requests) == 1
        client.post("/users/ann/start").raise_for_status()
        assert chat(client, "Hello again.").json() == {"reply": "Back again."}
