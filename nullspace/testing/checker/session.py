"""Checks one session's log, event by event."""

from collections.abc import Sequence

from nullspace.testing.checker.effects import EVENTS_WITHOUT_RULES, EffectCheck, Record
from nullspace.testing.checker.invariants import Broken
from nullspace.testing.checker.schedule import NEVER
from nullspace_actors.state.reasons import EndReason

ENVIRONMENT = "(environment)"


class SessionCheck(EffectCheck):
    def __init__(self, slack_ms: float, scripted: Sequence[bool]) -> None:
        super().__init__(slack_ms, scripted)
        self.turns = 0
        self.open_turn: Record | None = None
        self.ended = False
        self._switch = "ACTIVE"
        self._slack_ms = slack_ms
        self._unblocked_ms = -1

    def follow(self, event: Record) -> None:
        if event["t"] < self.now_ms:
            raise Broken("nothing-lost", "the log goes back in time")
        self.now_ms = event["t"]
        self.apply_rule(event, EVENTS_WITHOUT_RULES)

    def on_opened(self, event: Record) -> None:
        self.schedule.gap_ms = event["wake_gap"]
        self.ledger.set_caps(event.get("caps", {}), -1)
        self.take_effects(event, "operator")

    def on_ended(self, event: Record) -> None:
        if self.open_turn:
            raise Broken("hold-resolves-once", f"the session ends with a turn of {self.open_turn['entity']} still open")
        self.ended, reason = True, EndReason.of(event["why"])
        if self._switch == "ACTIVE" and reason is EndReason.NOTHING_LEFT:
            self.schedule.check_nobody_overdue(NEVER)
            self.phases.check_nothing_is_left()
            for name in self.residents.keys() - self.remote:
                self.residents[name].check_not_overdue(NEVER)
        elif self._switch == "ACTIVE" and reason is EndReason.TIME_LIMIT and not self.residents:
            self.schedule.check_nobody_overdue(self.now_ms)

    def on_rescheduled(self, event: Record) -> None:
        self.on_schedule(event, "operator")

    def on_cycle_opened(self, event: Record) -> None:
        if self.ended or self._switch != "ACTIVE":
            raise Broken("stop-holds", f"cycle {event['cycle']} opens while the session is not running")
        if self.schedule.has_phases:
            self.phases.open_cycle(event)
        order, attempts = event["rules"].get("order", "shuffled"), event["rules"].get("attempts", 1)
        self.schedule.open_cycle(event["cycle"], event["members"], self.now_ms, order, attempts)

    def on_environment_stepped(self, event: Record) -> None:
        if self.ended or self._switch != "ACTIVE":
            raise Broken("stop-holds", "the environment changes while the session is not running")
        if self.open_turn:
            raise Broken("one-turn-per-cycle", f"the environment changes during a turn of {self.open_turn['entity']}")
        if charge := event.get("charge"):
            self._excuse_waiting()
            self.pay("operator", "compute", event.get("top_up", 0))
            self.ledger.charge(ENVIRONMENT, "compute", charge, self.now_ms, self.now_ms)
        self.take_effects(event, ENVIRONMENT)

    def on_turn_started(self, event: Record) -> None:
        if self.open_turn:
            raise Broken("hold-resolves-once", f"a turn starts while that of {self.open_turn['entity']} is open")
        self._begin_turn(event, self.now_ms)
        self.open_turn = event

    def _begin_turn(self, event: Record, t_ms: int) -> None:
        if self.ended or self._switch != "ACTIVE":
            why = "has ended" if self.ended else f"is {self._switch}"
            raise Broken("stop-holds", f"{event['entity']} takes a turn while the session {why}")
        self.schedule.begin_turn(event["entity"], event["cycle"], event.get("followers", []), t_ms)

    def on_turn(self, event: Record) -> None:
        name, status, charge = event["entity"], event.get("status", "executed"), event.get("charge", 0)
        began_ms, opened, entity = self.now_ms - event.get("took", 0), self.open_turn, self.schedule.entities[name]
        if opened is None:
            self._begin_turn(event, began_ms)
        elif opened["entity"] != name:
            raise Broken("hold-resolves-once", f"a turn of {name} ends while that of {opened['entity']} is open")
        elif charge - event.get("inner_charge", 0) > opened.get("hold", 0):
            raise Broken("hold-resolves-once", f"{name} is charged {charge} on a hold of {opened.get('hold', 0)}")
        elif status != "failed" and "STOPPED" in (self._switch, entity.status):
            raise Broken("no-stale-commit", f"a turn of {name} commits after the operator's stop")
        traces = [key for key in ("effects", "note", "mind_state") if event.get(key)]
        if status == "failed" and (traces or charge != event.get("inner_charge", 0)):
            raise Broken("failed-is-free", f"a failed turn of {name} has {traces[0] if traces else 'a charge'}")
        if status == "rejected" and traces:
            raise Broken("rejected-has-no-effect", f"a rejected turn of {name} has {traces[0]}")
        self.open_turn, self.turns, self._unblocked_ms = None, self.turns + 1, self.now_ms
        idled = status == "executed" and event.get("action") in ("wait", "rest")
        failed, rejected, excused = status == "failed", status == "rejected", event.get("excused", False)
        self.schedule.end_turn(self.now_ms, idled=idled, failed=failed, rejected=rejected, excused=excused)
        self.pay("operator", entity.account, event.get("top_up", 0))
        self.ledger.charge(name, entity.account, charge, began_ms, self.now_ms)
        self.take_effects(event, name)

    def on_deposited(self, event: Record) -> None:
        self.pay("operator", event["account"], event["amount"])

    def on_person_spoke(self, event: Record) -> None:
        self.on_said(event["speech"], event["sender"])

    def on_switched(self, event: Record) -> None:
        if event.get("entity") is None:
            self._switch = event["to"]
            self._excuse_waiting()
            return
        entity = self.schedule.entities[event["entity"]]
        if event["to"] == "ACTIVE":
            entity.failures = 0
            self.schedule.bring_back(entity, self.now_ms)
            self.phases.note_change_of_members(self.now_ms)
        else:
            self.schedule.take_out_of_cycle(entity, event["to"])

    def on_caps_set(self, event: Record) -> None:
        self.ledger.set_caps(event["caps"], self.now_ms)
        self.bring_back(lambda entity: entity.refusal == "cap_reached")

    def on_barred(self, event: Record) -> None:
        entity, until_ms = self.schedule.entities[event["entity"]], event.get("until")
        if entity.status != "ACTIVE":
            raise Broken("stop-holds", f"{entity.name} comes before the gate while {entity.status}")
        status = "DORMANT" if event["reason"] == "out_of_compute" else "ACTIVE"
        self.has_had_dormant |= status == "DORMANT"
        self.schedule.take_out_of_cycle(entity, status, NEVER if until_ms is None else until_ms)
        entity.refusal, entity.refused_outside = event["reason"], event.get("outside", False)

    def on_unbarred(self, event: Record) -> None:
        self.bring_back(lambda entity: entity.refused_outside)

    def on_gift_spent(self, event: Record) -> None:
        entity = self.schedule.entities[event["entity"]]
        account, entity.account = entity.account, "compute"
        self.pay(account, "compute", self.ledger.balances[account])

    def on_residency(self, event: Record) -> None:
        resident, fact = self.residents[event["resident"]], event["fact"]
        if fact["k"] == "run_began":
            resident.check_not_overdue(self._lateness_counts_from(self.now_ms))
        if resident.deciding_since_ms is not None:
            self._excuse_waiting()
        resident.follow(fact["k"], fact, self.now_ms)

    def _lateness_counts_from(self, t_ms: float) -> float:
        """The time by which a due run must have begun. Only a paused session or another's hold excuses a wait."""
        waited = self._switch != "ACTIVE" or t_ms <= self._unblocked_ms + self._slack_ms
        return -1 if waited else t_ms - self._slack_ms

    def _excuse_waiting(self) -> None:
        self._unblocked_ms = self.now_ms
        self.schedule.excused_until_ms = self.now_ms

    def on_published(self, event: Record) -> None:
        name, key = event["resident"], event["key"]
        resident = self.residents[name]
        if resident.halted == "stopped" or self._switch == "STOPPED":
            raise Broken("no-stale-commit", f"{name} publishes after the operator's stop")
        if name not in self.remote and (resident.intent or {}).get("key") != key:
            raise Broken("intent-before-send", f"{name} publishes {key!r} with no open intent")
        if resident.intent and resident.intent.get("published"):
            raise Broken("at-most-one-effect", f"{name} publishes {key!r} twice")
        if resident.intent:
            resident.intent["published"] = True
        self.on_said(event["speech"], name)

    def on_decision_charged(self, event: Record) -> None:
        name, resident = event["resident"], self.residents[event["resident"]]
        if event.get("inner"):  # its own calls, each of which was held at some time in a decision or a step
            began_ms = resident.callback_since_ms
        elif (deciding_since_ms := resident.deciding_since_ms) is None:
            raise Broken("hold-resolves-once", f"{name} is charged with no decision open, or twice for one")
        else:
            began_ms, resident.deciding_since_ms = deciding_since_ms, None
        self._excuse_waiting()
        self.pay("operator", "compute", event.get("top_up", 0))
        self.ledger.charge(name, "compute", event["charge"], began_ms, self.now_ms)
