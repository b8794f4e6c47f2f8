from research_samples import recipes

import nullspace
from nullspace import research

HOSTILE = """
    name: <i>$x$</i>
    description: </style><script>document.title = "taken"</script>
    until: {turns: 4}
    entities:
      - name: </text><img src=x>
        script: [{action: speak, to: _$\\frac$ 李, text: "<script>document.title = 'taken'</script>\\e[2J"}]
      - {name: _$\\frac$ 李, script: [{action: speak, text: 007}, {crash: <b>boom</b>}]}
"""


def test_a_report_shows_text_as_text_and_loads_nothing(cli, play, tmp_path, browser):
    run = play(HOSTILE)
    research.fork(run.db, cycle=1, name="<u>fork", say="<hr>")
    cli("report", "--db", run.db, "--out", "r.html")
    page, noticed = browser.new_page(color_scheme="dark"), []
    page.on("request", lambda request: noticed.append(request.url))
    page.on("console", lambda note: noticed.append(note.text))
    page.goto((tmp_path / "r.html").as_uri())
    assert noticed == [page.url]
    assert page.title() == "<i>$x$</i>"
    assert page.locator("script, img, i, u, hr").count() == 0
    assert "<script>document.title = 'taken'</script>\\x1b[2J" in page.locator(".transcript").first.inner_text()
    assert page.locator("figure svg").count() == 6
    name = page.locator("figure svg text", has_text="_$\\frac$ 李").first
    assert name.evaluate("text => getComputedStyle(text).fill") == "rgb(155, 163, 176)"  # the dark theme's
    ((files, _, _),) = recipes((tmp_path / "r.html").read_text())
    ((file, scenario),) = files.items()
    assert nullspace.run(cli.write(file, scenario.decode()), db=tmp_path / "again.db").sessions == run.sessions
