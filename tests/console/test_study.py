"""A sweep on a sloppy model, opened in the console as a study."""

import json
import zlib
from statistics import fmean

import pytest
from playwright.sync_api import expect
from served import Served, eventually

import nullspace
from nullspace import research
from nullspace.models import Completion, Usage

POLL = {
    "name": "poll",
    "until": {"turns": 2},
    "entities": [
        {"name": name, "group": name.lower(), "directive": "Chat.", "model": "local/m"} for name in ("A", "B")
    ],
    "questions": [{"name": "mood", "ask": "How is your mood?", "answer": {"min": 1, "max": 7}}],
}
SILENT = "poll-turns=4-2"


class Sloppy:
    async def complete(self, model, request, session):
        draw = zlib.crc32((session + request.system + request.user).encode())
        if "How is your mood?" in request.user:
            text = "Hard to say." if session == SILENT else json.dumps({"answer": draw % 7 + 1})
        else:
            text = json.dumps({"action": "speak", "text": "Hm."}) if draw % 3 else "Sure!"
        return Completion(text, "complete", Usage(100, 10))


def sweep(cli, seeds):
    settings = {"db": cli.folder / "poll.db", "jobs": 1, "model_provider": Sloppy()}
    return research.sweep(
        nullspace.build_scenario(**POLL), grid={"until.turns": [2, 4]}, seeds=seeds, paired=True, **settings
    )


def test_from_a_figure_to_its_cells_and_on_to_a_session(console, cli, page):
    study = sweep(cli, 14)
    console.start("view", "--db", "poll.db", "--port", 0)
    page.goto(console.link)
    summary, contrasts, cells = (page.get_by_role("region", name=name) for name in ("Summary", "Contrasts", "Cells"))
    expect(page.get_by_role("heading", name="poll")).to_be_visible()
    mean = next(each for each in study.summary if each.measure == "mood" and each.missing)
    row = summary.get_by_role("listitem").filter(has_text="turns=4")
    expect(row).to_contain_text(f"{mean.mean:.3g} [{mean.low:.3g}, {mean.high:.3g}]")
    expect(row).to_contain_text("n = 13 · 1 missing")

    contrasts.get_by_role("link", name="turns: 4 vs 2").click()
    expect(cells).to_contain_text("25 of 28")
    left_out = cells.get_by_role("listitem").filter(has_text="Left out")
    expect(left_out).to_contain_text(["it has no value", "it has no partner"])
    console.press("Next cells")
    expect(cells.get_by_role("link")).to_have_count(3)
    cells.get_by_role("link", name="poll-turns=4-14").click()
    expect(page.get_by_role("heading", name="poll-turns=4-14")).to_be_visible()
    page.go_back()
    expect(cells).to_contain_text("28 of 28")

    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="All figures").click()
    page.get_by_label("Group").select_option("a")
    page.get_by_label("Measure").select_option("turns")
    expect(row.locator(".numeric")).to_have_text("2")
    assert page.locator(".study").evaluate("page => page.scrollWidth <= page.clientWidth")

    page.goto(f"{console.origin}/#/study?point=9")
    expect(page.get_by_text("There is no point 9")).to_be_visible()
    page.get_by_role("link", name="All sessions").click()
    page.get_by_role("link", name="Study").click()
    expect(summary).to_be_visible()


def test_the_api_gives_the_exported_figures_and_follows_a_sweep_that_grows(cli):
    sweep(cli, 3)
    viewer = Served(cli, command="view", db="poll.db")
    assert viewer.get("study")["cells"] == 6
    study = sweep(cli, 5)
    eventually(lambda: (outline := viewer.get("study"))["cells"] == 10 and outline["current"])

    means = viewer.get("study/summary", measure="mood")["rows"]
    wanted = [(each.n, each.mean, each.low, each.high) for each in study.summary if each.measure == "mood"]
    assert [(row["n"], row["value"], row["low"], row["high"]) for row in means] == wanted
    (contrast,) = viewer.get("study/contrasts", measure="mood")["rows"]
    assert [contrast["value"]] == [each.difference for each in study.contrasts if each.measure == "mood"]

    behind = viewer.get("study/cells", measure="mood", point=contrast["point"], baseline=contrast["baseline"])["rows"]
    sides = [[row["value"] for row in behind if row["point"] == point and not row["left_out"]] for point in (2, 1)]
    assert list(map(len, sides)) == [contrast["n"]] * 2 == [4, 4]
    assert fmean(sides[0]) - fmean(sides[1]) == pytest.approx(contrast["value"])
    assert "did you mean 'mood'" in viewer.get("study/summary", measure="moood", expect=400)["error"]["message"]
    assert "unknown group" in viewer.get("study", group="c", expect=400)["error"]["message"]
