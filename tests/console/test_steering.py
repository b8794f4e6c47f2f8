"""An operator at the console of a running worker."""

import re

from model_server import ModelServer, Say
from playwright.sync_api import expect

TALK = """
name: harbour
until: {forever: true}
session: {compute: 3, wake_gap: 100ms}
entities:
  - name: Ada
    heartbeat: 1h
    script: [{action: speak, to: [Bo], text: Is the ferry in?}]
  - name: Bo
    heartbeat: 1h
    first_turn: 1h
    script:
      - {action: speak, text: Not yet., to: [Bo]}
      - {action: speak, text: At noon., to: [Bo]}
      - {action: speak, text: I am awake again., to: [Bo]}
"""

RESIDENT = """
name: minutes
until: {forever: true}
residents:
  - name: Iris
    role: Keeps the minutes.
    script:
      - {kind: continue, step: {publish: The minutes are up.}, agenda: {project: glossary}}
      - {kind: continue, step: {work: index}, takes: 25s}
"""


def say(console, text, to):
    console.say(text, to)
    expect(console.page.get_by_label("Message")).to_have_value("")


def test_a_session_talks_answers_goes_dormant_and_wakes_when_funded(console, page, cli):
    console.serve()
    console.create(TALK)
    expect(console.log).to_contain_text(re.compile("Is the ferry in.*Not yet"))

    say(console, "When is it due?", to="Bo")
    expect(console.log).to_contain_text(re.compile("When is it due.*At noon"))

    say(console, "Ada, are you both there?", to="Bo")
    expect(console.state).to_contain_text(re.compile("Dormant.*Out of compute"))
    expect(console.log).to_contain_text("Bo went dormant")
    expect(console.log).not_to_contain_text("awake again")

    console.press("Add funds")
    console.answer("Add", amount="$0.01")
    expect(console.log).to_contain_text(re.compile("10,000 credits added.*Bo woke.*I am awake again"))
    expect(console.state).to_have_text("Active")
    assert [row["amount"] for row in cli.rows("live.db", "ledger") if row["from"] == "operator"] == [3, 10_000]


def test_a_resident_is_stopped_and_started(console, page, cli):
    console.serve()
    console.create(RESIDENT)
    expect(console.log).to_contain_text("The minutes are up.")
    console.tab("Residents")
    sheet = page.locator(".sheet")
    expect(sheet).to_contain_text(re.compile("Running.*glossary.*Held.*expires in"))

    console.press("Stop", sheet)
    console.answer("Stop")
    expect(sheet.locator("tbody tr")).to_contain_text("Stopped")
    expect(sheet).to_contain_text("Released")
    assert [run["result"] for run in cli.rows("live.db", "runs")] == ["stopped"]

    console.press("Start", sheet)
    expect(sheet.locator("tbody tr")).to_have_count(2)
    console.press("Publications")
    expect(sheet.locator("tbody")).to_contain_text(re.compile("Sent.*The minutes are up"))


def test_names_and_directives_make_a_session_whose_paid_calls_can_be_switched_off(console, page):
    with ModelServer(Say({"action": "speak", "text": "Good morning."})) as models:
        console.serve("--max-spend", "$1", env=models.environment)
        page.get_by_role("link", name="New session").click()
        page.get_by_label("Entity name").first.fill("Ada")
        page.get_by_label("Directive").first.fill("Greet whoever comes.")
        page.get_by_label("Model").fill("openai/gpt-4o-mini")
        console.press("Create session")

        page.get_by_role("link", name="Turn 1").click()
        expect(console.turn).to_contain_text(re.compile(r"Executed.*28 credits.*100 tokens in and 20 out"))
        expect(console.turn).to_contain_text('{"action": "speak", "text": "Good morning."}')
        expect(console.turn.locator("details pre")).to_have_text([models.requests[0].system, models.requests[0].user])

        page.get_by_role("switch", name="Paid execution").click()
        expect(page.get_by_role("switch")).not_to_be_checked()
        calls = len(models.requests)
        say(console, "Still there?", to="Ada")
        expect(console.state).to_contain_text("Ada: paid execution is off")
        assert len(models.requests) == calls


def test_pausing_caps_and_treasury(shared, page):
    console, controls = shared, shared.controls
    console.host("entities: [{name: Ada, heartbeat: 200ms, script: [rest], repeat: true}]")
    console.press("Pause", controls)
    expect(console.state).to_contain_text("Paused by the operator")

    console.press("Add funds")
    page.get_by_label("Account").select_option("treasury")
    console.answer("Add", amount="plenty")
    expect(page.get_by_role("dialog")).to_contain_text("'plenty' is not an amount")
    console.answer("Add", amount="1,234")
    expect(page.locator(".stat", has_text="Treasury")).to_contain_text("1,234")

    console.press("Set caps")
    console.answer("Save", session="0")
    console.press("Resume", controls)
    expect(console.state).to_contain_text("cap is reached")
    console.press("Set caps")
    console.answer("Save", session="")
    expect(console.state).to_have_text("Active")

    page.locator("summary", has_text="Ada").click()
    console.press("Pause", page.get_by_role("complementary", name="Members"))
    expect(console.log).to_contain_text("Ada was paused")


def test_a_refused_scenario_stays_in_the_form_with_the_cause(console, page):
    console.serve()
    console.create("until: 1m\nentitys: []")
    expect(page.locator(".refusal")).to_contain_text(re.compile("2.*entitys.*entities"))
    expect(page.get_by_label("Scenario text")).to_have_value("until: 1m\nentitys: []")


def test_a_write_whose_answer_is_lost_is_not_doubled_by_trying_again(console, page, cli):
    console.serve()
    console.create(TALK)
    console.lose_next_answer()
    console.press("Add funds")
    console.answer("Add", amount="500")
    expect(page.get_by_role("dialog")).to_contain_text("The worker does not answer")
    console.answer("Add")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert [row["amount"] for row in cli.rows("live.db", "ledger") if row["from"] == "operator"] == [3, 500]


def test_the_page_says_when_the_worker_is_away_and_goes_on_when_it_is_back(console, page):
    console.serve()
    console.create(TALK)
    expect(console.log).to_contain_text("Not yet.")
    say(console, "A long one." + "\n." * 60, to="Ada")
    console.process.kill()
    console.process.wait()
    expect(page.locator("#trouble")).to_contain_text("does not answer")

    console.start("serve", "--db", "live.db", "--port", console.origin.rpartition(":")[2])
    expect(page.locator("#trouble")).to_be_empty()
    console.cli("session", "say", "harbour", "When is it due?", "--to", "Bo", "--db", "live.db")
    said = ["Is the ferry in?", "Not yet.", re.compile("A long one"), "When is it due?"]
    expect(console.log.locator("p.text")).to_have_text(said)
    expect(console.log.get_by_text("When is it due?")).to_be_in_viewport()


def test_the_token_leaves_the_address_and_only_signed_in_tabs_share_it(console, page):
    console.serve()
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    assert console.token not in page.url

    second = page.context.new_page()
    second.goto(console.origin)
    expect(second.get_by_role("heading", name="No sessions yet")).to_be_visible()

    third = page.context.new_page()
    page.close()
    second.close()
    third.goto(console.origin)
    expect(third.get_by_role("heading", name="Open the console from its link")).to_be_visible()
    third.goto(console.link)
    expect(third.get_by_role("heading", name="No sessions yet")).to_be_visible()


def test_by_keyboard_alone(console, page):
    def reach(target):
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    keys = page.keyboard
    console.serve()
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()
    keys.press("n")
    expect(page.get_by_label("Session name")).to_be_focused()
    keys.type("typed")
    reach(page.get_by_label("Entity name").first)
    keys.type("Ada\n")
    expect(console.log).to_contain_text("The session opened")

    keys.type("/Hello there\n")
    expect(console.log).to_contain_text("Hello there")
    expect(page.get_by_label("Message")).to_have_value("")
    keys.press("Escape")
    keys.type("krAnd again\n")
    expect(console.log).to_contain_text("answering #1")
    keys.press("Escape")
    reach(page.get_by_role("button", name="Pause"))
    keys.press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()

    keys.press("2")
    expect(page.locator(".board .mark")).to_be_attached()
    reach(page.get_by_role("application", name="Timeline"))
    keys.press("ArrowLeft")
    expect(console.turn).to_contain_text("Ada")
    keys.press("Escape")
    expect(console.turn).to_be_hidden()

    keys.press("s")
    expect(page.get_by_role("link", name="typed")).to_be_visible()
    keys.press("j")
    keys.press("Enter")
    expect(page.get_by_role("heading", name="typed")).to_be_visible()
