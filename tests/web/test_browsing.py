"""`browse` and `search` in a running session. The only server is the test's own, on loopback."""

import json
import threading

import pytest
from observed import observed_run, reasons

import nullspace
from nullspace import Browse, Search

ENABLED = {"enable": ["browse", "search"]}
ALLOWED = {"allow_web": True, "allow_addresses": ("127.0.0.1",)}
FLAGS = ("--allow-web", "--allow-address", "127.0.0.1")
PAGE = 200, {"Content-Type": "text/plain"}, b"The ferry leaves at nine."


def browsing(*urls):
    script = [{"action": "browse", "url": url} for url in urls]
    return {
        "name": "a",
        "until": {"turns": len(urls)},
        "session": ENABLED,
        "entities": [{"name": "Ada", "script": script}],
    }


def test_a_page_is_shown_to_its_reader_alone_until_its_next_executed_turn(tmp_path):
    web = {"pages": [{"url": "a.example", "text": "The ferry leaves at nine."}]}
    plans = {"Ada": [Browse(url="a.example"), "not json", Browse(url="b.example")], "Bo": []}
    run, seen = observed_run(tmp_path, plans, session=ENABLED, web=web)
    assert [each.web and each.web.ok for each in seen["Ada"][:5]] == [None, True, True, False, None]
    assert "at nine" in seen["Ada"][1].web.text
    assert "at nine" not in repr((seen["Bo"], run.history().memories))


@pytest.mark.parametrize(
    ("keys", "settings", "answer"),
    [
        ({}, {}, "the operator has not allowed"),
        ({}, {"allow_web": True}, "not on the public web"),
        ({"web": {"pages": []}}, ALLOWED, "no page at that address"),
    ],
)
def test_nothing_is_sent_unless_all_agree(tmp_path, site, keys, settings, answer):
    run, _ = observed_run(tmp_path, {"Ada": [Browse(url=site.url)]}, session=ENABLED, settings=settings, **keys)
    assert answer in repr((reasons(run), list(run.history().rows("web"))))
    assert site.requests == []


def test_with_the_operators_leave_an_entity_searches_and_reads(tmp_path, site):
    site.pages["/ferry"] = PAGE
    site.pages["/search"] = 200, {}, json.dumps({"results": [{"url": f"{site.url}/ferry", "title": "Ferry"}]}).encode()
    plans = {"Ada": [Search(query="ferry"), Browse(url=f"{site.url}/ferry")]}
    _, seen = observed_run(tmp_path, plans, session=ENABLED, settings={**ALLOWED, "search_url": site.url})
    assert [each.web.text.strip() for each in seen["Ada"][1:3]] == [
        f"Ferry <{site.url}/ferry>",
        f"<{site.url}/ferry>\n\nThe ferry leaves at nine.",
    ]


def test_a_request_cut_off_by_a_crash_is_sent_again_and_charged_once(cli, site):
    asked = threading.Event()
    site.pages["/stalls"] = lambda handler: (asked.set(), handler.rfile.read())
    site.pages["/"] = PAGE
    cli.write("a.json", json.dumps(browsing(site.url, f"{site.url}/stalls", site.url)))
    process = cli.start("run", "a.json", "--db", "a.db", *FLAGS)
    assert asked.wait(60)
    process.kill()
    process.wait()
    site.pages["/stalls"] = PAGE
    assert "allow that again with --allow-web" in cli("resume", "--db", "a.db", expect=2).stderr
    cli("resume", "--db", "a.db", *FLAGS)
    turns = nullspace.read_run(cli.folder / "a.db").history().turns
    assert [(turn.status, turn.charge) for turn in turns] == [("executed", 1)] * 3
    assert [request.path for request in site.requests] == ["/", "/stalls", "/stalls", "/"]


def test_a_replay_sends_nothing_and_needs_no_leave(tmp_path, site):
    site.pages["/"] = PAGE
    scenario = nullspace.build_scenario(**browsing(site.url, f"{site.url}/missing"))
    first = nullspace.run(scenario, db=tmp_path / "first.db", **ALLOWED)
    assert nullspace.run(scenario, db=tmp_path / "again.db", replay=first.db).sessions == first.sessions
    changed = nullspace.build_scenario(**browsing(site.url, f"{site.url}/other"))
    diverged = nullspace.run(changed, db=tmp_path / "changed.db", replay=first.db, **ALLOWED)
    assert (diverged.sessions[0].reason, len(site.requests)) == ("replay_differs", 2)
