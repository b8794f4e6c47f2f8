"""Causes in the console's words."""

from playwright.sync_api import expect

PAUSED_AT_WORK = """
    until: 10s
    residents: [{name: Iris, role: Files., script: [{kind: continue, step: {work: file}, takes: 2s}]}]
    events: [{at: 1s, pause: true}, {at: 5s, resume: true}]
"""


def test_a_run_that_a_pause_ended_says_so(console, page):
    console.view(PAUSED_AT_WORK)
    console.tab("Residents")
    expect(page.locator(".sheet tbody")).to_contain_text("The session is not active")
    expect(page.locator(".sheet")).not_to_contain_text("Undefined")
