"""What a report shows of studies that are hard to draw, as a browser lays it out on screen and on paper."""

import itertools
import re

import pytest
from conftest import Cli
from hypothesis import given
from hypothesis import strategies as st

from nullspace_console.rendering.labels import clip_apart, shortest_endings

PROMPT = "You are a helpful and careful assistant who is always"
GRID = f"""
    name: grid
    parameters: {{prompt: x, size: 1}}
    grid:
      size: [1, 2, 3, 1000]
      prompt: [{PROMPT} brief, {PROMPT} wordy, {PROMPT} rude]
      entities.Ada.heartbeat: [5s, 20s]
      entities.Bo.heartbeat: [5s, 20s]
    until: {{time: 1000h, turns: 20}}
    entities:
      - {{name: Ada, directive: $prompt $size, script: [{{action: speak, text: hi, to: [Bo]}}, {{raw: bad}}]}}
      - {{name: Bo, script: [{{action: speak, text: hi}}]}}
      - {{name: Member of the town council, count: 14, script: [{{action: speak, text: aye}}]}}
"""
SOMETIMES = """
from nullspace import research

@research.measure("sometimes")
def sometimes(session):
    return None if session.summary.name.endswith("-2") else 5
"""
BOXES = """figure => [...figure.querySelectorAll("svg text")]
    .filter(text => !/rotate\\((?!-?0 |-90)/.test(text.getAttribute("transform")))
    .map(text => ({text: text.textContent, ...text.getBoundingClientRect().toJSON()}))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory, browser):
    cli = Cli(tmp_path_factory.mktemp("report"))
    plugin = cli.write("sometimes.py", SOMETIMES)
    cli("sweep", cli.write("grid.yaml", GRID), "--seeds", 2, "--jobs", 1, "--plugin", plugin, "--db", "g.db")
    cli("report", "--db", "g.db", "--measure", "sometimes")
    page = browser.new_page()
    page.goto((cli.folder / "g.html").as_uri())
    return page


def texts(report, selector):
    return report.locator(f"{selector} svg text").all_text_contents()


def test_every_line_is_drawn_under_a_name_of_its_own(report):
    legend = [text for text in texts(report, "#means") if text.startswith("prompt=")]
    assert len(set(legend)) == len(legend) == 12
    assert sum("wordy, Ada.heartbeat=5s, Bo.heartbeat=20s" in text for text in legend) == 1
    assert {"lines 1 to 8 of 12", "lines 9 to 12 of 12", "1", "2", "3", "1000"} <= set(texts(report, "#means"))


def test_rows_and_members_that_start_alike_are_told_apart(report):
    rows = report.locator("#means table").first.locator("tbody tr").all_inner_texts()
    assert len({tuple(row.split("\t")[:4]) for row in rows}) == 48
    spenders = [text for text in texts(report, "figure:has-text('Spend')") if text.startswith("Memb")]
    assert len(set(spenders)) == len(spenders) >= 5


def test_a_mean_of_fewer_cells_gives_its_own_n(report):
    assert "\t5 (n=1, 1 missing)" in report.locator("#means tbody tr").first.inner_text()


def test_n_counts_only_the_cells_with_a_value(cli):
    plugin = cli.write("sometimes.py", SOMETIMES)
    shown = cli("sweep", "greeting", "--seeds", 3, "--jobs", 1, "--plugin", plugin, "--measure", "sometimes").stdout
    assert re.search(r"^n +sometimes\n2 +5 \(1 missing\)", shown)


def test_a_round_that_a_point_never_has_is_not_called_missing(cli):
    cli("sweep", "opinions", "--grid", "until.rounds=1,2", "--set", "shape=ring", "--set", "expect=[]", "--db", "o.db")
    cli("report", "--db", "o.db", "--measure", "support", "--figure", "f.svg", "--kind", "answers")
    figure = (cli.folder / "f.svg").read_text("utf-8")
    assert re.findall(r">(start|round \d)<", figure) == ["start", "round 1", "round 2"]
    assert "missing" not in figure


def test_no_text_collides_or_leaves_its_figure(report):
    figures = report.locator("figure").all()
    assert len(figures) == 6
    for figure in figures:
        boxes, edge = figure.evaluate(BOXES), figure.locator("svg").evaluate("svg => svg.getBoundingClientRect()")
        assert [each["text"] for each in boxes if each["left"] < edge["left"] or each["right"] > edge["right"]] == []
        for one, other in itertools.combinations(boxes, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert across <= 0 or down <= 4, (one["text"], other["text"])  # a line's box is taller than its letters


def test_nothing_is_cut_off_on_a_phone_or_on_paper(report):
    report.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") == 360
    report.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    report.emulate_media(media="print")
    cut = """[...document.querySelectorAll("main, .card, .tall")]
        .filter(box => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1)
        .map(box => box.textContent.trim().slice(0, 60))"""
    assert report.evaluate(cut) == []


@given(st.sets(st.text("ab", max_size=30).map(lambda text: "a" * 9 + text), max_size=12), st.integers(12, 24))
def test_labels_stay_short_and_apart(names, most):
    labels = clip_apart(sorted(names), most)
    assert len(set(labels.values())) == len(names)
    assert all(len(label) <= most for label in labels.values())


def test_a_path_keeps_as_much_as_tells_it_apart():
    paths = ["until.rounds", "a.Ada.pace", "a.Bo.pace", "pace"]
    assert list(shortest_endings(paths, ".").values()) == ["rounds", "Ada.pace", "Bo.pace", "pace"]
