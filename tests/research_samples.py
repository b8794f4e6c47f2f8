"""Scenarios and helpers that the tests of sweeps, forks and reports share."""

import base64
import html
import re
import shlex
import sys
import time

import pytest

needs_ray = pytest.mark.skipif(sys.version_info >= (3, 15), reason="Ray has no build for this Python")

CHAT = """
    parameters: {size: 3}
    until: {turns: 12}
    entities:
      - name: Talker
        count: $size
        repeat: true
        script: [{action: speak, text: "number $n"}, wait]
"""

PAID = """
    until: {turns: 4}
    entities:
      - {name: Ada, directive: Be brief., model: {name: openai/m, max_output_tokens: 16}}
"""
"""At the price 0/100, a turn with 16 output tokens costs its worst case: 1,601 credits."""


def digests(result):
    return {each["name"]: each["digest"] for each in result["sessions"]}


def wait_until(condition, most_s=120):
    deadline = time.monotonic() + most_s
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def recipes(page):
    """For each of a report's recipes: the files that it holds, those that it asks for, and its commands' words."""
    for recipe in page.split('<details class="card recipe"')[1:]:
        files = re.findall(r'download="(.*?)" href="data:application/yaml;base64,(.*?)"', recipe)
        needed = re.findall(r'<code class="needed">(.*?)</code>', recipe)
        commands = re.findall(r'<code class="command">(.*?)</code>', recipe, re.DOTALL)
        yield (
            {html.unescape(name): base64.b64decode(encoded) for name, encoded in files},
            list(map(html.unescape, needed)),
            [shlex.split(html.unescape(command))[1:] for command in commands],
        )
