"""No command is lost, doubled or undone, and none is said to have worked when it has not."""

import re

from playwright.sync_api import expect
from served import eventually

QUIET = "entities: [{name: Ada, heartbeat: 1h}, {name: Bo, heartbeat: 1h}]"


def test_a_pause_whose_answer_was_lost_does_not_swallow_the_next(shared, page):
    shared.host(QUIET)
    shared.lose_next_answer()
    shared.press("Pause", shared.controls)
    expect(page.locator("#toasts")).to_contain_text("may or may not have done it")
    expect(shared.state).to_contain_text("Paused")
    shared.command(resume=True)
    shared.press("Pause", shared.controls)
    expect(page.locator("#toasts")).to_contain_text("is paused")
    assert shared.summary["state"] == "PAUSED"


def test_nor_does_a_stop_or_the_paid_switch(shared, page):
    shared.host(QUIET)
    shared.lose_next_answer()
    shared.press("Stop", shared.controls)
    shared.answer("Stop")
    expect(page.get_by_role("dialog")).to_contain_text("does not answer")
    shared.command(start=True)
    shared.answer("Stop")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert shared.summary["state"] == "STOPPED"

    shared.lose_next_answer("paid")
    page.get_by_role("switch").click()
    expect(page.locator("#toasts")).to_contain_text("does not answer")
    shared.worker.call("PUT", "paid", {"on": True})
    page.get_by_role("switch", checked=True).click()
    expect(page.locator("#toasts")).to_contain_text("Paid execution is off")
    assert not shared.worker.get("paid")["on"]


def test_a_message_is_sent_once_when_tried_again_and_twice_when_written_again(shared, page):
    shared.host(QUIET)
    for said, again in (["Hello"], lambda: page.keyboard.press("Enter")), (["Hello"] * 3, lambda: shared.say("Hello")):
        shared.lose_next_answer()
        shared.say("Hello")
        expect(page.locator(".refusal")).to_contain_text("does not answer")
        again()
        expect(page.get_by_label("Message")).to_have_value("")
        assert [row["text"] for row in shared.rows("messages")] == said


def test_a_double_click_counts_once(shared, page):
    def double_click(button, first_has_worked):
        button.click()
        first_has_worked()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    shared.host(QUIET)
    writes = []
    page.on("request", lambda request: request.method == "GET" or writes.append(request.post_data_json))
    double_click(page.get_by_role("button", name="Pause"), page.get_by_role("button", name="Resume").wait_for)
    double_click(page.get_by_role("switch"), page.get_by_role("switch", checked=False).wait_for)
    shared.say("Done")
    expect(shared.log).to_contain_text("Done")
    assert writes[:-1] == [{"pause": True}, {"on": False}]


def test_starting_a_blocked_resident_says_what_came_of_it(shared, page):
    shared.host("session: {compute: 0}\nresidents: [{name: Iris, script: [wait]}]", "residents")
    sheet, toasts = page.locator(".sheet"), page.locator("#toasts")
    shared.press("Start", sheet)
    expect(toasts).to_contain_text("Iris is blocked. Out of compute")

    shared.command(add_compute=10)
    expect(page.locator(".stat", has_text="Compute")).to_contain_text("10")
    expect(shared.state).to_have_text("StuckIris: blocked")
    expect(shared.controls.locator(".primary")).to_have_count(0)
    shared.press("Start", sheet)
    expect(toasts).to_contain_text("Iris is waiting")


def test_setting_one_cap_keeps_those_that_others_have_set(shared, page):
    shared.host(f"session: {{caps: {{hour: 700}}}}\n{QUIET}")
    shared.press("Set caps")
    shared.command(change_caps={"entity": 500})
    shared.answer("Save", session="900", hour="")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert shared.summary["caps"] == {"entity": 500, "session": 900, "hour": None}


def test_a_publication_with_a_late_receipt_cannot_be_resolved_as_lost(shared, page, tmp_path):
    runtime = f"{{name: late, options: {{until: '{tmp_path / 'go'}'}}}}"
    shared.host(f"residents: [{{name: Iris, runtime: {runtime}, limits: {{max_step: 1s, lease: 1h}}}}]", "residents")
    sheet = page.locator(".sheet")
    expect(sheet).to_contain_text("let its lease expire in")
    expect(sheet.get_by_role("button", name="Start")).to_be_disabled()
    (tmp_path / "go").touch()
    expect(sheet).to_contain_text('Receipt{"ticket":4711}')

    refusal = shared.command(resolve={"resident": "Iris", "key": "letter", "sent": False}, expect=409)
    assert "it did go out" in refusal["error"]["message"]
    iris = ("Iris", "--session", shared.name, "--db", shared.db)
    assert "4711" in shared.cli("resident", "resolve", *iris, "letter", "--not-sent", expect=2).stderr

    shared.press("Resolve")
    expect(page.get_by_role("dialog").get_by_role("option")).to_have_text(["It arrived"])
    shared.answer("Record")
    assert eventually(lambda: shared.rows("publications"))[0]["delivery"] == "sent"


def test_a_draft_keeps_its_addressee(shared, page):
    shared.host(QUIET)
    to, message = page.get_by_label("To", exact=True), page.get_by_label("Message")
    to.dispatch_event("pointerdown")
    to.focus()
    to.select_option("Bo")
    page.keyboard.type("Evening")
    shared.command(say="Meanwhile")
    expect(shared.log).to_contain_text("Meanwhile")
    shared.tab("Balance")
    shared.tab("Transcript")
    expect(to).to_have_value("Bo")
    page.reload()
    expect(to).to_have_value("Bo")
    expect(message).to_have_value("Evening")


def test_the_create_form_keeps_its_contents(shared, page):
    page.goto(shared.worker.link)
    page.get_by_role("link", name="New session").click()
    page.get_by_label("Directive").last.fill("Keep the light.")
    page.get_by_label("Model").fill("local/qwen")
    shared.press("Scenario")
    page.get_by_label("Scenario text").fill("until: 1m")
    page.get_by_label("Start from").select_option("maze")
    shared.answer("Cancel")
    page.get_by_role("link", name="Nullspace").click()
    page.reload()
    page.get_by_role("link", name="New session").click()
    expect(page.get_by_label("Scenario text")).to_have_value("until: 1m")
    shared.press("Names and directives")
    expect(page.get_by_label("Directive").last).to_have_value("Keep the light.")
    expect(page.get_by_label("Model")).to_have_value("local/qwen")

    page.get_by_role("link", name="Discard").click()
    page.get_by_role("link", name="New session").click()
    expect(page.get_by_label("Model")).to_have_value("")


def test_a_refusal_names_the_field_by_its_label(shared, page):
    refusal = page.locator(".refusal:visible")
    shared.host(QUIET)
    shared.press("Add funds")
    shared.answer("Add", amount="plenty")
    expect(refusal).to_have_text(re.compile("^Amount: 'plenty' is not an amount"))
    shared.answer("Cancel")
    shared.press("Set caps")
    shared.answer("Save", hour="some")
    expect(refusal).to_have_text(re.compile("^For the session, in any 60 minutes: 'some'"))
    shared.answer("Cancel")

    page.get_by_role("link", name="New session").click()
    names = page.get_by_label("Entity name")
    names.last.fill("x" * 101)
    shared.press("Create session")
    expect(refusal).to_have_text(re.compile("^Entity name: "))
    expect(names.last).to_be_focused()
    names.last.fill("Ada")
    page.get_by_label("Model").fill("nonsense")
    shared.press("Create session")
    expect(refusal).to_have_text(re.compile("^Model: "))


def test_a_session_is_deleted_only_after_a_confirmation(shared, page):
    shared.host(QUIET)
    watcher = page.context.new_page()
    watcher.goto(page.url)
    expect(watcher.get_by_role("heading", name=shared.name)).to_be_visible()
    shared.press("Delete")
    shared.answer("Cancel")
    assert shared.summary["state"] == "ACTIVE"

    shared.press("Delete")
    shared.answer("Delete")
    shared.is_live = False
    expect(page.get_by_role("heading", name="Sessions", exact=True)).to_be_visible()
    expect(watcher.get_by_role("heading", name="The session has been deleted")).to_be_visible()
    shared.worker.get(f"sessions/{shared.name}", expect=404)
