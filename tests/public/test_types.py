"""The public types, as mypy sees them in users' programs."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))


def test_mypy_reports_each_mistake_and_nothing_else():
    # From the root, so that it has the project's settings and shares its cache.
    checked = subprocess.run([sys.executable, "-m", "mypy", *PROGRAMS], cwd=ROOT, capture_output=True, text=True)
    reported = set(re.findall(r"(\w+\.py):(\d+): error", checked.stdout))
    marked = {
        (program.name, str(number))
        for program in PROGRAMS
        for number, line in enumerate(program.read_text("utf-8").splitlines(), 1)
        if line.endswith("# mistake")
    }
    assert marked
    assert reported == marked, checked.stdout + checked.stderr
