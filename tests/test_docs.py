"""The examples in the docs run, page by page and in order, each page in a folder of its own.

A fenced block's info string says what is done with it:

    yaml title="name.yaml"   is written to that file (any language), for later blocks to use
    python                   is run, after the page's other blocks; the blocks of a page share their variables
    console                  has each `$ ` line run by the shell. The lines under it must be in its output, in
                             order, where `...` stands for anything. It must succeed unless it ends in `# exits N`
    sh, text, json, and any block marked `norun`, are only shown
"""

import functools
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def steps(page):
    for language, info, body in BLOCK.findall(page.read_text("utf-8")):
        if title := re.search(r'title="(.+?)"', info):
            yield "file", (title[1], body)
        elif language in ("python", "console") and "norun" not in info:
            yield language, body


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def check_session(text, folder):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        done = shell(command, folder)
        status = re.search(r"# exits (\d+)$", command)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}\n{done.stdout}"
        rest = done.stdout
        for piece in (piece.strip() for line in shown.splitlines() for piece in line.split("...")):
            assert piece in rest, f"{command} did not print {piece!r}:\n{done.stdout}"
            rest = rest[rest.index(piece) + len(piece) :]


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    program = []
    for kind, content in steps(page):
        if kind == "file":
            (tmp_path / content[0]).write_text(content[1], encoding="utf-8")
        elif kind == "console":
            check_session(content, tmp_path)
        else:
            program.append(content)
    if program:
        (tmp_path / "page_examples.py").write_text("\n".join(program), encoding="utf-8")
        done = shell("python page_examples.py", tmp_path)
        assert done.returncode == 0, done.stdout


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


@functools.cache
def anchors(page):
    """The anchors that GitHub gives a page's headings. It numbers those that repeat, from the second on."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


def links(page):
    """The file and the anchor of each relative link."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [f"{file.name}#{anchor}" for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} - {file for file, _ in links(readme)} == set()
