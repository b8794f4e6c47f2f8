"""Checks a stand-alone resident. It has no log: its store keeps a row for each run and publication."""

from collections.abc import Iterable
from typing import Any

import orjson

from nullspace.testing.checker.invariants import Broken

Row = dict[str, Any]


def check_standalone(residency: bytes, stored_rows: Iterable[tuple[str, bytes]], receipts: set[str]) -> None:
    rows: dict[str, list[Row]] = {"runs": [], "publications": [], "audit": []}
    for kind, body in stored_rows:
        rows[kind].append(orjson.loads(body))
    _check_runs([run for run in rows["runs"] if run["token"] is not None], orjson.loads(residency))
    _check_publications(rows["publications"], receipts)


def _check_runs(ended: list[Row], residency: Row) -> None:
    running = [{**run["lease"], **run} for run in [residency["run"]] if run]
    before: Row | None = None
    for token, run in enumerate([*ended, *running], 1):
        if run["token"] != token:
            raise Broken(
                "one-lease" if run["token"] < token else "nothing-lost", f"run {run['token']} is number {token}"
            )
        if before and run["started_ms"] < (before["lease_until_ms"] or 0):
            raise Broken("uncertain-lease-kept", f"run {token} begins under the lease of run {token - 1}")
        if before and run["generation"] < before["generation"]:
            raise Broken("stop-holds", f"run {token} begins in a generation that was stopped")
        if (run.get("uncertain") or run.get("reason") == "max_step") and run["lease_until_ms"] is None:
            raise Broken("uncertain-lease-kept", f"run {token} may still be acting, and has freed its lease")
        before = run
    if residency["token"] != len(ended) + len(running):
        raise Broken("nothing-lost", f"run {residency['token']} has no record")
    if residency["steps"] != (steps := sum(run["steps"] for run in [*ended, *running])):
        raise Broken("nothing-lost", f"the runs hold {steps} steps, and the residency counts {residency['steps']}")


def _check_publications(publications: list[Row], receipts: set[str]) -> None:
    sent: set[str] = set()
    for publication in publications:
        if publication["key"] in sent:
            raise Broken("at-most-one-effect", f"{publication['key']!r} is attempted again after it was sent")
        if publication["delivery"] == "sent":
            sent.add(publication["key"])
    if odd := sorted(sent ^ receipts):
        raise Broken("nothing-lost", f"the journal and the receipts disagree on {odd[0]!r}")
