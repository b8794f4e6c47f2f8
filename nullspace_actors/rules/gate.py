"""Whether a session can afford a turn's worst case. The cap across sessions is the worker's budget."""

from collections.abc import Collection

from attrs import define, frozen

from nullspace_actors.state.session import SessionState


@frozen
class GateRefusal:
    """Why a turn may not start. One from `outside` is the operator's or a provider's doing, not the session's."""

    reason: str
    detail: str
    until_ms: int | None = None
    outside: bool = False


@define(eq=False)
class Hold:
    """The worst case of one turn or decision, set aside until it is settled."""

    spender: str
    account: str
    amount: int
    paid: bool = False
    topped_up: bool = False  # the operator covers what the account cannot
    inner: bool = False  # for a call that a user's own code makes inside a turn or a callback


def check(state: SessionState, now_ms: int, wanted: Hold, others: Collection[Hold] = ()) -> GateRefusal | None:
    """Why the hold cannot be placed beside the others, if it cannot."""
    if state.switch != "ACTIVE" and not (wanted.inner and state.switch == "PAUSED"):  # work under way ends as usual
        return GateRefusal("not_active", f"the session is {state.switch.lower()}")
    from_account = by_spender = in_all = wanted.amount
    for hold in others:
        from_account += hold.amount if hold.account == wanted.account else 0
        by_spender += hold.amount if hold.spender == wanted.spender else 0
        in_all += hold.amount
    balance, caps = state.balances[wanted.account], state.caps
    if from_account > balance and not wanted.topped_up:
        return GateRefusal("out_of_compute", f"a turn may cost {wanted.amount}, and {wanted.account} holds {balance}")
    if caps.entity is not None and state.spent_by.get(wanted.spender, 0) + by_spender > caps.entity:
        return GateRefusal("cap_reached", f"the cap of {caps.entity} credits for one entity")
    if caps.session is not None and state.spent + in_all > caps.session:
        return GateRefusal("cap_reached", f"the cap of {caps.session} credits for the session")
    return None if caps.hour is None else _check_hour(state.spent_this_hour, now_ms, in_all, caps.hour)


def _check_hour(entries: list[tuple[int, int]], now_ms: int, amount: int, cap: int) -> GateRefusal | None:
    detail = f"the cap of {cap} credits an hour"
    if amount > cap:
        return GateRefusal("cap_reached", detail)
    for leaves_ms, spent in reversed(entries):
        amount += spent
        if leaves_ms > now_ms and amount > cap:
            return GateRefusal("cap_reached", detail, leaves_ms)
    return None
