"""Bugs of kinds that async libraries have had. The default search must find each, and pass its fixed twin.

To add one, put a file in `bugs/` that has:

    REPORT           the address of a public report of that kind of bug
    FOUND_AS         the invariant that the bug breaks
    buggy, fixed     two trials: async functions with no arguments

If a line ends in `# reported`, the failure must name it.
"""

import importlib.util
from pathlib import Path

import pytest

from nullspace.testing import TrialFailed, simulate, under_faults

each_bug = pytest.mark.parametrize("path", sorted(Path(__file__).with_name("bugs").glob("*.py")), ids=lambda p: p.stem)


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@each_bug
def test_the_bug_is_found_and_can_be_run_again(path):
    case = load(path)
    with pytest.raises(TrialFailed) as found:
        under_faults()(case.buggy)()
    failure = found.value.failure
    assert failure.violation.invariant == case.FOUND_AS, str(found.value)
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.endswith("# reported"):
            assert f"{path.name}:{number}" in failure.violation.detail, str(found.value)
    with pytest.raises(TrialFailed) as again:
        simulate(case.buggy, failure.written_faults, seed=failure.seed)
    assert again.value.failure.timeline == failure.timeline


@each_bug
def test_the_fixed_twin_passes(path):
    under_faults()(load(path).fixed)()
