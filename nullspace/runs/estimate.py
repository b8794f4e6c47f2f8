"""The most that a scenario can cost, worked out without running it."""

from collections.abc import Iterator, Sequence
from functools import cache

from attrs import evolve, frozen

from nullspace.models.setup import price_of
from nullspace.settings import Settings
from nullspace_actors.actions.base import Changes
from nullspace_actors.actions.env_act import move_types_of
from nullspace_actors.environments.moves import LegalMove
from nullspace_actors.minds.custom import find_mind
from nullspace_actors.minds.observation import observe
from nullspace_actors.models.prices import FRAMING_TOKENS, most_tokens
from nullspace_actors.models.prompts.entity import GROWTH_BYTES, TEMPLATE, EntityPrompt
from nullspace_actors.models.prompts.options import PromptOptions
from nullspace_actors.models.prompts.quoting import as_json
from nullspace_actors.models.resident.prompt import TEMPLATE as FOR_RESIDENTS
from nullspace_actors.models.resident.prompt import ResidentPrompts
from nullspace_actors.questions.asking import TRIES
from nullspace_actors.registry import is_shipped
from nullspace_actors.scenario.action_lists import allowed_in_phase
from nullspace_actors.scenario.models import ModelSpec
from nullspace_actors.scenario.opening import opening_state
from nullspace_actors.scenario.phases import entities_named, resolve_phases
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.state.cycles import Phase


@frozen
class CostEstimate:
    dearest_turn: int
    """Of those that the scenario names, with a full prompt and the longest reply, and before any tools."""
    most: int | None
    """Over all sessions. None if only a spending cap could bound it."""
    bound_by: str


def estimate(scenario: Scenario, settings: Settings) -> CostEstimate:
    costliest = scenario.session.turn_cost + max(worst_case_calls(scenario, settings), default=0)
    bounds = {}
    if (asking := _questions_bound(scenario, settings)) is not None:
        also = " and the questions" if asking else ""
        bounds = {why + also: (most + asking) * scenario.copies for why, most in _session_bounds(scenario, costliest)}
    if settings.max_spend is not None:
        bounds["--max-spend"] = settings.max_spend
    if not bounds:
        return CostEstimate(costliest, None, "--max-spend")
    why = min(bounds, key=bounds.__getitem__)
    return CostEstimate(costliest, bounds[why], why)


def estimate_cases(scenarios: Sequence[Scenario], settings: Settings) -> CostEstimate:
    """Over the scenarios of one run together."""
    each = [estimate(scenario, settings) for scenario in scenarios]
    dearest = max(one.dearest_turn for one in each)
    if any(one.most is None for one in each):
        return CostEstimate(dearest, None, "--max-spend")
    most = sum(one.most or 0 for one in each)
    if settings.max_spend is not None and most > settings.max_spend:
        return CostEstimate(dearest, settings.max_spend, "--max-spend")
    return CostEstimate(dearest, most, each[0].bound_by)


def worst_case_calls(scenario: Scenario, settings: Settings) -> Iterator[int]:
    state = opening_state(scenario, scenario.name)
    action_lists = {None, *(phase.actions for phase in scenario.phases)}
    longest_prompt = max((phase.prompt for phase in scenario.phases if phase.prompt), key=most_tokens, default=None)
    price = cache(lambda model: price_of(model, settings))

    def first_prompt_tokens(entity: EntitySpec) -> int:
        assert entity.model
        me = state.entities[entity.name]
        actions = {kind for listed in action_lists for kind in allowed_in_phase(scenario, me, me.name, listed)}
        observation = evolve(observe(state, me, 0, scenario), actions=(*sorted(actions),), phase_prompt=longest_prompt)
        if (view := observation.environment) and (move_types := move_types_of(scenario)):
            observation = evolve(observation, environment=evolve(view, moves=[*map(LegalMove, move_types.values())]))
        template = TEMPLATE.override(entity.model.system, entity.model.prompt)
        prompt = EntityPrompt(observation, PromptOptions.of(scenario, entity.model, me)).finish(template, "")
        return sum(map(most_tokens, (prompt.system, prompt.user, prompt.schema_json)))

    for key, index, spec in scenario.models():
        if key == "entities":
            fixed = first_prompt_tokens(scenario.entities[index])
        elif key == "narrator":
            fixed = 0  # its environment writes the prompt
        else:
            fixed = ResidentPrompts(
                scenario.residents[index], {}, FOR_RESIDENTS, PromptOptions.of(scenario, spec)
            ).fixed_tokens
        tokens = FRAMING_TOKENS + fixed + spec.context_bytes + GROWTH_BYTES
        yield price(spec.model).worst_case(tokens, spec.output_tokens)


def _questions_bound(scenario: Scenario, settings: Settings) -> int | None:
    """The most that one session's questions can cost. None if the number of paid calls is not known."""
    if not scenario.questions:
        return 0
    models = {entity.name: entity.model for entity in scenario.entities if entity.model}
    turn_costs = dict(zip(models, worst_case_calls(scenario, settings), strict=False))
    price = cache(lambda model: price_of(model, settings))
    total = 0
    for question in scenario.questions:
        # The choices stand in the prompt and in the schema, and a blind judge's names may be longer.
        tokens = GROWTH_BYTES + sum(map(most_tokens, (question.ask, *2 * [as_json(question.answer.choices)])))
        once = 0
        for judge in question.judges:
            if isinstance(judge, ModelSpec):
                fixed = FRAMING_TOKENS + tokens + most_tokens(f"{judge.system}{judge.prompt}")
                once += price(judge.model).worst_case(fixed + judge.context_bytes, judge.output_tokens)
        if not question.judges:
            asked = models.keys() & (models if question.of is None else entities_named(scenario, question.of))
            once += sum(turn_costs[name] + price(models[name].model).worst_case(tokens, 0) for name in asked)
        may_grow = question.of is None and not question.judges and scenario.enables(Changes.ENTITIES)
        if once and (may_grow or ("each_round" in question.when and scenario.until.rounds is None)):
            return None
        moments = sum((scenario.until.rounds or 0) if when == "each_round" else 1 for when in set(question.when))
        total += once * moments * TRIES
    return total


def _session_bounds(scenario: Scenario, dearest_turn: int) -> Iterator[tuple[str, int]]:
    session, until = scenario.session, scenario.until
    later = [command.add_compute.amount for command in scenario.events if command.add_compute]
    later += [command.add_treasury for command in scenario.events if command.add_treasury]
    own = [entity.compute or 0 for entity in scenario.entities]
    treasury = session.treasury if session.control == "entity" or scenario.enables(Changes.ACCOUNTS) else 0
    if not (scenario.is_topped_up or session.operator_pays_tokens):
        yield "the money in the scenario", session.compute + treasury + sum(own) + sum(later)
    caps_change = any(command.caps_after(session.caps) for command in scenario.events)
    if session.caps.session is not None and not (caps_change or session.operator_pays_tokens):
        yield "the session's cap", session.caps.session
    if scenario.enables(Changes.ENTITIES) or scenario.residents or scenario.narrator:
        return  # neither their number of calls nor their prompts are known in advance
    if until.turns is not None:
        yield "the number of turns", until.turns * dearest_turn
    if scenario.environment and opening_state(scenario, scenario.name).environment_sets_phases:
        return
    phases = resolve_phases(scenario)
    if until.cycles is not None:
        attempts = max((phase.rules.attempts for phase in phases), default=1)
        yield "the number of cycles", until.cycles * len(scenario.entities) * attempts * dearest_turn
    if until.rounds is not None:
        turns = sum(_most_turns(phase, until.rounds, len(scenario.entities)) for phase in phases)
        yield "the number of rounds", turns * dearest_turn


def _most_turns(phase: Phase, rounds: int, entity_count: int) -> int:
    return phase.cycles_in(rounds) * phase.rules.attempts * (entity_count if phase.who is None else len(phase.who))


def runs_own_code(scenario: Scenario, settings: Settings) -> bool:
    """Whether it has a mind or a runtime of the user's, which may call models as it likes."""
    minds = (find_mind(each.mind.name, settings.minds) for each in scenario.entities if each.mind)
    return not all(map(is_shipped, minds)) or any(resident.runtime for resident in scenario.residents)
