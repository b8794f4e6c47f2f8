"""The settings that stay with a store."""

from pathlib import Path

from attrs import evolve

from nullspace.settings import Settings
from nullspace_actors.models.prices import parse_prices
from stores import Connection
from stores import settings as stored


def merge_stored_settings(db: Connection, settings: Settings) -> Settings:
    """Adds the stored prices and recording to the settings, and stores any new ones. Later prices win.

    Tools start programs, so a store never names any.
    """
    if settings.prices:
        parse_prices(settings.prices)  # so that a malformed one is never stored
    prices = tuple(
        dict.fromkeys([*(p for p in stored.get(db, "prices") or () if p not in settings.prices), *settings.prices])
    )
    replay = str(Path(settings.replay).absolute()) if settings.replay else stored.get(db, "replay")
    if settings.prices or settings.replay:
        stored.put(db, "prices", prices)
        stored.put(db, "replay", replay)
    if settings.tools and not replay:
        stored.put(db, "used_tools", True)
    return evolve(settings, prices=prices, replay=replay)
