"""Shows that the simulator finds a bug that a test has planted."""

import pytest

from nullspace.testing import TrialFailed, fuzz, simulate


def caught(trial, invariant, search=fuzz, **options):
    """Gives the kinds of fault that it took, having checked that the reported run fails in the same way again."""
    with pytest.raises(TrialFailed) as found:
        search(trial, **options)
    failure = found.value.failure
    assert failure.violation.invariant == invariant, str(found.value)
    with pytest.raises(TrialFailed) as again:
        simulate(trial, failure.written_faults, seed=failure.seed)
    assert again.value.failure == failure
    return [fault.kind for fault in failure.faults]
