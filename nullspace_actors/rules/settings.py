"""A scenario's `session`: the money and the rules that hold for all its members."""

from datetime import datetime
from typing import Literal

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.rules.treasury import TreasuryPolicy
from nullspace_actors.state.cycles import Order
from nullspace_actors.state.session import Caps
from nullspace_actors.units import CREDITS_PER_DOLLAR, Credits, Millis, quote
from nullspace_actors.validation import InvalidValue, setting


@frozen(kw_only=True)
class SessionSpec:
    compute: Credits = setting(
        "What it starts with, to pay for turns. If left out, a run tops it up.", CREDITS_PER_DOLLAR
    )
    treasury: Credits = setting("Money that is not compute until it is bought.", 0)
    turn_cost: Credits = setting("The price of a turn, beside a model's tokens.", 1)
    operator_pays_tokens: bool = setting("The session pays only turn_cost, and its calls count against the cap.", False)
    wake_gap_ms: Millis = setting("How soon an entity wakes when it is addressed.", 3_000)
    control: Literal["creator", "entity"] = setting("With `entity`, entities may buy compute.", "creator")
    treasury_policy: TreasuryPolicy = setting("Limits on what entities buy.", TreasuryPolicy())
    enable: tuple[Literal["fund", "spawn", "browse", "search", "leave"] | str, ...] = setting(
        "Actions that are off by default.", ()
    )
    actions: tuple[str, ...] | None = setting("Exactly what may be chosen. It enables those it names.", None, least=1)
    order: Order = setting("How the entities of a cycle take their turns, unless a phase says.", "shuffled")
    max_depth: int = setting("How many generations may be spawned.", 3, least=0, most=100)
    max_descendants: int = setting("How many entities may be spawned in all.", 20, least=0, most=limits.ENTITIES)
    speech: Literal["public", "private"] = setting("With `private`, only those in `to` hear directed speech.", "public")
    caps: Caps = setting("Limits on what is charged.", Caps())
    window: int = setting("How many of the latest messages an entity sees.", 20, least=1, most=limits.WINDOW)
    turn_timeout_ms: Millis = setting("Real time that a mind of your own may take to answer.", 300_000, least=1)
    starts: str | None = setting("The date and time at which models are told it starts, as 2027-03-01 08:00.", None)

    def __attrs_post_init__(self) -> None:
        try:
            _ = self.start_time
        except ValueError:
            raise InvalidValue(
                f"{quote(self.starts)} is not a date and time; write 2027-03-01 08:00", "starts"
            ) from None

    @property
    def start_time(self) -> datetime | None:
        return None if self.starts is None else datetime.fromisoformat(self.starts)

    @property
    def enabled(self) -> tuple[str, ...]:
        """The actions that the session names, and so switches on if they are optional."""
        return self.enable if self.actions is None else self.actions
