"""Each view shows what happened, all of it or with a word on what it leaves out, at any size."""

import json
import re

from model_server import Say
from playwright.sync_api import expect

NAMES = [f"Delegate for the northern harbour ward {number}" for number in range(1, 101)]
CROWD = "until: {cycles: 1}\nenvironment: network\nentities:\n" + "".join(
    f"  - {{name: {name}, compute: 9, script: [{{action: speak, text: {'x' * 300}}}]}}\n" for name in NAMES
)
LONG = """
until: {turns: 1500}
entities: [{name: Ada, heartbeat: 1s, repeat: true, script: [{action: speak, text: again}]}]
"""


def test_inherited_memories_are_the_heirs(shared):
    shared.run("family", "memories")
    inherited = shared.log.locator("article", has_text="inherited")
    expect(inherited.locator("header .name")).to_have_text(["Bo", "Ada"])
    expect(inherited).to_contain_text("The treasury gives at most 40")
    expect(shared.log.locator("article", has_text="The treasury gives at most 40")).to_have_count(2)


def test_the_timeline_has_bands_for_absences_that_began_before_its_window(shared, page):
    shared.run(
        """
        until: 1000s
        entities:
          - {name: Ada, heartbeat: 1s, repeat: true, script: [{action: speak, text: again}]}
          - {name: Bo, compute: 1, heartbeat: 1s}
          - {name: Cy, heartbeat: 1s, script: [{action: speak, text: slowly, takes: 4s}]}
        events: [{at: 2s, pause: Cy}, {at: 950s, pause: true}, {at: 990s, resume: true}]
        """,
        "timeline",
    )
    notes = page.locator(".board .note")
    expect(notes).to_have_text(["session paused", "dormant", "paused"])
    page.get_by_role("application").press("Home")
    expect(notes).to_have_text(["dormant", "paused"])


def test_the_spend_chart_agrees_with_the_ledger(shared, page):
    shared.run(
        """
        until: {turns: 11000}
        entities: [{name: Ada, heartbeat: 10ms, repeat: true, script: [{action: speak, text: again}]}]
        events: [{at: 100s, pause: true}, {at: 1000s, resume: true}]
        """,
        "balance",
    )
    chart = page.get_by_role("figure", name="Spending over time")
    chart.hover()
    expect(chart.locator("figcaption")).to_contain_text("Spent10,000")


def test_a_link_to_a_turn_outlasts_signing_in_and_is_scrolled_to(shared, page):
    shared.run(LONG)
    for sign_in in (page.goto, lambda link: (page.get_by_label("Link").fill(link), shared.press("Sign in"))):
        page.evaluate("sessionStorage.clear()")
        page.goto(shared.address("transcript?turn=700"))
        page.reload()
        expect(page.get_by_role("heading", name="Open the console from its link")).to_be_visible()
        sign_in(shared.worker.link)
        expect(shared.turn).to_contain_text("Turn 700")
        expect(shared.log.locator("[aria-current]", has_text="Turn 700")).to_be_in_viewport()


def test_the_inspector_gives_every_fact_about_cost_that_inspect_does(shared, models):
    reply = 'Sure! {"action": "wait"}'
    models.answer(Say(reply, input_tokens=1500, cache_read_tokens=1024, output_tokens=90, reasoning_tokens=64))
    shared.host("entities: [{name: Ada, model: openai/gpt-4o-mini, heartbeat: 1h}]", "transcript?turn=1")
    expect(shared.turn).to_contain_text(re.compile("Tidied.*1,024 from the cache.*64 of reasoning.*Worst case"))
    printed = shared.cli("inspect", "--db", shared.db, "--session", shared.name).stdout
    for fact in printed.rpartition("cost: ")[2].strip().split("; "):
        expect(shared.turn).to_contain_text(fact, ignore_case=True)


def test_the_inspector_gives_each_call_that_a_mind_made_with_its_cost(shared, models):
    models.answer(Say("Mild", input_tokens=111), Say("Good day", input_tokens=222))
    shared.host("entities: [{name: Ada, mind: asks_twice, heartbeat: 1h}]", "transcript?turn=1")
    expect(shared.turn).to_contain_text(re.compile("Call 1.*111 tokens.*How warm.*Mild.*Call 2.*222 tokens", re.S))


def test_a_crowd_is_shown_whole_and_fits_a_phone(shared, page):
    shared.run(CROWD, "balance")
    for part, rows in (page.locator(".card", has_text="Spent by"), "tbody tr"), (page.locator(".roster"), ".member"):
        expect(part).to_contain_text("of 100 shown")
        shared.press("Show all", part)
        expect(part.locator(rows)).to_have_count(100)

    spills = """() => [...document.querySelectorAll("body, body *:not(.tabs, .scroll-x, .chart, svg *)")]
        .filter((each) => each.clientWidth && each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""
    views = {"Transcript": ".entry", "Memories": ".entry", "Balance": ".line", "Environment": ".node"}
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 740})
        for view, mark in (views | {"Lineage": ".kin", "Timeline": ".mark"}).items():
            shared.tab(view)
            expect(page).to_have_title(re.compile(view))
            page.locator(f".stage {mark}").first.wait_for(state="attached")
            assert page.evaluate(spills) == [], (view, width)
        endings = [re.compile(f"^Delegate.*ward {number}$") for number in range(1, 101)]
        expect(page.locator(".lane-name")).to_have_text(NAMES if width > 360 else endings)
    page.get_by_role("link", name="Sessions").click()
    expect(page.get_by_role("link", name=shared.name)).to_be_visible()
    assert page.evaluate(spills) == []


def test_the_changes_to_a_large_artifact_are_exact(shared, page):
    lines = [f"line {number % 900}" for number in range(5000)]
    edited = ["a new start", *lines[1:2500], *lines[2501:], "line 7"]
    script = [{"action": "write_artifact", "path": "/room/a", "content": "\n".join(each)} for each in (lines, edited)]
    shared.run(f"until: {{turns: 2}}\nentities: [{{name: Ada, script: {json.dumps(script)}}}]", "artifacts?changes=1")
    expect(page.locator("del")).to_have_text(["line 0", "line 700"])
    expect(page.locator("ins")).to_have_text(["a new start", "line 7"])


def test_the_rumour_spreads_as_the_keys_step(shared, page):
    shared.run("rumour", "environment")
    spoken = page.locator(".node.spoke text")
    expect(spoken).to_have_count(25)
    first = shared.rows("messages")[0]["turn"]
    page.goto(shared.address(f"environment?after={first - 1}"))
    expect(spoken).to_have_count(0)
    page.keyboard.press("]")
    expect(spoken).to_have_text(["Ada"])
    expect(page.locator(".node.heard text")).to_have_text(["Bo", "Fay"])
    page.keyboard.press("[")
    expect(spoken).to_have_count(0)


def test_the_naming_chart_has_every_name_that_was_said(shared, page):
    names = "ABCDEFGHIJKL"
    players = [{"name": f"Player {name}", "script": [{"action": "env_act", "move": name}]} for name in names]
    game = {"name": "naming_game", "options": {"names": list(names), "rounds": 1}}
    shared.run(f"until: 1h\nenvironment: {json.dumps(game)}\nentities: {json.dumps(players)}", "environment")
    expect(page.locator(".chart .key bdi")).to_have_text(list(names))
