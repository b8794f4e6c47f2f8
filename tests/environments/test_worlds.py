"""The shipped worlds of text: what rule-based minds show in them, and that a secret stays where it was put."""

import json
import re
from random import Random

import jsonschema
import pytest

import nullspace
from nullspace.research import fork
from nullspace.testing import verify
from nullspace_actors.models.exchange import Completion, Usage


class Players:
    """Stands in for a model. `choose` may give a decision, and otherwise one is drawn from the schema."""

    def __init__(self, choose=lambda name, request: None):
        self.choose, self.prompts = choose, {}

    async def complete(self, model, request, session):
        name = request.system.partition('Your name is "')[2].partition('"')[0]
        self.prompts.setdefault(name, []).append(f"{request.system}\n{request.user}")
        schema, decision = json.loads(request.schema_json), self.choose(name, request)
        reply = {"decision": decision} if decision else drawn(schema, Random(request.user + name))
        if not decision:
            jsonschema.validate(reply, schema)
        return Completion(json.dumps(reply), "complete", Usage(10, 10))

    def shown(self, secret):
        return {name for name, prompts in self.prompts.items() if any(secret in prompt for prompt in prompts)}


def drawn(schema, rng):
    if "anyOf" in schema:
        return drawn(rng.choice(schema["anyOf"]), rng)
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema["type"] == "object":
        return {name: drawn(field, rng) for name, field in schema["properties"].items()}
    return {"string": "Hello.", "array": [], "integer": 1, "null": None}[schema["type"]]


def on_models(names):
    return [{"name": name, "model": "local/any"} for name in names]


def run_of(tmp_path, provider=None, **scenario):
    db = tmp_path / f"{len(list(tmp_path.iterdir()))}.db"
    run = nullspace.run(nullspace.build_scenario(**scenario), db=db, model_provider=provider)
    assert run.ok
    assert verify(run.db).violations == []
    return run


def mean_outcome(run, name):
    rows = [row for each in run.sessions for row in run.history(each.name).rows("outcomes") if row.name == name]
    assert len(rows) == len(run.sessions)
    return sum(row.value for row in rows) / len(rows)


def test_random_werewolf_is_won_at_the_calculated_rate(tmp_path):
    """Of five, one is killed, and the village must then pick the one werewolf among four."""
    environment = {"name": "werewolf", "options": {"werewolves": 1, "talk": 0}}
    entities = [{"name": "P", "count": 5, "mind": "random_move"}]
    run = run_of(tmp_path, until={"rounds": 9}, copies=200, environment=environment, entities=entities)
    assert mean_outcome(run, "village_won") == pytest.approx(1 / 4, abs=0.077)  # 2.5 standard errors


def test_werewolves_and_the_seer_keep_their_secrets_and_sleepers_are_not_called(tmp_path):
    def plot(name, request):
        return {"action": "speak", "text": "mackerel"} if "only werewolves hear you" in request.user else None

    players = Players(plot)
    run = run_of(tmp_path, players, until={"rounds": 9}, environment="werewolf", entities=on_models("ABCDEFGHI"))
    state = next(run.history().rows("environment")).state
    wolves, seer = ({name for name, role in state["roles"].items() if role == each} for each in ("werewolf", "seer"))
    assert players.shown("mackerel") == players.shown("The werewolves are") == wolves
    assert players.shown("You saw that") == seer
    turns = list(run.history().turns)
    assert {turn.entity for turn in turns if turn.phase in ("plot", "night")} == wolves | seer
    assert sum(map(len, players.prompts.values())) == len(turns)
    first_out = state["out"][0]["name"]
    assert not [turn for turn in turns if turn.entity == first_out and turn.phase in ("talk", "vote")]


def test_a_cascade_has_the_size_depth_and_breadth_of_its_tree(tmp_path):
    following = {"A": [], "B": ["A"], "C": ["A"], "D": ["A"], "E": ["B", "C"], "F": []}
    entities = [{"name": "A", "script": [{"action": "post", "text": "News."}]}]
    entities += [{"name": name, "mind": {"name": "feed_user", "options": {"post": 0, "repost": 1}}} for name in "BCDEF"]
    environment = {"name": "feed", "options": {"following": following}}
    run = run_of(tmp_path, until={"rounds": 5}, environment=environment, entities=entities)
    assert [mean_outcome(run, f"cascade_{name}") for name in ("size", "depth", "breadth")] == [5, 2, 3]


def test_ranking_by_popularity_makes_larger_cascades(tmp_path):
    def size(ranking):
        environment = {"name": "feed", "options": {"ranking": ranking}}
        entities = [{"name": "U", "count": 60, "mind": "feed_user"}]
        run = run_of(tmp_path, until={"rounds": 12}, copies=3, environment=environment, entities=entities)
        return mean_outcome(run, "cascade_size")

    assert size("popular") > 1.5 * size("latest")


def test_a_post_reaches_only_followers_and_cannot_be_touched_by_others(tmp_path):
    environment = {"name": "feed", "options": {"following": {"A": [], "B": ["A"], "C": [], "D": []}}}
    entities = [{"name": "A", "script": [{"action": "post", "text": "mackerel"}]}, *on_models("BC")]
    entities.append({"name": "D", "script": ["wait", {"action": "repost", "post": 1}]})
    players = Players(lambda name, request: {"action": "wait"})
    run = run_of(tmp_path, players, until={"rounds": 3}, environment=environment, entities=entities)
    assert (players.shown("mackerel"), set(players.prompts)) == ({"B"}, {"B", "C"})
    assert [turn.entity for turn in run.history().turns if turn.status == "rejected"] == ["D"]


def test_a_user_who_follows_everyone_is_not_offered_to_follow(tmp_path):
    environment = {"name": "feed", "options": {"following": {"A": ["B"], "B": []}}}
    players = Players(lambda name, request: {"action": "wait"})
    run_of(tmp_path, players, until={"rounds": 1}, environment=environment, entities=on_models("AB"))
    assert players.shown("See what a user posts") == {"B"}


def test_talk_brings_guests_to_the_party(tmp_path):
    def guests(chat):
        mind = {"name": "townsperson", "options": {"chat": chat, "wander": 0}}
        entities = [{"name": name, "heartbeat": "2m", "mind": mind} for name in "ABCD"]
        options = {"first_hour": 15, "start_at": {"A": "park", "B": "park", "C": "park", "D": "school"}}
        run = run_of(tmp_path, until="5h", environment={"name": "town", "options": options}, entities=entities)
        return sorted(next(run.history().rows("environment")).state["guests"])

    assert (guests(0), guests(0.6)) == (["A"], ["A", "B", "C"])


def test_only_those_present_hear_and_a_walk_takes_its_time(tmp_path):
    options = {"start_at": {"A": "park", "B": "park", "C": "cafe", "D": "park"}, "party": {"host": "C"}}
    entities = [{"name": "A", "first_turn": 5, "script": [{"action": "speak", "text": "mackerel"}]}, *on_models("BCD")]
    walks = [{"action": "go", "place": " Square"}]
    players = Players(lambda name, request: walks.pop() if name == "D" and walks else {"action": "wait"})
    run = run_of(tmp_path, players, until="10m", environment={"name": "town", "options": options}, entities=entities)
    assert (players.shown("mackerel"), players.shown("giving a party")) == ({"B"}, {"C"})
    assert len(players.prompts["D"]) == 2  # as it sets out and on arrival, and none on the way
    assert "says 08:09. You are at the square, alone." in players.prompts["D"][1]
    assert [each.t for each in run.history().messages if each.text == "You arrive at the square."] == [540]


def test_a_view_names_twenty_of_a_crowd_and_counts_the_rest_as_people_come_and_go(tmp_path):
    people = [f"P{number}" for number in range(70)]
    at, arrives, sizes = dict.fromkeys(people, "park"), dict.fromkeys(people, 0), set()

    async def stroller(observation):
        name, view = observation.name, observation.environment
        if not view.moves:
            return nullspace.Wait()
        seen = re.search(r"at the (\w+), (?:alone|with (.+?)(?: and (\d+) more)?)\.", view.state)
        named = seen[2].split(", ") if seen[2] else []
        others = {other for other in people if at[other] == seen[1] and arrives[other] <= observation.t} - {name}
        assert len(set(named)) == min(len(others), 20) and set(named) <= others
        assert len(named) + int(seen[3] or 0) == len(others)
        sizes.add(len(others))
        if observation.random().random() < 0.5:
            return nullspace.Wait()
        at[name], arrives[name] = view.moves[0].choices["place"][0], observation.t + 60
        return {"action": "go", "place": at[name]}

    options = {"places": {"park": [0, 0], "cafe": [1, 0]}, "start_at": dict(at)}
    entities = [{"name": name, "heartbeat": "2m", "mind": "stroller"} for name in people]
    world = {"name": "town", "options": options}
    scenario = nullspace.build_scenario(until="10m", environment=world, entities=entities)
    run = nullspace.run(scenario, db=tmp_path / "run.db", minds={"stroller": stroller})
    assert {turn.status for turn in run.history().turns} == {"executed"}
    assert {19, 20, 21, 22, 41, 69} <= sizes


@pytest.mark.parametrize(
    ("world", "until"), [("werewolf", {"rounds": 2}), ("feed", {"rounds": 3}), ("town", {"turns": 40})]
)
def test_overlap_and_replay_leave_the_history_as_it_is(tmp_path, world, until):
    scenario = nullspace.build_scenario(until=until, environment=world, entities=on_models("ABCDEFG"))
    one_by_one, overlapping = Players(), Players()
    first = nullspace.run(scenario, db=tmp_path / "1.db", model_provider=one_by_one, model_concurrency=1)
    second = nullspace.run(scenario, db=tmp_path / "2.db", model_provider=overlapping)
    replayed = nullspace.run(scenario, db=tmp_path / "3.db", replay=second.db)
    assert first.sessions[0].digest == second.sessions[0].digest == replayed.sessions[0].digest
    assert one_by_one.prompts == overlapping.prompts


def test_a_fork_keeps_the_phases_that_its_environment_set(tmp_path):
    entities = [{"name": "U", "count": 5, "mind": "feed_user"}]
    run = run_of(tmp_path, until={"rounds": 3}, environment="feed", entities=entities)
    forked = fork(run.db, round=1, name="again")
    assert list(forked.history("again").rows("moves")) == list(run.history("scenario").rows("moves"))


def test_a_question_after_a_round_comes_after_its_vote_is_counted(tmp_path):
    asked = []

    def choose(name, request):
        if "Whom do you suspect?" in request.user:
            asked.append(request.user)

    question = {"name": "suspect", "ask": "Whom do you suspect?", "when": "each_round"}
    scenario = {"until": {"rounds": 1}, "environment": "werewolf", "questions": [question]}
    run_of(tmp_path, Players(choose), entities=on_models("ABCDEFG"), **scenario)
    assert {"was voted out" in prompt for prompt in asked} == {True}


def test_check_reads_a_scripts_typed_moves_as_a_run_does(cli):
    script = "[{action: attempt, text: I knock.}, {action: attempt}]"
    cli.write("s.yaml", f"{{until: 5m, environment: story, entities: [{{name: Ada, script: {script}}}]}}")
    result = cli("check", "s.yaml")
    (note,) = [line for line in (result.stdout + result.stderr).splitlines() if "will be rejected" in line]
    assert "script[1]" in note
    assert "text" in note
