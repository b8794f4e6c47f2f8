"""The double-entry ledger. Credits come in from the operator, leave as spent, and are never made or lost."""

from nullspace_actors.rules import schedule
from nullspace_actors.state.rows import Happening, Transfer
from nullspace_actors.state.session import SessionState
from nullspace_actors.units import HOUR_MS

OPERATOR = "operator"
SPENT = "spent"


class Overdraft(AssertionError):
    """A bug: the gate and policy must refuse before this can happen."""


def own_account(name: str) -> str:
    return f"entity:{name}"


def deposit(state: SessionState, source: str, account: str, amount: int, purpose: str) -> None:
    """Moves credits to an account, and revives the dormant entities that pay from it."""
    if not amount:
        return
    _debit(state, source, account, amount, purpose)
    state.balances[account] = state.balances.get(account, 0) + amount
    dormant = [each for each in state.entities.values() if each.status == "DORMANT"] if state.may_have_dormant else []
    state.may_have_dormant = bool(dormant)
    for entity in dormant:
        if entity.account == account:
            schedule.reactivate(state, entity)
            state.report(Happening(state.now_ms, "revived", entity.name))


def charge(state: SessionState, spender: str, account: str, amount: int, top_up: int = 0) -> None:
    """Takes a charge from an account, after the operator has added `top_up` to it."""
    if not amount:
        return
    if top_up:
        deposit(state, OPERATOR, account, top_up, "top-up")
    _debit(state, account, SPENT, amount, spender)
    state.spent += amount
    state.spent_by[spender] = state.spent_by.get(spender, 0) + amount
    if state.caps.hour is not None:
        _count_in_hour(state.spent_this_hour, state.now_ms, amount)


def _debit(state: SessionState, source: str, target: str, amount: int, purpose: str) -> None:
    if source != OPERATOR:
        if not 0 < amount <= state.balances[source]:
            raise Overdraft(f"{source} holds {state.balances[source]} and cannot pay {amount}")
        state.balances[source] -= amount
        state.last_payer = source
    if state.rows is not None:
        state.rows.append(Transfer(state.now_ms, source, target, amount, purpose))


def _count_in_hour(entries: list[tuple[int, int]], now_ms: int, amount: int) -> None:
    while entries and entries[0][0] <= now_ms:
        del entries[0]
    # Rounding up to the second bounds the list, and errs on the side of the cap.
    leaves_ms = -(-now_ms // 1000) * 1000 + HOUR_MS
    if entries and entries[-1][0] == leaves_ms:
        amount += entries.pop()[1]
    entries.append((leaves_ms, amount))
