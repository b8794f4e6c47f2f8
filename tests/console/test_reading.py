"""Finished runs."""

import json
import re

import pytest
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>'


def test_the_views_of_a_finished_run(console, page):
    console.view("lighthouse")
    expect(console.log).to_contain_text("She is clear of the rocks")
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(page.get_by_role("group", name="Session controls")).to_have_count(0)
    expect(page.get_by_label("Message")).to_be_hidden()

    console.log.locator(".entry", has_text="Rejected").get_by_role("link").click()
    expect(console.turn).to_contain_text(re.compile(r"Engineer.*Rejected.*outside /room/.*1 credit.*/stores\.txt"))
    page.get_by_label("Search").fill("FOGHORN")
    expect(console.log.locator(".entry")).to_have_count(1)

    console.tab("Memories")
    page.get_by_label("Whose").select_option("Keeper")
    expect(console.log.locator("[data-kind=note] p")).to_have_text(["The drive belt broke", "The ferry came in"])

    console.tab("Artifacts")
    expect(page.locator(".reader pre")).to_contain_text("1 needle")
    console.press("Changes")
    expect(page.locator("del")).to_have_text("3 m of sailcloth 2 needles")
    expect(page.locator("ins")).to_have_text("1 m of sailcloth 1 needle")
    console.press("Text")
    console.press("Earlier version")
    expect(page.locator(".reader pre")).to_have_text("1 belt, 40 cm 3 m of sailcloth 2 needles")

    console.tab("Balance")
    chart = page.get_by_role("figure", name="Balances over time")
    expect(chart).to_contain_text(f"Compute{console.cli.json('status', '--db', 'run.db')['sessions'][0]['compute']}")
    chart.press("Home")
    expect(chart).to_contain_text("Compute19")


def test_the_timeline_shows_back_off_and_the_wake_up_that_ends_it(console, page):
    console.view("""
        until: 8m
        entities: [{name: Ada}]
        events: [{at: 450s, say: {text: Wake up, to: [Ada]}}]
    """)
    console.tab("Timeline")
    expect(page.locator(".board .note")).to_have_text(["×2", "×4", "×8", "×16", "×2"])  # noqa: RUF001

    wake = page.locator(".board .wake").bounding_box()
    page.mouse.move(wake["x"] + 4, wake["y"] + 3)
    expect(page.locator(".status")).to_have_text("7:30 · Ada was woken for 7:33: it was addressed")
    page.mouse.click(wake["x"] + wake["width"] - 1, wake["y"] + wake["height"])
    expect(console.turn).to_contain_text(re.compile("Turn 5.*7:33"))
    page.keyboard.press("ArrowLeft")
    expect(console.turn).to_contain_text(re.compile("Turn 4.*7:00.*Sleeps for 8m"))


def test_the_maze_is_drawn_as_it_stood_after_any_turn(shared, page):
    shared.run("maze", "environment")
    maze = page.locator("svg.maze")
    expect(maze).to_have_accessible_name("A maze. Ada is out; Bo is out; Cy is out")
    page.get_by_label("After turn").press("Home")
    expect(maze).to_have_accessible_name("A maze. Ada at 1, 1; Bo at 13, 1; Cy at 3, 9")
    on_wall = "(path, [x, y]) => path.isPointInStroke(new DOMPoint(x, y))"
    walls = maze.locator(".unseen .walls")
    assert "".join(".#"[walls.evaluate(on_wall, [x, 3])] for x in range(15)) == "#.#...#.....#.#"


@pytest.mark.parametrize(
    ("scenario", "mark"),
    [
        ("prisoners_dilemma", ".duel:first-child .strip"),
        ("naming_game", ".chip"),
        ("rumour", ".node"),
        ("fishery", ".legend bdi"),
        ("werewolf", ".node"),
        ("town", ".node"),
        ("story", ".legend bdi"),
    ],
)
def test_each_shipped_environment_draws_every_player(shared, page, scenario, mark):
    shared.run(scenario, "environment")
    expect(page.locator(mark).first).to_be_visible()
    expect(page.locator(mark)).to_have_count(page.locator("details.member").count())
    page.get_by_label("After turn").press("Home")
    expect(page.locator(".sheet")).to_contain_text("Under way")


def test_the_feed_draws_its_largest_cascades(shared, page):
    shared.run("feed", "environment")
    expect(page.locator("svg.cascade")).to_have_count(10)
    expect(page.locator(".cut").first).to_contain_text("10 of ")
    page.get_by_label("After turn").press("Home")
    expect(page.locator(".sheet")).to_contain_text("Nobody has posted")


def test_an_environment_with_no_drawing_is_shown_as_data(console, page):
    state = {"board": ["X.O", ".X."], "bids": [{"by": "Ada", "price": 7}, {"by": MARKUP, "price": 9}]}

    def as_unknown_kind(route):
        session = route.fetch().json()
        session["environment"] |= {"name": "auction", "state": state}
        route.fulfill(json=session)

    page.route("**/api/sessions/~1", as_unknown_kind)
    console.view("rumour")
    console.tab("Environment")
    card = page.locator(".card", has_text="Auction")
    expect(card.locator("pre")).to_have_text("X.O .X.")
    expect(card.locator("td")).to_have_text(["Ada", "7", MARKUP, "9"])


def test_lineage_nests_children_under_their_parents(shared, page):
    shared.run("family", "lineage")
    expect(page.locator(".tree > li > ul > li > .kin .name")).to_have_text(["Bo", "Cy"])
    expect(page.locator(".tree > li > ul > li > ul .name")).to_have_text(["Di"])


def test_what_users_and_models_wrote_stays_text(console, page):
    script = [
        {"action": "speak", "text": MARKUP, "remember": MARKUP},
        {"action": "write_artifact", "path": "/room/a&b #1.html", "content": MARKUP},
        {"raw": MARKUP},
    ]
    publishing = {"kind": "continue", "step": {"publish": MARKUP}, "agenda": {MARKUP: MARKUP, "constructor": [MARKUP]}}
    scenario = {
        "name": "<b>x",
        "description": MARKUP,
        "until": "2m",
        "entities": [{"name": "<b>Ada", "directive": MARKUP, "script": script}, {"name": "__proto__"}],
        "residents": [{"name": "constructor", "role": MARKUP, "script": [publishing]}],
    }
    console.view(json.dumps(scenario, indent=1))
    console.log.locator(".entry", has_text="Rejected").get_by_role("link").click()
    expect(console.turn).to_contain_text(MARKUP)
    for tab in ("Transcript", "Memories", "Artifacts", "Lineage", "Residents"):
        console.tab(tab)
        expect(page).to_have_title(f"<b>x · {tab} · Nullspace")
        expect(page.locator(".stage")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_a_long_transcript_is_read_through_a_bounded_window_without_gaps(console, page):
    console.view("""
        until: {turns: 1500}
        entities: [{name: Ada, heartbeat: 1s, repeat: true, script: [{action: speak, text: again}]}]
    """)
    expect(page.get_by_role("link", name="Turn 1,500")).to_be_in_viewport()

    def scroll_until(name, to):
        page.wait_for_function(
            """([name, to]) => {
                const log = document.querySelector("[role=log]");
                log.scrollTop = to;
                return [...log.querySelectorAll("a")].some((link) => link.textContent === name);
            }""",
            arg=[name, to],
        )
        turns = [int(re.sub(r"\D", "", text)) for text in console.log.locator("a").all_text_contents()]
        assert turns == list(range(turns[0], turns[0] + len(turns)))
        assert len(turns) < 500

    scroll_until("Turn 700", to=0)
    scroll_until("Turn 1,400", to=10**6)
    page.get_by_label("Go to time").fill("1:40")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Turn 101", exact=True)).to_be_in_viewport()
    console.press("Jump to latest")
    expect(page.get_by_role("link", name="Turn 1,500")).to_be_in_viewport()


def test_the_list_pages_searches_and_filters(console, page):
    console.view("name: many\ncopies: 120\nuntil: {turns: 1}\nentities: [{name: Ada}]", session=False)
    expect(page.locator("tbody tr")).to_have_count(50)
    page.keyboard.type("]]")
    expect(page.locator("tbody tr")).to_have_count(20)
    page.keyboard.type("/many-11")
    expect(page.locator("tbody tr")).to_have_count(11)
    page.get_by_role("button", name="Dormant").click()
    expect(page.get_by_role("heading", name="No session matches")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_chosen(console, page):
    light, dark = "rgb(246, 246, 244)", "rgb(14, 16, 19)"
    page.emulate_media(color_scheme="dark")
    console.view("greeting", session=False)
    expect(page.locator("body")).to_have_css("background-color", dark)
    console.press("Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_deposits_and_ends_are_told_in_words(console):
    console.view("""
        until: {turns: 2}
        entities: [{name: Ada}]
        events: [{at: 1s, add_compute: 1500}]
    """)
    expect(console.log).to_contain_text("1,500 credits added to compute")
    expect(console.log).to_contain_text("The session reached its number of turns")
