"""The effects that every session has: speech, artifacts, money and new entities."""

from attrs import field, frozen

from nullspace_actors import names
from nullspace_actors.clocks import END_OF_TIME
from nullspace_actors.history.base import Effect, recorded
from nullspace_actors.rules import ledger, schedule, wakeups
from nullspace_actors.state.rows import Artifact, ArtifactEntry, Message
from nullspace_actors.state.session import COMPUTE, EntityState, SessionState


def _as_names(given: tuple[str, ...] | list[str]) -> tuple[str, ...]:
    if isinstance(given, str):
        raise TypeError(f"give a list of names, as in [{given!r}]")
    return tuple(given)


def _as_audience(given: tuple[str, ...] | list[str] | None) -> tuple[str, ...] | None:
    return None if given is None else _as_names(given)


@recorded
@frozen
class Said(Effect):
    """The effect of saying something. With an `audience`, only those in it hear."""

    kind = "said"
    text: str
    to: tuple[str, ...] = field(default=(), converter=_as_names)
    reply_to: int | None = None
    audience: tuple[str, ...] | None = field(default=None, converter=_as_audience)

    def apply(self, state: SessionState, actor: str) -> None:
        state.message_count += 1
        message = self.as_message(state.message_count, state.now_ms, actor, state)
        state.report(message)
        singled_out = wakeups.after_speech(state, message)
        if self.audience is None:
            state.messages = (*state.messages, message)[-state.window :]
        else:
            state.hearing.count_private(dict.fromkeys((actor, *self.audience)))
        for name in singled_out if self.audience is None else dict.fromkeys((actor, *self.audience)):
            if entity := state.entities.get(name):
                entity.inbox.append(message)
                del entity.inbox[: -state.window]

    def as_message(self, message_id: int, t_ms: int, sender: str, state: SessionState) -> Message:
        content = self.to, self.text, self.reply_to, self.audience
        return Message(message_id, t_ms, sender, *content, state.round, state.phase)

    def recollection(self) -> str:
        return f"I said to {', '.join(self.to) or 'everyone'}: {self.text}"


@recorded
@frozen
class Wrote(Effect):
    """The effect of writing a shared file, or a new version of one."""

    kind = "wrote"
    path: str
    content: str

    def apply(self, state: SessionState, actor: str) -> None:
        earlier = state.artifacts.get(self.path)
        version = earlier.version + 1 if earlier else 1
        entry = ArtifactEntry(self.path, version, actor, len(self.content), state.seq)
        state.artifacts = {**state.artifacts, self.path: entry}
        state.report(Artifact(state.now_ms, self.path, version, actor, self.content))
        wakeups.after_artifact(state, actor)

    def recollection(self) -> str:
        return f"I wrote {self.path}."


@recorded
@frozen
class Read(Effect):
    kind = "read"
    path: str

    def apply(self, state: SessionState, actor: str) -> None:
        state.entities[actor].reading = state.artifacts[self.path]

    def recollection(self) -> str:
        return f"I read {self.path}."


@recorded
@frozen
class Paid(Effect):
    """The effect of moving credits from one account to another."""

    kind = "paid"
    from_: str
    to: str
    amount: int
    purpose: str

    def apply(self, state: SessionState, actor: str) -> None:
        ledger.deposit(state, self.from_, self.to, self.amount, self.purpose)

    def recollection(self) -> str:
        return f"I moved {self.amount} credits from {self.from_} to {self.to}."


@recorded
@frozen
class Joined(Effect):
    kind = "joined"
    name: str
    heartbeat_ms: int | None
    directive: str = ""
    first_turn_ms: int | None = 0
    own_account: bool = False

    def apply(self, state: SessionState, actor: str) -> None:
        account = ledger.own_account(self.name) if self.own_account else COMPUTE
        state.balances.setdefault(account, 0)
        state.known[names.fold(self.name)] = self.name
        entity = state.entities[self.name] = EntityState(
            self.name, self.directive, self.heartbeat_ms, account, END_OF_TIME, seen=state.message_count
        )
        state.due_index = None  # it is made again with the newcomer
        if self.first_turn_ms is not None and not state.phases:
            schedule.set_due(state, entity, state.now_ms + self.first_turn_ms)
            schedule.end_back_off(entity)
