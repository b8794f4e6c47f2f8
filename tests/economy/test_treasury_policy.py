import pytest

from nullspace_actors.rules.treasury import DAY_MS, TreasuryPolicy

POLICY = TreasuryPolicy(max_purchase=50, max_per_day=80, reserve=100, cooldown_ms=60_000)


@pytest.mark.parametrize(
    ("amount", "treasury", "earlier", "now_ms", "refusal_reason"),
    [
        (50, 150, [], 0, None),
        (51, 1000, [], 0, "one purchase may take at most 50 credits"),
        (50, 149, [], 0, "the treasury holds 149 credits, of which 100 are a reserve"),
        (1, 1000, [(0, 50)], 59_500, "the cool-down after the last purchase has 0.5 s to run"),
        (30, 1000, [(0, 50)], 60_000, None),
        (31, 1000, [(0, 50)], DAY_MS - 1, "30 credits are left of the 80 that may be bought in 24 hours"),
        (50, 1000, [(0, 50), (60_000, 30)], DAY_MS, None),
    ],
)
def test_each_limit_at_its_edge(amount, treasury, earlier, now_ms, refusal_reason):
    assert POLICY.refusal_reason(amount, treasury, earlier, now_ms) == refusal_reason


def test_without_limits_only_the_balance_counts():
    assert TreasuryPolicy().refusal_reason(7, 7, [(0, 10**9)], 0) is None
    assert TreasuryPolicy().refusal_reason(8, 7, [], 0) == "the treasury holds 7 credits"
