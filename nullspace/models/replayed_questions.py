"""Answers a question's calls from an earlier run, if its respondent observed the same and was asked the same."""

from functools import lru_cache

from attrs import evolve

from nullspace.models.call_log import CallLog
from nullspace.models.recording import Recording, first_differing, seen_by
from nullspace_actors.minds.protocol import NoAnswer
from nullspace_actors.models.call_records import CallOutcome, question_caller
from nullspace_actors.questions.asking import Asking
from nullspace_actors.questions.moments import Moment, MomentFinder
from nullspace_actors.rules.gate import GateRefusal
from nullspace_actors.scenario.loading import unpack_scenario
from nullspace_actors.scenario.spec import Scenario
from nullspace_actors.sessions.live import LiveSession
from stores import StoredSession, answers, sessions
from stores.calls import records


class RecordedQuestions:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._reader = recording, recording.reader
        self._scenario = lru_cache(16)(self._read_scenario)
        self._moments: dict[tuple[int, str, str], Moment | None] = {}

    def copy_call(self, session: LiveSession, asking: Asking, number: int) -> CallOutcome:
        """The reply to that try. It is recorded again, so the new store can be replayed too. Raises `NoAnswer`."""
        stored = self._recording.session_for(session.state)
        caller = question_caller(asking)
        what = f"the question {asking.spec.name} ({asking.respondent}, {asking.moment.name})"
        answered = [each for each in records.attempts(self._reader.db, stored.id, caller, number) if each.is_answered]
        if not answered and not stored.finished:
            raise NoAnswer(GateRefusal("replay_ended", f"the recording ends before {what}", outside=True))
        if how := self._difference(session, asking, stored) if answered else "it was not asked then":
            raise NoAnswer(GateRefusal("replay_differs", f"{what} differs from the recording: {how}", outside=True))
        call, log = answered[-1], CallLog(session, caller)
        assert call.outcome is not None
        log.planned(evolve(call, outcome=None))
        log.answered(number, call.outcome)
        return call.outcome

    def _difference(self, session: LiveSession, asking: Asking, stored: StoredSession) -> str | None:
        if asking.spec.as_stored() not in answers.read_questions(self._reader.db, stored.id):
            return "its wording, its answers or its judges have changed"
        now, then = asking.moment, self._moment(stored, asking)
        if then is None or (then.state.turns, then.state.now_ms) != (now.state.turns, now.state.now_ms):
            return "it was asked at another point of the session"
        if asking.judge:
            return None if then.transcript == now.transcript else "the transcript is another"
        name, t_ms = asking.respondent, now.state.now_ms
        recorded = seen_by(name, self._scenario(stored.scenario_id), then.state, t_ms)
        return first_differing(recorded, seen_by(name, session.scenario, now.state, t_ms))

    def _moment(self, stored: StoredSession, asking: Asking) -> Moment | None:
        """The same moment of the recording. The latest are kept, since a question has many respondents."""
        key = stored.id, asking.spec.name, asking.moment.name
        if key not in self._moments:
            finder = MomentFinder([asking.spec], is_wanted=lambda name: name == asking.moment.name)
            self._moments[key] = next((each for body in self._reader.log(stored) for each in finder.feed(body)), None)
            if len(self._moments) > 256:
                del self._moments[next(iter(self._moments))]
        return self._moments[key]

    def _read_scenario(self, scenario_id: int) -> Scenario:
        return unpack_scenario(sessions.scenario(self._reader.db, scenario_id))
