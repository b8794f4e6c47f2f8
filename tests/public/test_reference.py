"""docs/reference.md is complete and current."""

import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import attrs
import pytest

import nullspace

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "reference.md").read_text("utf-8")
REGENERATE = "docs/reference.md is out of date; run: python docs/make_reference.py"


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(DOCS / "make_reference.py"))["Reference"]()


def test_every_public_name_has_a_docstring(reference):
    assert reference.undocumented == [], "write their docstrings, then run: python docs/make_reference.py"


def test_the_page_is_current(reference):
    is_current = reference.text == PAGE  # apart, or pytest would spend long on their difference
    assert is_current, REGENERATE


def test_the_page_has_every_name_and_setting():
    names = ["nullspace", *(each.name for each in pkgutil.iter_modules(nullspace.__path__, "nullspace."))]
    sections = dict(re.findall(r"^## `(\S+)`\n\n(.*)$", PAGE, re.MULTILINE))
    for module in map(importlib.import_module, names):
        listed = re.findall(r"\[`(\w+)`\]", sections.get(module.__name__, ""))
        assert sorted(listed) == sorted(getattr(module, "__all__", ())), REGENERATE
    settings = PAGE.partition("### `nullspace.Settings`")[2].partition("###")[0]
    assert set(re.findall(r"^\| `(\w+)`", settings, re.MULTILINE)) == attrs.fields_dict(nullspace.Settings).keys()


def test_links_into_the_page_reach_a_heading():
    anchors = set()
    for heading in re.findall(r"^#+ `(\S+)`$", PAGE, re.MULTILINE):
        anchor = heading.replace(".", "").lower()
        anchors.add(f"{anchor}-1" if anchor in anchors else anchor)
    others = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    links = re.findall(r"\]\(#(\S+?)\)", PAGE) + re.findall(r"reference\.md#(\S+?)\)", others)
    assert links
    assert set(links) <= anchors
