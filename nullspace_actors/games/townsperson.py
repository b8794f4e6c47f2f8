"""A rule-based mind for the town. It reads the same prose as a model does."""

import re

from attrs import frozen

from nullspace_actors.games.strategies import WAIT, view_of
from nullspace_actors.games.town import Go
from nullspace_actors.minds.custom import mind
from nullspace_actors.minds.observation import Observation
from nullspace_actors.minds.protocol import Answer, Reply
from nullspace_actors.validation import setting

_INVITATION = re.compile(r"a party at the (?P<place>.+?) at (?P<time>\d\d:\d\d)")
_TIME = re.compile(r"\d\d:\d\d")
_SETS_OUT_MINUTES, _STAYS_MINUTES = 45, 120


@mind("townsperson")
@frozen(kw_only=True)
class Townsperson:
    """Wanders, passes on what it has heard of a party, and goes there when it is time."""

    wander: float = setting("The chance of walking elsewhere on a turn.", 0.3, least=0, most=1)
    chat: float = setting("The chance of mentioning the party on a turn in company.", 0.1, least=0, most=1)

    async def __call__(self, observation: Observation) -> Answer:
        heard = (_INVITATION.search(message.text) for message in observation.new_messages)
        party = observation.mind_state or next((match.groupdict() for match in heard if match), None)
        return Reply(self._choose(observation, party), mind_state=party)

    def _choose(self, observation: Observation, party: dict[str, str] | None) -> Go | dict[str, str] | str:
        view, rng = view_of(observation, "town"), observation.random()
        if not view.moves:
            return WAIT
        elsewhere = view.moves[0].choices["place"]
        if party and -_SETS_OUT_MINUTES <= _minutes(view.state) - _minutes(party["time"]) < _STAYS_MINUTES:
            return Go(place=party["place"]) if party["place"] in elsewhere else WAIT
        is_ahead = party is not None and _minutes(view.state) < _minutes(party["time"])
        if party and is_ahead and ", alone." not in view.state and rng.random() < self.chat:
            return {"action": "speak", "text": f"There is a party at the {party['place']} at {party['time']}."}
        return Go(place=rng.choice(elsewhere)) if rng.random() < self.wander else WAIT


def _minutes(text: str) -> int:
    """The first time of day in the text, in minutes from midnight."""
    hours, minutes = _TIME.findall(text)[0].split(":")
    return 60 * int(hours) + int(minutes)
