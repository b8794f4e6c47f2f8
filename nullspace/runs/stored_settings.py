"""The settings that stay with a store. They are a record: a store never grants money, code or network access."""

import shlex
from pathlib import Path

from attrs import evolve

from nullspace.models.setup import price_of
from nullspace.runs.stored_code import check_code, record_changed_code
from nullspace.settings import Settings
from nullspace_actors.errors import BadInput
from nullspace_actors.models.prices import parse_prices
from nullspace_actors.version import VERSION
from stores import budget
from stores import settings as stored
from stores.store import Connection


def keep_settings(db: Connection, settings: Settings) -> None:
    """Stores the settings that a new run begins with."""
    stored.put(db, "version", stored.get(db, "version") or VERSION)
    stored.put(db, "plugins", settings.plugins)
    stored.put(db, "allow_web", settings.allow_web)
    if settings.replay:
        stored.put(db, "replay", str(Path(settings.replay).absolute()))
    record_spending(db, settings)


def record_spending(db: Connection, settings: Settings) -> None:
    """Notes the cap, the prices and the use of tools, once a command is sure to go ahead."""
    if settings.replay:
        return
    if settings.max_spend is not None:
        budget.record_cap(db, settings.max_spend, settings.wall_time())
    if settings.prices:
        stored.put(db, "prices", [*_prices_not_given(db, settings), *settings.prices])
    if settings.tools:
        stored.put(db, "used_tools", True)


def record_allowance(db: Connection, settings: Settings) -> None:
    """The same, for a command whose cap comes on top of what the store has spent."""
    total = None if settings.max_spend is None else budget.spent(db) + settings.max_spend
    record_spending(db, evolve(settings, max_spend=total))


def with_stored_settings(db: Connection, settings: Settings) -> Settings:
    """The settings for going on with a store. A replay stays one.

    A stored price serves only a command that cannot pay. Raises `BadInput` if one that can lacks a price that
    differs from the list.
    """
    settings = evolve(settings, replay=settings.replay or stored.get(db, "replay"))
    earlier = _prices_not_given(db, settings)
    if settings.max_spend is None or settings.replay:
        return evolve(settings, prices=(*earlier, *settings.prices))
    if lacking := [text for text in earlier if not _is_list_price(text, settings)]:
        flags = " ".join(f"--price {shlex.quote(text)}" for text in lacking)
        raise BadInput(f"this store was priced by hand, and a stored price is only a record; check and give {flags}")
    return settings


def check_resumable(db: Connection, settings: Settings) -> None:
    """Raises `BadInput` unless the operator has given again what a store cannot grant by itself."""
    if (plugins := stored.get(db, "plugins")) and not settings.plugins and not settings.minds:
        raise BadInput(f"this run used plug-ins; give them again: --plugin {' --plugin '.join(plugins)}")
    if not settings.allow_web and stored.get(db, "allow_web"):
        raise BadInput("this run could read the real web; allow that again with --allow-web and its other flags")
    if not settings.tools and stored.get(db, "used_tools"):
        raise BadInput("this run had MCP tools; give them again with --tools FILE")
    check_code(db, settings)
    with_stored_settings(db, settings)


def admit_resume(db: Connection, settings: Settings) -> None:
    """`check_resumable`, in the transaction of a command that goes on with a store. It notes any changed code."""
    check_resumable(db, settings)
    record_changed_code(db, settings)


def _prices_not_given(db: Connection, settings: Settings) -> list[str]:
    """The latest stored price of each model that the settings do not price."""
    given = parse_prices(settings.prices)
    latest = {model: text for text in stored.get(db, "prices") or () for model in parse_prices([text])}
    return [text for model, text in latest.items() if model not in given]


def _is_list_price(text: str, settings: Settings) -> bool:
    ((model, price),) = parse_prices([text]).items()
    try:
        return price_of(model, settings) == price
    except BadInput:
        return False
