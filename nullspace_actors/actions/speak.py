"""Speech, by an entity or by anyone else in the session."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from nullspace_actors import limits, names
from nullspace_actors.actions.base import Acting, Action, Changes, ScenarioRules, action
from nullspace_actors.history.cycles import ClosingPhraseSaid
from nullspace_actors.history.effects import Said
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.rules.settings import SessionSpec
from nullspace_actors.state.session import EntityState, SessionState
from nullspace_actors.units import quote
from nullspace_actors.validation import setting

_UNSEEN = ("Cc", "Cf", "Zl", "Zp", "Zs")

if TYPE_CHECKING:
    # A mind may write either, since its action is read anew before it is performed. One bare name is refused.
    Recipients = tuple[str, ...] | list[str]
else:
    Recipients = tuple[str, ...]


@action
@frozen(kw_only=True)
class Speak(Action):
    """Say something."""

    kind = "speak"
    changes = Changes.MESSAGES
    text: str = setting("What you say.", most=limits.TEXT_CHARS)
    to: Recipients = setting("Whom you address, by name. Empty means all who can hear you.", (), most=limits.ENTITIES)
    reply_to: int | None = setting("The number of the message that you answer, if any.", None)

    @classmethod
    def can_succeed(cls, scenario: ScenarioRules, state: SessionState, entity: EntityState) -> bool:
        """A person or a resident can always be addressed."""
        if scenario.environment is None or len(state.names_known_to(entity.name)) > len(state.entities):
            return True
        hearers = scenario.environment.in_session.hearers(state, entity.name)
        return hearers is None or bool(hearers)

    def perform(self, acting: Acting) -> Outcome:
        said = check_speech(acting.state, self.text, self.to, self.reply_to, acting.entity.name)
        if isinstance(said, Refusal):
            return said
        scenario = acting.scenario
        is_public = scenario.environment is None and scenario.session.speech == "public"
        outcome = (said,) if is_public else _within_earshot(acting, said)
        phrase = scenario.closing_phrase
        if phrase and not isinstance(outcome, Refusal) and names.mentioned(self.text, [names.fold(phrase)]):
            return (*outcome, ClosingPhraseSaid(phrase))
        return outcome


def _within_earshot(acting: Acting, said: Said) -> Outcome:
    """Limits speech to those who can hear it. A person or a resident can always be addressed."""
    state, scenario, speaker = acting.state, acting.scenario, acting.entity.name
    hearers = scenario.environment.in_session.hearers(state, speaker) if scenario.environment else None
    addressed = set(said.to) - {speaker}
    if hearers is not None:
        if deaf := [name for name in addressed - hearers if name in state.entities]:
            return Refusal(f"{min(deaf)} cannot hear you now")
        hearers |= addressed
        if not hearers:
            return Refusal("nobody can hear you now")
    if said.to and scenario.session.speech == "private":
        hearers = addressed
    return (said if hearers is None else evolve(said, audience=tuple(sorted(hearers))),)


def kept_private(said: Said, settings: SessionSpec) -> Said:
    """Limits a person's or a resident's directed speech to its recipients, if the session's speech is private."""
    return evolve(said, audience=tuple(sorted(said.to))) if said.to and settings.speech == "private" else said


def is_blank(text: str) -> bool:
    """Whether the text holds only spaces, controls and invisible marks."""
    return not text[:1].isalnum() and all(unicodedata.category(char) in _UNSEEN for char in text)


def check_speech(
    state: SessionState, text: str, to: Sequence[str], reply_to: int | None, speaker: str | None = None
) -> Said | Refusal:
    """A `speaker`, if one is given, can address only those whom it knows of."""
    if is_blank(text):
        return Refusal("the speech is blank")
    if reply_to is not None and not 1 <= reply_to <= state.message_count:
        return Refusal(f"there is no message {reply_to} to reply to")
    recipients: dict[str, None] = {}
    for written in to:
        if (name := state.find(written)) is None or (speaker and not state.hearing.knows(speaker, name)):
            return Refusal(f"unknown recipient {quote(written)}")
        recipients[name] = None
    return Said(text, tuple(recipients), reply_to)
