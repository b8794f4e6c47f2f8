"""What a researcher looks at in one session: its rounds, its answers, its models' use, and an entity's observation."""

from nullspace.live.reading.detail import read_scenario
from nullspace_console.api.endpoints import ApiRequest, endpoint
from nullspace_console.api.reading.answers import AnswerQuery, QuestionAnswers, read_question
from nullspace_console.api.reading.model_totals import ModelTotals
from nullspace_console.api.reading.observations import EntityObservation, ObservationQuery, read_observation
from nullspace_console.api.reading.rounds import RoundPage, RoundQuery, read_rounds


@endpoint("GET", "/sessions/{session}/rounds", query=RoundQuery)
async def get_rounds(request: ApiRequest) -> RoundPage:
    """List a session's rounds, with the turns, verdicts and charges of each phase."""
    return await request.read_history(lambda history, listed: read_rounds(history, request.query))


@endpoint("GET", "/sessions/{session}/answers", query=AnswerQuery)
async def get_answers(request: ApiRequest) -> QuestionAnswers:
    """Show one question's answers over time, each with its reasoning."""
    return await request.read_session(
        lambda db, listed: read_question(db, listed.stored.id, read_scenario(db, listed), request.query)
    )


@endpoint("GET", "/sessions/{session}/models")
async def get_models(request: ApiRequest) -> ModelTotals:
    """Add up a session's calls, their cost and their latency, for each model."""
    return await request.read_session(lambda db, listed: request.backend.model_totals.read(db, listed.stored))


@endpoint("GET", "/sessions/{session}/observation", query=ObservationQuery)
async def get_observation(request: ApiRequest) -> EntityObservation:
    """Show what one entity could see as a turn began, or can see now."""
    return await request.read_history(lambda history, listed: read_observation(history, listed, request.query))
