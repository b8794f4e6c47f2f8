"""From a request for a new session to its scenario."""

import secrets
from typing import Any, Literal

import orjson
from attrs import evolve, frozen

from nullspace.shipped import shipped_scenarios
from nullspace_actors import names
from nullspace_actors.registry import suggest
from nullspace_actors.scenario.document import Document
from nullspace_actors.scenario.loading import fill_template, load_template, read_scenario, unpack_scenario
from nullspace_actors.scenario.spec import EntitySpec, Scenario
from nullspace_actors.scenario.templates.sheet_files import SheetFiles
from nullspace_actors.scenario.templates.template import Template
from nullspace_actors.state.session import Caps
from nullspace_actors.units import CREDITS_PER_DOLLAR, Credits, quote
from nullspace_actors.validation import InvalidValue, Raw, inside, read_written, setting
from nullspace_actors.validation.strict import as_mapping, is_null

_THINKERS = ("script", "mind", "model")


@frozen(kw_only=True)
class FromEntities:
    """A session with no end, whose entities have the actions that need no `enable`."""

    name: str | None = setting("The default is made up.", None)
    entities: tuple[EntitySpec, ...] = setting("A name and a directive are enough for each.", least=1)
    model: Raw = setting("For each entity with no model, mind or script. The default is the worker's --model.", None)
    compute: Credits = setting("What the session starts with.", CREDITS_PER_DOLLAR)
    treasury: Credits = setting("Money that is not compute until it is bought.", 0)
    control: Literal["creator", "entity"] = setting("With `entity`, entities may buy compute.", "creator")
    caps: Caps = setting("Limits on what is charged.", Caps())
    seed: int = setting("With the name, the source of all randomness.", 0)


@frozen(kw_only=True)
class FromScenario:
    scenario: Raw = setting("A scenario as an object, as YAML text, or by the name of a shipped one.")
    name: str | None = setting("Replaces the scenario's name.", None)
    seed: int | None = setting("Replaces the scenario's seed.", None)
    set: dict[str, Raw] = setting("Parameters, or other keys by their paths, as with --set.", factory=dict)


@frozen
class FromPacked:
    packed: str = setting("A scenario that is filled in, in the form in which `nullspace.connect` sends it.")
    name: str = setting("The session's name.")

    def __attrs_post_init__(self) -> None:
        if fault := names.why_invalid(self.name):
            raise InvalidValue(fault, "name")


def _spare_name() -> str:
    return f"session-{secrets.token_hex(4)}"


def session_for(
    data: dict[str, Any], default_model: str | None, model_options: dict[str, object]
) -> tuple[Scenario, str | None]:
    """The scenario that a request's body asks for, and the session's name if that is not the stored scenario's."""
    if "packed" in data:
        asked: FromPacked = read_written(FromPacked, data)
        return _from_packed(asked), asked.name
    scenario = scenario_for(data, default_model, model_options)
    if scenario.case:
        return scenario, None
    # It is stored without the session's name, so that all the sessions made from it share one copy.
    return evolve(scenario, written={**scenario.written, "name": "scenario"}), scenario.name


def scenario_for(
    data: dict[str, Any], default_model: str | None, model_options: dict[str, object] | None = None
) -> Scenario:
    """The scenario that a request's body asks for. One with an `until` is a scenario itself. Raises `BadInput`."""
    if "until" in data:
        return fill_template(_sent(data))
    if "scenario" in data:
        return _from_scenario(read_written(FromScenario, data))
    if "entities" not in data:
        raise InvalidValue("give `entities`, or a `scenario`")
    asked: FromEntities = read_written(FromEntities, data)
    model = asked.model or ({"name": default_model, **model_options} if model_options else default_model)
    entities = [
        each if model is None or any(each.get(key) is not None for key in _THINKERS) else {**each, "model": model}
        for each in (data["entities"] if isinstance(data["entities"], list) else [data["entities"]])
    ]
    session = {key: data[key] for key in ("compute", "treasury", "control", "caps") if key in data}
    written = {"name": asked.name, "seed": asked.seed, "until": {"forever": True}, "session": session}
    return read_scenario(written | {"entities": entities}, default_name=_spare_name())


def _from_packed(asked: FromPacked) -> Scenario:
    try:
        return unpack_scenario(asked.packed.encode())
    except (orjson.JSONDecodeError, TypeError, AttributeError, RecursionError):
        raise InvalidValue("this is not a packed scenario", "packed") from None


def _from_scenario(asked: FromScenario) -> Scenario:
    if not isinstance(text := asked.scenario, str):
        template = _sent(asked.scenario)
    elif shipped := shipped_scenarios().get(text):
        template = load_template(shipped)
    elif isinstance((document := Document("scenario", text.encode())).data, str):
        raise InvalidValue(
            f"no shipped scenario is named {quote(text)}; {suggest(text, shipped_scenarios())}", "scenario"
        )
    else:
        template = _sent(document.data, document)
    chosen = {key: value for key, value in (("name", asked.name), ("seed", asked.seed)) if value is not None}
    return fill_template(template.choosing(asked.set | chosen))


def _sent(data: object, document: Document | None = None) -> Template:
    with inside("scenario"):
        written = as_mapping(data)
    written.pop("$schema", None)
    if is_null(written.get("name")):
        written["name"] = _spare_name()  # in place, since a document knows its lines by the identity of its parts
    return Template(written, document, SheetFiles(None))
