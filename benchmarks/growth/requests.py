"""What a client would ask of the HTTP API. Each function gets a running server and the size of the input."""

import time

from benchmarks.growth.inputs import chat


def read_study(server, _size):
    measure = server.get("study")["measures"][0]
    server.get("study/summary", measure=measure)
    server.get("study/contrasts", measure=measure)
    assert server.get("study/cells", measure=measure, point=2, baseline=1)["rows"]


def read_session(server, _size):
    """What the console asks for when it shows a session with phases and questions."""
    for part in ("", "/rows", "/rounds", "/models", "/balances"):
        server.get(f"sessions/scenario{part}")
    server.get("sessions/scenario/answers", question="trust")


def ask_and_fork(server, size):
    turn = f"sessions/scenario/turns/{700 * size}"
    server.post(f"{turn}/questions", entity="Chair", ask="Are you sure?", answer=["yes", "no"])
    server.post(f"{turn}/forks", say="We have little time.", cycles=1)


def show_each(server, _size):
    """What the console asks for when it shows a session's environment, its calls and what an entity sees."""
    for name in _session_names(server):
        session = server.get(f"sessions/{name}")
        for part in ("rows", "models", "balances"):
            server.get(f"sessions/{name}/{part}")
        server.get(f"sessions/{name}/observation", entity=session["entities"][0]["name"], turn=1)
        if session["environment"]:
            server.get(f"sessions/{name}/environment", turn=1)


def play_each_again(server, _size):
    """A new session would run on the wall clock, but a fork runs in virtual time, as `run` does."""
    names = _session_names(server)
    for name in names:
        server.post(f"sessions/{name}/turns/1/forks", name=f"again-{name}")
    while server.get("sessions", q="again-", state="FINISHED", limit=1)["total"] < len(names):
        assert not server.get("sessions", state="STUCK", limit=1)["total"]
        time.sleep(0.5)


def _session_names(server):
    return [each["name"] for each in server.get("sessions", limit=1_000)["sessions"]]


def create_sessions(server, size):
    for number in range(100 * size):
        server.post("sessions", scenario=chat(size), name=f"user-{number}")


def list_and_read_sessions(server, size):
    page = server.get("sessions")
    listed = page["sessions"]
    while page["next"]:
        page = server.get("sessions", after=page["next"])
        listed += page["sessions"]
    assert len(listed) == 100 * size
    for each in listed:
        server.get(f"sessions/{each['name']}")


def delete_sessions(server, size):
    for number in range(100 * size):
        server.http.delete(f"sessions/user-{number}").raise_for_status()
