"""From a mind's reply to the event that ends its turn."""

from collections.abc import Collection
from typing import Any

import orjson
from attrs import evolve

from nullspace_actors import limits
from nullspace_actors.actions.base import Action
from nullspace_actors.actions.env_act import EnvAct, TypedAct, move_types_of
from nullspace_actors.actions.speak import Speak
from nullspace_actors.actions.tidying import Tidied, read_action, tidy_fields, tidy_move
from nullspace_actors.environments.referee import EnvironmentView
from nullspace_actors.failures import first_leaf, loop_advice, storable, without_addresses
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.turns import TurnEnded
from nullspace_actors.minds.numbering import MessageNumbers
from nullspace_actors.minds.protocol import Reply, TurnFailed
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import RunningTurn
from nullspace_actors.state.session import SessionState
from nullspace_actors.validation import resolve

_REASON_CHARS = 1_000


def choose(
    reply: Reply,
    allowed: Collection[str],
    scenario: Scenario,
    state: SessionState,
    speaker: str,
    view: EnvironmentView | None = None,
) -> tuple[Action | Refusal, Tidied]:
    """The action in a reply, and what was tidied. Text, a mapping and an action object all meet the same checks."""

    def is_known(name: str) -> bool:
        return (found := state.find(name)) is not None and state.hearing.knows(speaker, found)

    if reply.defect is not None:
        return Refusal(reply.defect), ()
    if reply.output is None:
        return Refusal("the mind returned None; to do nothing, return a wait"), ()
    action, tidied = read_action(reply.output, allowed, is_known, reply.without_reasoning, move_types_of(scenario))
    if view and isinstance(action, TypedAct) and (typed := tidy_fields(action.move, view.moves)):
        return evolve(action, move=typed), (*tidied, "spelling of the move")
    if view and isinstance(action, EnvAct) and (move := tidy_move(action.move, view.moves)):
        return evolve(action, move=move), (*tidied, "spelling of the move")
    return _with_message_id(action, reply.numbers) if reply.numbers else action, tidied


def _with_message_id(action: Action | Refusal, numbers: MessageNumbers) -> Action | Refusal:
    """Turns the number by which a model knows the message that it answers into the session's id."""
    if not isinstance(action, Speak) or action.reply_to is None:
        return action
    message_id = numbers.id_of(action.reply_to)
    return message_id if isinstance(message_id, Refusal) else evolve(action, reply_to=message_id)


def conclude(
    turn: RunningTurn,
    now_ms: int,
    reply: Reply,
    action: Action | Refusal,
    outcome: Outcome,
    old_state: str | None,
    tidied: Tidied = (),
) -> TurnEnded:
    token, took_ms = turn.token, now_ms - turn.started_ms
    kind = None if isinstance(action, Refusal) else action.kind
    refused = outcome if isinstance(outcome, Refusal) else None
    return TurnEnded(
        now_ms,
        token.entity,
        token.cycle,
        token.followers,
        took_ms,
        status="rejected" if refused else "executed",
        action=kind,
        charge=turn.metered.charge,
        effects=() if isinstance(outcome, Refusal) else outcome,
        note=None if refused or isinstance(action, Refusal) else action.remember or None,
        reason=storable(refused.reason) if refused else None,
        raw=_raw_text(reply.output) if refused and not reply.has_reasoning else None,
        mind_state=None if refused or reply.mind_state is None else _changed_state(reply.mind_state, old_state),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        tidied=tidied,
        top_up=turn.metered.top_up,
        unasked=not turn.observation.actions,
    )


def describe_failure(error: BaseException) -> str:
    error = first_leaf(error)
    text = str(error) if isinstance(error, TurnFailed) else f"{type(error).__name__}: {error}".removesuffix(": ")
    return storable(without_addresses(text)[:_REASON_CHARS] + loop_advice(error))


def _raw_text(output: object) -> str:
    text = output if isinstance(output, str) else without_addresses(repr(output))
    return storable(text[: limits.ARTIFACT_CHARS])


def _changed_state(mind_state: object, old: str | None) -> str | None:
    text = orjson.dumps(resolve(mind_state)).decode()
    if len(text) > limits.MIND_STATE_CHARS:
        raise TurnFailed(f"mind_state is longer than {limits.MIND_STATE_CHARS:,} characters")
    return None if text == old else text


def answer_from(stored: dict[str, Any]) -> Reply:
    """Gives the reply, or raises the failure, that `RunningTurn.stored_answer` described."""
    if "failure" in stored:
        raise TurnFailed(stored["failure"], takes_ms=stored["takes_ms"])
    return Reply(**stored)
