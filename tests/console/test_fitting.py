"""Nothing is cut off or drawn over something else, on the screen or on paper."""

from itertools import combinations

from playwright.sync_api import expect

CUT_OFF = """() => [...document.querySelectorAll("body, body *:not(svg, svg *, select)")]
    .filter((each) => getComputedStyle(each).overflowY !== "visible" && each.scrollHeight > each.clientHeight + 2)
    .map((each) => each.className)"""


def test_a_view_is_printed_in_full_and_without_its_controls(shared, page):
    shared.host("entities: [{name: Ada, heartbeat: 1h}]")
    shared.command(say="Tall" + "\n." * 60)
    expect(shared.log).to_contain_text("Tall")
    assert page.evaluate(CUT_OFF) == ["scroller"]
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate(CUT_OFF) == []
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_buttons_of_a_tall_dialog_can_be_reached(shared, page):
    shared.host("entities: [{name: Ada, heartbeat: 1h}]")
    page.set_viewport_size({"width": 700, "height": 320})
    shared.press("Set caps")
    expect(page.get_by_role("dialog")).to_be_in_viewport(ratio=1)


def test_a_town_that_ran_out_of_time_is_not_under_way_and_its_names_stay_apart(shared, page):
    shared.run("town", "environment")
    expect(page.locator(".sheet")).to_contain_text("Still open when the session ended")
    names = page.locator(".node text").evaluate_all("all => all.map((each) => each.getBoundingClientRect().toJSON())")
    assert len(names) == 8
    for a, b in combinations(names, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 3


def test_records_of_different_kinds_are_not_squeezed_into_a_table(shared, page):
    agenda = "{steps: [{read: a}, {publish: b}, {waited: c}], stock: [{item: oil, left: 3}, {item: wick, left: 1}]}"
    shared.host(f"residents: [{{name: Iris, script: [{{kind: wait, agenda: {agenda}}}]}}]", "residents")
    expect(page.locator(".facts th")).to_have_text(["item", "left"])
    expect(page.locator(".facts li")).to_have_count(3)


def test_a_long_reason_does_not_push_the_journal_off_the_page(shared, page):
    shared.host(f"residents: [{{name: Iris, script: [{{kind: wait, reason: {'W' * 400}}}]}}]", "residents")
    expect(page.locator(".sheet tbody")).to_contain_text("WWW")
    assert page.locator(".sheet table").bounding_box()["width"] < page.viewport_size["width"]
