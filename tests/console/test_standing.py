"""The page keeps up with a session, says when it cannot, and gives the true cause when nothing happens."""

import re
import signal

from playwright.sync_api import expect

QUIET = "entities: [{name: Ada, heartbeat: 1h}, {name: Bo, heartbeat: 1h}]"
TALL = "Tall" + "\n." * 60


def test_the_transcript_follows_until_the_reader_scrolls_up(shared, page):
    shared.host(QUIET)
    shared.command(say=TALL)
    expect(shared.log).to_contain_text("Tall")
    page.get_by_label("Message").fill("A draft\n" * 8)
    shared.command(say="Still here")
    expect(shared.log.get_by_text("Still here")).to_be_in_viewport()

    shared.log.evaluate("log => log.scrollBy(0, -150)")
    expect(page.get_by_role("button", name="Jump to latest")).to_be_visible()
    shared.command(say="Further down")
    expect(shared.log).to_contain_text("Further down")
    expect(shared.log.get_by_text("Further down")).not_to_be_in_viewport()


def test_no_filter_hides_the_message_just_sent(shared, page):
    shared.host(QUIET, "transcript?entity=Ada&q=ferry")
    shared.say("Good evening")
    expect(shared.log.get_by_text("Good evening")).to_be_in_viewport()
    expect(page.get_by_label("Search")).to_have_value("")


def test_a_hung_worker_is_not_shown_as_live(shared, page):
    shared.host(QUIET)
    expect(shared.state).to_have_text("Active")
    shared.worker.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#trouble")).to_contain_text(re.compile(r"does not answer\. What you see is from \d"))
        expect(shared.state).to_have_text("UnknownLast seen active")
    finally:
        shared.worker.process.send_signal(signal.SIGCONT)
    shared.command(say="Back again")
    expect(shared.log).to_contain_text("Back again")
    expect(shared.state).to_have_text("Active")


def test_a_session_in_which_nobody_can_act_is_stuck(shared, page):
    shared.host("entities: [{name: Ada, heartbeat: 10ms, repeat: true, script: [{crash: oops}]}, {name: Bo}]")
    expect(shared.state).to_have_text("ActiveAda: suspended after failed turns")
    shared.command(pause="Bo")
    expect(shared.state).to_have_text("StuckAda: suspended after failed turns · Bo: paused")
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(f"{shared.name}.*Stuck"))


def test_an_empty_account_is_not_taken_for_a_lack_of_compute(shared, page):
    shared.host("entities: [{name: Ada, heartbeat: 1h}, {name: Bo, compute: 0}]")
    expect(shared.state).to_have_text("ActiveBo: own account cannot pay for a turn")
    shared.press("Add funds", shared.controls)
    shared.answer("Add", amount="100")
    expect(shared.state).to_have_text("Active")


def test_the_spending_cap_is_not_taken_for_a_cap_of_the_session(shared):
    shared.host("session: {compute: $1000}\nentities: [{name: Ada, model: openai/dear}]")
    expect(shared.state).to_contain_text(re.compile("Stuck.*--max-spend"))
    expect(shared.controls.locator(".primary")).to_have_count(0)


def test_a_late_error_in_a_quiet_session_reaches_the_audit_view(shared, page):
    """The step outlasts the time after which the worker unloads a session that has nothing due."""
    step = "{kind: continue, step: {crash: the pigeon never came back}, takes: 2s, ignores_cancel: true}"
    iris = f"{{name: Iris, script: [{step}], limits: {{max_step: 100ms}}}}"
    shared.host(f"residents: [{iris}]", "residents?journal=audit")
    expect(page.locator(".sheet tbody")).to_contain_text(re.compile("late error.*the pigeon never came back"))


def test_the_active_filter_leaves_out_a_stuck_session(shared, page):
    shared.host(QUIET)
    for name in ("Ada", "Bo"):
        shared.command(pause=name)
    page.goto(f"{shared.worker.url}#/?q={shared.name}&state=STUCK")
    expect(page.locator("tbody .badge")).to_have_text("Stuck")
    for state in ("ACTIVE", "STUCK"):
        assert shared.worker.get("sessions", state=state)["total"] == shared.worker.get("worker")["sessions"][state]
    page.get_by_role("button", name=re.compile("^Active")).click()
    expect(page.get_by_text("No session matches")).to_be_visible()
    shared.command(resume="Bo")
    expect(page.locator("tbody .badge")).to_have_text("Active")


def test_a_finished_session_that_is_deleted_elsewhere_leaves_the_page(shared, page):
    shared.run("greeting")
    expect(shared.state).to_contain_text("Finished")
    shared.worker.call("DELETE", f"sessions/{shared.name}")
    expect(page.get_by_text("The session has been deleted")).to_be_visible()


def test_the_command_line_does_not_call_it_done_if_a_resident_is_blocked_again(shared):
    shared.host("session: {compute: 0}\nresidents: [{name: Iris, script: [wait]}]")
    expect(shared.state).to_have_text("StuckIris: blocked")
    start = ("session", "start", shared.name, "iris", "--db", shared.db)
    refused = shared.cli(*start, expect=1)
    assert "Iris is blocked (out_of_compute" in refused.stderr and "Done" not in refused.stdout
    shared.command(add_compute=10)
    assert f"Done. {shared.name} is ACTIVE" in shared.cli(*start).stdout
