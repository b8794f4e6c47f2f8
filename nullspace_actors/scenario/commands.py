"""What an operator can do to a session, whether from a scenario's `events` or from outside."""

from typing import ClassVar, Literal

import attrs
from attrs import frozen

from nullspace_actors import limits, names
from nullspace_actors.actions.speak import check_speech, is_blank, kept_private
from nullspace_actors.errors import BadInput
from nullspace_actors.history.base import Event
from nullspace_actors.history.events import CapsSet, Deposited, PersonSpoke, Switched
from nullspace_actors.history.orders import WHOLE_SESSION, Orders, orders_of
from nullspace_actors.history.outcomes import Refusal
from nullspace_actors.registry import suggest
from nullspace_actors.rules.ledger import OPERATOR
from nullspace_actors.rules.settings import SessionSpec
from nullspace_actors.state.session import COMPUTE, TREASURY, Caps, EntityState, SessionState, Switch
from nullspace_actors.units import Credits, quote
from nullspace_actors.validation import InvalidValue, setting

Target = Literal[True] | str
"""A name, or `true` for the whole session."""

# What each verb switches to, and from what. Only `start` undoes a stop.
_SWITCHES: dict[str, tuple[Switch, tuple[str, ...]]] = {
    "pause": ("PAUSED", ("ACTIVE", "DORMANT")),
    "resume": ("ACTIVE", ("PAUSED", "SUSPENDED")),
    "stop": ("STOPPED", ("ACTIVE", "DORMANT", "PAUSED", "SUSPENDED")),
    "start": ("ACTIVE", ("STOPPED", "PAUSED", "SUSPENDED")),
}


@frozen(kw_only=True)
class Deposit:
    shorthand: ClassVar[str] = "amount"
    amount: Credits = setting("Credits, or dollars such as $2.50.")
    to: str | None = setting("An entity with an account of its own. The default is the session.", None)


@frozen(kw_only=True)
class Speech:
    shorthand: ClassVar[str] = "text"
    text: str = setting("What is said.", most=limits.TEXT_CHARS)
    to: tuple[str, ...] = setting("Who is addressed. The default is everyone.", (), most=limits.ENTITIES)
    reply_to: int | None = setting("The id of the message that this answers.", None)
    from_: str = setting("The person's name.", OPERATOR)

    def __attrs_post_init__(self) -> None:
        if is_blank(self.text):
            raise InvalidValue("the speech is blank", "text")
        if fault := names.why_invalid(self.from_):
            raise InvalidValue(fault, "from")


@frozen(kw_only=True)
class Resolution:
    resident: str = setting("Whose publication it is.")
    key: str = setting("The publication's key.")
    sent: bool = setting("Whether it went out.")


CapChange = Literal["none"] | Credits | None
"""A new cap, or `none` to lift it. One that is left out stays as it is."""


@frozen(kw_only=True)
class CapChanges:
    entity: CapChange = setting("For any one entity or resident, in all. `none` lifts it.", None)
    session: CapChange = setting("For the session, in all. `none` lifts it.", None)
    hour: CapChange = setting("For the session, in any 60 minutes. `none` lifts it.", None)

    def applied_to(self, caps: Caps) -> Caps:
        given = {name: cap for name, cap in attrs.asdict(self).items() if cap is not None}
        return attrs.evolve(caps, **{name: None if cap == "none" else cap for name, cap in given.items()})


@frozen(kw_only=True)
class Command:
    """One operator's command. Exactly one field is set."""

    add_compute: Deposit | None = setting("Adds compute, which revives dormant entities.", None)
    add_treasury: Credits | None = setting("Adds to the treasury.", None)
    say: Speech | None = setting("Speaks as a person.", None)
    set_caps: Caps | None = setting("Replaces the session's caps.", None)
    change_caps: CapChanges | None = setting("Changes the caps that it names, and keeps the others.", None)
    pause: Target | None = setting("Pauses an entity or, with `true`, the session. A turn under way ends.", None)
    resume: Target | None = setting("Resumes what was paused or suspended.", None)
    stop: Target | None = setting("Stops a resident, an entity or the session, and cancels work under way.", None)
    start: Target | None = setting("Starts what was stopped or blocked.", None)
    resolve: Resolution | None = setting("Settles a resident's publication whose receiver cannot say.", None)

    def __attrs_post_init__(self) -> None:
        if len(self._verbs()) != 1:
            raise InvalidValue(f"give exactly one of {', '.join(field.name for field in attrs.fields(Command))}")

    def _verbs(self) -> list[str]:
        return [field.name for field in attrs.fields(Command) if getattr(self, field.name) is not None]

    @property
    def verb(self) -> str:
        return self._verbs()[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Those in the session whom it refers to."""
        if self.resolve:
            return (self.resolve.resident,)
        named = self.add_compute.to if self.add_compute else getattr(self, self.verb)
        return self.say.to if self.say else (named,) if isinstance(named, str) else ()

    def caps_after(self, caps: Caps) -> Caps | None:
        """What it makes of these caps, or None if it is not about caps."""
        return self.change_caps.applied_to(caps) if self.change_caps else self.set_caps


def orders_after(command: Command, state: SessionState) -> Orders:
    """The orders that stand once this command from outside has been carried out, even if it changed nothing."""
    orders = orders_of(state)
    if caps := command.caps_after(orders.caps):
        return attrs.evolve(orders, caps=caps)
    if command.verb not in _SWITCHES:
        return orders
    target, (goal, origins) = _target(command, state), _SWITCHES[command.verb]
    if orders.switches.get(target, "ACTIVE") not in origins:
        return orders
    switches = orders.switches | {target: goal}
    return attrs.evolve(orders, switches={name: to for name, to in switches.items() if to != "ACTIVE"})


def within_orders(scheduled: Command, state: SessionState) -> Command:
    """A scheduled command, with no cap above the operator's. Raises `BadInput` if it would undo a stop or a pause."""
    orders = orders_of(state)
    if caps := scheduled.caps_after(state.caps):
        wanted, ordered = attrs.asdict(caps), attrs.asdict(orders.caps)
        lowest = {key: min({wanted[key], ordered[key]} - {None}, default=None) for key in wanted}
        return Command(set_caps=Caps(**lowest))
    if scheduled.verb not in ("start", "resume"):
        return scheduled
    target = _target(scheduled, state)
    if target not in state.entities and orders.switches.get(WHOLE_SESSION) == "STOPPED":
        target = WHOLE_SESSION  # stopping it stopped its residents too
    if switch := orders.switches.get(target):
        raise BadInput(f"the operator {switch.lower()} {target or 'the session'}, and only the operator undoes that")
    return scheduled


def _target(command: Command, state: SessionState) -> str:
    return (state.find(command.names[0]) or command.names[0]) if command.names else WHOLE_SESSION


def event_for(command: Command, state: SessionState, settings: SessionSpec, now_ms: int) -> Event | None:
    """The event that carries out a command, or None if nothing need change. Raises `BadInput` if it cannot apply."""
    if command.add_compute:
        owner = command.add_compute.to
        account = _entity(state, owner).account if owner else COMPUTE
        if owner and account == COMPUTE:
            raise BadInput(f"{quote(owner)} has no account of its own; it pays from the session's compute")
        return _deposit(state, now_ms, account, command.add_compute.amount)
    if command.add_treasury is not None:
        return _deposit(state, now_ms, TREASURY, command.add_treasury)
    if command.say:
        return _speech(state, settings, now_ms, command.say)
    if caps := command.caps_after(state.caps):
        return CapsSet(now_ms, caps)
    if command.resolve:
        raise BadInput(f"the session has no resident {quote(command.resolve.resident)}")
    return _switch(state, now_ms, command.verb, _entity(state, command.names[0]) if command.names else None)


def _entity(state: SessionState, name: str) -> EntityState:
    if (entity := state.entities.get(state.find(name) or "")) is None:
        raise BadInput(f"unknown entity {quote(name)}; {suggest(name, state.entities)}")
    return entity


def _deposit(state: SessionState, now_ms: int, account: str, amount: int) -> Event:
    if state.balances[account] + amount > limits.CREDITS:
        raise BadInput(f"an account holds at most {limits.CREDITS:,} credits")
    return Deposited(now_ms, account, amount)


def _speech(state: SessionState, settings: SessionSpec, now_ms: int, speech: Speech) -> Event:
    sender = state.find(speech.from_)
    if sender is not None and sender not in state.people:
        raise BadInput(f"{quote(sender)} is in the session; speak under another name")
    if sender is None and len(state.people) >= limits.ENTITIES:
        raise BadInput(f"at most {limits.ENTITIES:,} people can speak in one session")
    said = check_speech(state, speech.text, speech.to, speech.reply_to)
    if isinstance(said, Refusal):
        raise BadInput(said.reason)
    return PersonSpoke(now_ms, sender or speech.from_, kept_private(said, settings))


def _switch(state: SessionState, now_ms: int, verb: str, entity: EntityState | None) -> Event | None:
    goal, origins = _SWITCHES[verb]
    current = entity.status if entity else state.switch
    if current == "STOPPED" and verb == "resume":
        raise BadInput(f"{entity.name if entity else 'the session'} was stopped, and only `start` undoes that")
    return Switched(now_ms, goal, entity.name if entity else None) if current in origins else None
