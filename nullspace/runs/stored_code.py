"""The fingerprints of the user's code that a store keeps, so that its histories all come from the same code."""

import sys
from collections.abc import Iterable
from typing import Any

import orjson

from nullspace.runs.fingerprints import fingerprint
from nullspace.settings import Settings
from nullspace_actors.actions.base import ACTIONS, OptionalAction
from nullspace_actors.environments.protocol import ENVIRONMENTS
from nullspace_actors.errors import BadInput
from nullspace_actors.minds.custom import MINDS, find_mind
from nullspace_actors.residents.custom import RUNTIMES
from nullspace_actors.units import quote
from stores import Connection, sessions
from stores import settings as stored

_REGISTRIES: dict[str, Any] = {"mind": MINDS, "environment": ENVIRONMENTS, "runtime": RUNTIMES, "action": ACTIONS}
_PYTHON = "{}.{}".format(*sys.version_info)


def record_code(db: Connection, scenarios: Iterable[bytes], settings: Settings) -> None:
    """Notes the code that these stored scenarios use. Call `check_code` first, in a store that has sessions."""
    text, used = b"".join(scenarios), _recorded(db)
    for noun, registry in _REGISTRIES.items():
        entries = {**registry.entries, **(settings.minds if registry is MINDS else {})}
        for name, code in entries.items():
            if orjson.dumps(name) in text or (registry is ACTIONS and _is_offered_unasked(code)):
                used.setdefault(noun, {})[name] = fingerprint(code)
    stored.put(db, "code", {"python": _PYTHON, "used": used})


def check_code(db: Connection, settings: Settings) -> None:
    """Raises `BadInput` if code that the store's sessions use has changed, unless the operator accepts that."""
    if settings.accept_changed_code or not (changes := _changes(db, settings)):
        return
    noun, name, change = changes[0]
    earlier = stored.get(db, "code")["python"]
    python = "" if earlier == _PYTHON else f" and Python {earlier}"
    raise BadInput(
        f"the {noun} {quote(name)} {change} since this store began, and results from different code must not be "
        f"mixed unawares; go back to the earlier code{python}, start again with another --db, or give "
        "--accept-changed-code to go on with a note of it in the results"
    )


def record_changed_code(db: Connection, settings: Settings) -> None:
    """Takes the present code for the store's own, and notes each change. Call `check_code` first."""
    if not (changes := _changes(db, settings)):
        return
    used, notes, every = _recorded(db), list(code_changes(db)), sessions.every(db)
    progress = f"{sum(each.finished for each in every):,} of {len(every):,} sessions had finished"
    for noun, name, change in changes:
        notes.append(f"the {noun} {quote(name)} {change} since this store began, at a point when {progress}")
        if (code := _find(noun, name, settings)) is None:
            del used[noun][name]
        else:
            used.setdefault(noun, {})[name] = fingerprint(code)
    stored.put(db, "code", {"python": _PYTHON, "used": used})
    stored.put(db, "code_changes", notes)


def code_changes(db: Connection) -> tuple[str, ...]:
    """A sentence for each change of code that the operator has accepted."""
    return tuple(stored.get(db, "code_changes") or ())


def own_code(db: Connection, minds: Iterable[str]) -> list[str]:
    """The user's own code that a store's sessions use, each as in "the mind 'echo'". `minds` are all theirs."""
    used = [(noun, name) for noun, fingerprints in _recorded(db).items() for name in fingerprints if fingerprints[name]]
    if not stored.get(db, "code"):  # a store of format 1
        used = [("mind", name) for name in sorted(minds) if not _is_shipped(_find("mind", name, Settings()))]
    return [f"the {noun} {quote(name)}" for noun, name in used]


def _is_shipped(code: object) -> bool:
    return code is not None and not fingerprint(code)


def _changes(db: Connection, settings: Settings) -> list[tuple[str, str, str]]:
    """The noun, the name and the change of all that differs from the record. A store of format 1 has no record."""
    if not (record := stored.get(db, "code")):
        return []
    unrecorded = {kind: "" for kind, action in ACTIONS.entries.items() if _is_offered_unasked(action)}
    used = record["used"] | {"action": unrecorded | record["used"].get("action", {})}
    return [
        (noun, name, change)
        for noun, fingerprints in used.items()
        for name, earlier in fingerprints.items()
        if (change := _change(noun, name, earlier, settings))
    ]


def _find(noun: str, name: str, settings: Settings) -> Any:
    try:
        return find_mind(name, settings.minds) if noun == "mind" else _REGISTRIES[noun].get(name)
    except BadInput:
        return None


def _change(noun: str, name: str, earlier: str, settings: Settings) -> str | None:
    if (code := _find(noun, name, settings)) is None:
        # Nothing else would miss an action. Any other name is reported where a scenario needs it.
        return "has been removed" if noun == "action" and earlier else None
    if fingerprint(code) == earlier:
        return None
    return "has changed" if earlier else "has been added or replaced"


def _is_offered_unasked(action: type) -> bool:
    return not issubclass(action, OptionalAction)


def _recorded(db: Connection) -> dict[str, dict[str, str]]:
    used: dict[str, dict[str, str]] = (stored.get(db, "code") or {}).get("used", {})
    return used
