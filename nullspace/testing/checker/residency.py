"""Checks one resident's leases, generations and publications. A fact of the kind `x` goes to the method `on_x`."""

from typing import Any

from nullspace.testing.checker.invariants import Broken, seconds

Fact = dict[str, Any]


class ResidencyCheck:
    def __init__(self, name: str, *, in_session: bool = False, scripted: bool = False) -> None:
        """`in_session` lets a run be closed early: the session's writer knows that an earlier process is gone."""
        self.name = name
        self._in_session = in_session
        self._scripted = scripted  # so its steps have no effects but on the board
        self._callback: str | None = None
        self.halted: str | None = "not started"  # why only the operator can make it run
        self.sent: set[str] = set()
        self.withdrawn: set[str] = set()
        self.intent: Fact | None = None
        self.due_ms: int | None = None
        self.deciding_since_ms: int | None = None
        self.callback_since_ms = 0
        self._generation = 1
        self._token = 0
        self._lease_until_ms = 0
        self._run: Fact | None = None
        self._unread: list[int] = []
        self._read_through = 0
        self._waiting = False

    def follow(self, kind: str, fact: Fact, t_ms: int) -> None:
        if rule := getattr(self, f"on_{kind}", None):
            rule(fact, t_ms)

    def check_not_overdue(self, t_ms: float) -> None:
        if self.due_ms is not None and not self.halted and t_ms > max(self.due_ms, self._lease_until_ms, 0):
            raise Broken("no-lost-wake-up", f"{self.name} was due at {seconds(self.due_ms)}, and no run began then")

    def on_started(self, fact: Fact, t_ms: int) -> None:
        self.halted, self.due_ms = None, None if self._run else t_ms

    def on_stopped(self, fact: Fact, t_ms: int) -> None:
        if fact["generation"] <= self._generation:
            raise Broken("stop-holds", f"a stop leaves the generation of {self.name} at {fact['generation']}")
        self._generation, self.halted = fact["generation"], "stopped"

    def on_addressed(self, fact: Fact, t_ms: int) -> None:
        self._unread.append(fact["id"])
        if self._waiting:
            self.due_ms = t_ms if self.due_ms is None else min(self.due_ms, t_ms)

    def on_run_refused(self, fact: Fact, t_ms: int) -> None:
        self.halted = "blocked"

    def on_run_began(self, fact: Fact, t_ms: int) -> None:
        who = f"run {fact['token']} of {self.name}"
        if self.halted or fact["generation"] != self._generation:
            raise Broken("stop-holds", f"{who} begins while it is {self.halted or 'in a later generation'}")
        if self._run or fact["token"] <= self._token or t_ms < self._lease_until_ms:
            invariant = "one-lease" if self._run or fact["token"] <= self._token else "uncertain-lease-kept"
            raise Broken(invariant, f"{who} begins while run {self._token} has the lease")
        self._run, self._token, self._lease_until_ms = fact, fact["token"], fact["lease_until_ms"]
        self.due_ms, self._waiting, self._callback = None, False, None

    def _require_live(self, token: int, what: str, t_ms: int) -> None:
        if self._run is None or token != self._token:
            why = "it has ended"
        elif self._run["generation"] != self._generation:
            why = "it was stopped"
        elif t_ms >= self._lease_until_ms:
            why = f"its lease expired at {seconds(self._lease_until_ms)}"
        else:
            return
        raise Broken("no-stale-commit", f"run {token} of {self.name} {what} after {why}")

    def on_callback_began(self, fact: Fact, t_ms: int) -> None:
        self._require_live(fact["token"], "renews its lease", t_ms)
        if self.intent and fact["callback"] == "decide":
            raise Broken("at-most-one-effect", f"{self.name} decides with {self.intent['key']!r} unreconciled")
        self._lease_until_ms, self._read_through = fact["lease_until_ms"], fact.get("read_through", 0)
        self._callback = fact["callback"]
        self.callback_since_ms = t_ms
        self.deciding_since_ms = t_ms if fact["callback"] == "decide" else None

    def on_saved(self, fact: Fact, t_ms: int) -> None:
        self._require_live(fact["token"], "saves its agenda", t_ms)
        self._unread = [number for number in self._unread if number > self._read_through]
        self.deciding_since_ms = self._callback = None

    def on_run_ended(self, fact: Fact, t_ms: int) -> None:
        who, result = f"run {fact['token']} of {self.name}", fact["result"]
        if self._run is None or fact["token"] != self._token:
            raise Broken("one-lease", f"{who} gives up a lease that it does not hold")
        if result in ("waiting", "yielded"):
            self._require_live(fact["token"], f"ends as {result}", t_ms)
        died = fact.get("reason") == "process_died"
        if died and t_ms < self._lease_until_ms and not self._in_session:
            raise Broken("one-lease", f"{who} is replaced before its lease expires")
        unreconciled = self.intent is not None and self.intent["token"] == self._token
        uncertain = fact.get("uncertain") or unreconciled or fact.get("reason") == "max_step"
        uncertain = uncertain or (died and self._callback == "step" and not self._scripted)
        if uncertain and (fact.get("lease_until_ms") or 0) < self._lease_until_ms:
            raise Broken(
                "uncertain-lease-kept",
                f"{who} may still be acting, and frees a lease that runs to {seconds(self._lease_until_ms)}",
            )
        if self._run["generation"] == self._generation:
            self.halted = result if result in ("stopped", "blocked") else None
        self._waiting = result == "waiting"
        self.due_ms = fact.get("wake_at_ms") if self._waiting and not self._unread else t_ms
        self._run, self._lease_until_ms, self.deciding_since_ms = None, fact.get("lease_until_ms") or 0, None

    def on_intended(self, fact: Fact, t_ms: int) -> None:
        self._require_live(fact["token"], "records an intent", t_ms)
        if self.intent:
            raise Broken("at-most-one-effect", f"{self.name} publishes with {self.intent['key']!r} unreconciled")
        if fact["key"] in self.sent:
            raise Broken("at-most-one-effect", f"{self.name} sets out to send {fact['key']!r} a second time")
        self.intent = fact
        self.withdrawn.discard(fact["key"])

    def on_settled(self, fact: Fact, t_ms: int) -> None:
        if self.intent is None or self.intent["key"] != fact["key"]:
            raise Broken("intent-before-send", f"{self.name} settles {fact['key']!r}, which has no open intent")
        if fact["delivery"] == "sent" and fact["by"] == "sender":
            self._require_live(self.intent["token"], "records a receipt", t_ms)
        (self.sent if fact["delivery"] == "sent" else self.withdrawn).add(fact["key"])
        self.intent = None
