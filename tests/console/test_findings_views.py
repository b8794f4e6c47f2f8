"""The views of rounds, answers, calls and observations, and asking and forking, on a session with a sloppy model."""

import re

import pytest
from council import COUNCIL, PAID, sloppy
from model_server import ModelServer
from playwright.sync_api import expect
from served import Served


@pytest.fixture(scope="module")
def server(shared_cli):
    with ModelServer(sloppy()) as model:
        scenario = shared_cli.write("council.yaml", COUNCIL)
        shared_cli("run", scenario, "--db", "council.db", *PAID, env=model.environment)
        served = Served(shared_cli, *PAID, db="council.db", env=model.environment)
        yield served
        served.process.kill()


@pytest.fixture
def council(console, server):
    console.page.goto(server.link)
    console.page.get_by_role("link", name="council", exact=True).click()
    return console


def test_rounds_show_each_turn_in_its_phase(council, server, page):
    turns = server.rows("council", "turns")
    council.tab("Rounds")
    expect(page.locator(".phase h3")).to_have_text(["Talk", "Vote"] * 3)
    expect(page.locator(".turn-chip .name")).to_have_text([turn["entity"] for turn in turns])
    rejected = next(turn for turn in turns if turn["status"] == "rejected")
    page.locator("[data-status=rejected]").first.click()
    expect(council.turn).to_contain_text(f"Turn {rejected['number']}")
    expect(council.turn).to_contain_text(rejected["reason"])
    page.get_by_label("From round").fill("3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Rounds").locator("h2")).to_have_text(["Round 3"])


def test_answers_show_their_course_and_each_reasoning(council, server, page):
    rows = [row for row in server.rows("council", "answers") if row["question"] == "support"]
    council.tab("Answers")
    expect(page.locator(".answer .name")).to_have_text([row["respondent"] for row in rows])
    expect(page.locator(".answer blockquote")).to_have_text([row["reasoning"] for row in rows if row["reasoning"]])
    assert "<b>" in rows[0]["reasoning"]  # which must have stayed text
    page.locator(".chart").press("Home")
    east = sum(row["answer"] for row in rows[:3] if row["respondent"] != "Bo") / 2
    expect(page.locator(".chart .key")).to_have_text([f"east{east:g}", "westnone"])
    page.get_by_label("Whose").select_option("Bo")
    page.get_by_label("When").select_option("start")
    expect(page.locator(".answer")).to_have_text([re.compile("BoMissing 3 invalid answers")])


def test_calls_show_cost_and_latency(council, server, page):
    calls, (total,) = server.rows("council", "calls"), server.get("sessions/council/models")["models"]
    council.tab("Calls")
    sheet = page.get_by_role("region", name="Calls")
    expect(sheet.locator(".stats")).to_contain_text(f"Calls{len(calls)}of which {total['failed']} unanswered")
    expect(sheet.locator(".stats")).to_contain_text(f"Cost${total['cost'] / 1e6:g}")
    expect(sheet.locator("tbody .badge")).to_have_text([call["status"].capitalize() for call in calls[:-51:-1]])
    expect(sheet.locator("tbody tr", has_text="Answered").first).to_contain_text(re.compile(r"60 out\$0.0036[\d.]+m?s"))
    sheet.locator(".turn-link").first.click()
    expect(council.turn).to_contain_text("openai/m")


def test_an_observation_leaves_out_what_its_entity_could_not_hear(council, server, page):
    turn = next(turn for turn in server.rows("council", "turns") if turn["entity"] == "Bo")
    page.get_by_role("link", name=f"Turn {turn['number']}", exact=True).click()
    council.turn.get_by_role("link", name="What it could see").click()
    sheet = page.get_by_role("region", name="Observation")
    expect(sheet).to_contain_text(f"as turn {turn['number']} began, which was its own turn")
    expect(sheet.locator(".heard").first).to_contain_text(re.compile("Private.*The ferry is for sale"))
    page.get_by_label("Whose").select_option("Ada")
    expect(sheet).to_contain_text("You run a bakery.")
    expect(sheet).to_contain_text("It could not hear 1.")
    expect(sheet).not_to_contain_text("ferry")


def test_asking_from_a_turn(council, page):
    page.get_by_role("link", name="Turn 2", exact=True).click()
    council.press("Ask…")
    council.answer("Ask", question="Whom do you trust?", answer="Bo, Cy")
    expect(page.get_by_role("dialog").get_by_role("status")).to_contain_text(re.compile("Cy.*I weigh the ferry"))
    council.press("Close", page.get_by_role("dialog"))
    council.tab("Answers")
    page.get_by_label("Question").select_option(label="Whom do you trust?")
    expect(page.get_by_role("heading", name="Turn 2")).to_be_visible()
    expect(page.locator(".answer b")).to_have_text(["Cy"])


def test_a_fork_whose_answer_is_lost_is_made_once(council, server, page):
    council.lose_next_answer("forks")
    page.get_by_role("link", name="Turn 2", exact=True).click()
    council.press("Fork…")
    council.answer("Fork", say="The ferry sank.")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("does not answer")
    council.answer("Fork")
    expect(page.get_by_role("heading", level=1)).to_contain_text("council-fork1")
    expect(council.log).to_contain_text("The ferry sank.")
    expect(council.state).to_contain_text("Finished")
    assert server.get("sessions")["total"] == 2


def test_a_fork_that_is_under_way_can_be_stopped(shared, page):
    shared.host("entities: [{name: Ada, first_turn: 0, repeat: true, script: [{action: speak, text: hi}]}]")
    page.get_by_role("link", name="Turn 1", exact=True).click()
    shared.press("Fork…")
    shared.answer("Fork", cycles="1000000")
    expect(page.get_by_role("heading", level=1)).to_contain_text("fork1")
    expect(shared.state).to_contain_text("Active")
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator("tbody tr", has_text=f"{shared.name}-fork1").locator(".badge")).to_have_text("Active")
    page.go_back()
    shared.press("Stop", page.locator(".session-head"))
    shared.answer("Stop")
    expect(shared.state).to_contain_text("Stopped by the operator")


def test_view_offers_neither(console, shared_cli, server, page):
    page.goto(Served(shared_cli, command="view", db="council.db").link)
    page.get_by_role("link", name="council", exact=True).click()
    page.get_by_role("link", name="Turn 2", exact=True).click()
    expect(console.turn.get_by_role("link", name="What it could see")).to_be_visible()
    expect(console.turn.get_by_role("button", name=re.compile("Ask|Fork"))).to_have_count(0)


def test_a_session_whose_tokens_the_operator_pays_for_says_so(shared, page):
    scenario = "session: {operator_pays_tokens: true}\nentities: [{name: Ada, model: local/m, first_turn: 0}]"
    shared.host(scenario)
    page.get_by_role("link", name="Paid by the operator").click()
    expect(page.locator(".calls tbody tr")).to_contain_text(["Ada"])
