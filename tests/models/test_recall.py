"""Memory past the window. A stand-in answers for the model, and keeps the prompts."""

import json
import socket
import sys

import pytest

import nullspace
from nullspace.models import Completion, Usage

needs_embeddings = pytest.mark.skipif(sys.version_info >= (3, 15), reason="onnxruntime has no build for this Python")


class Listener:
    def __init__(self, **replies):
        self.replies = {name: iter(each) for name, each in replies.items()}
        self.prompts = {}

    async def complete(self, model, request, session):
        name = request.system.partition("Your name is ")[2].split('"')[1]
        self.prompts.setdefault((session, name), []).append(request.user)
        reply = next(self.replies.get(name, iter(())), {"action": "wait"})
        return Completion(json.dumps(reply), "complete", Usage(1, 1))

    def remembered(self, name, session="s"):
        return self.prompts[session, name][-1].partition("You remember:")[2].partition("\n\n")[0]


def speak(text, **more):
    return {"action": "speak", "text": text, **more}


def chatter(count):
    return [speak(f"The weather on day {number} was mild.") for number in range(count)]


def scenario(script, listeners, **more):
    """Bo says a line a second, and the listeners' turns come when Bo has finished."""
    listeners = [{"model": "local/m", "first_turn": len(script), "heartbeat": "1d", **each} for each in listeners]
    session = {"wake_gap": "1d", **more.pop("session", {})}
    bo = {"name": "Bo", "heartbeat": 1, "script": script}
    return nullspace.build_scenario(
        name="s", until=len(script) + 0.5, session=session, entities=[bo, *listeners], **more
    )


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("I locked the sextant in the pantry.", "Who locks up SEXTANTS?"),
        ("La clé est derrière le théâtre.", "Où est la cle?"),
        ("钥匙藏在花园里", "谁知道钥匙在哪"),
        ("चाबी बगीचे में है", "चाबी कहाँ?"),
        ("Dull words. " * 300 + "The sextant is in the pantry. " + "More of them. " * 300, "Where is the sextant?"),
    ],
)
def test_a_fact_comes_back_a_thousand_turns_later(tmp_path, fact, question):
    model = Listener()
    script = [speak(fact), *chatter(1000), speak(question, to=["Ada"])]
    nullspace.run(scenario(script, [{"name": "Ada"}]), db=tmp_path / "s.db", model_provider=model)
    assert (fact if len(fact) < 100 else "The sextant is in the pantry.") in model.remembered("Ada")


def test_notes_and_private_speech_are_recalled_by_their_owners_alone(tmp_path):
    script = [speak("The vault code is 4417.", to=["Ada"], remember="The vault has a back door.")]
    script += [speak(f"Fine day {number}.", to=["Ada", "Cy"]) for number in range(30)] + [
        speak("Who knows about the vault?")
    ]
    model = Listener()
    story = scenario(script, [{"name": "Ada"}, {"name": "Cy"}], session={"speech": "private"})
    nullspace.run(story, db=tmp_path / "s.db", model_provider=model)
    assert "4417" in model.remembered("Ada")
    assert "4417" not in str(model.prompts["s", "Cy"])
    assert "back door" not in str(model.prompts)


def test_an_old_note_outranks_idle_talk_and_recent_deeds_need_no_cue(tmp_path):
    notes = ["The harbour closes on Friday.", *(f"Thought {number}" for number in range(40))]
    replies = [{"action": "rest", "remember": note} for note in notes]
    replies += [{"action": "write_artifact", "path": "/room/plan.md", "content": ""}, {"action": "rest"}]
    model = Listener(Ada=replies)
    events = [{"at": 1000 + number, "say": f"A harbour story, part {number}"} for number in range(40)]
    entities = [{"name": "Ada", "model": "local/m", "heartbeat": 1, "directive": "Watch the harbour."}]
    story = nullspace.build_scenario(name="s", until=1100, entities=entities, events=events)
    nullspace.run(story, db=tmp_path / "s.db", model_provider=model)
    assert "closes on Friday" in model.remembered("Ada")
    assert "I wrote /room/plan.md" in model.prompts["s", "Ada"][len(replies)]


def test_a_child_remembers_the_past_only_if_it_inherits(tmp_path):
    def spawn(name, inherits):
        return {
            "action": "spawn",
            "name": name,
            "compute": 100,
            "inherit_memory": inherits,
            "directive": "Find the amulet.",
        }

    idle = [speak(f"Filler {number}", remember=f"Idle {number}") for number in range(25)]
    later = {"action": "rest", "remember": "The amulet is a fake."}
    model = Listener(
        Ada=[
            speak("An amulet is lost.", remember="The amulet is in the well."),
            *idle,
            spawn("Heir", True),
            spawn("Waif", False),
            later,
        ]
    )
    story = nullspace.build_scenario(
        name="s", until="30m", session={"enable": ["spawn"]}, entities=[{"name": "Ada", "model": "local/m"}]
    )
    nullspace.run(story, db=tmp_path / "s.db", model_provider=model)
    assert "in the well" in model.remembered("Heir") and "is lost" in model.remembered("Heir")
    assert "fake" not in str(model.prompts["s", "Heir"])
    assert "amulet" not in str(model.prompts["s", "Waif"])


def test_recall_does_not_depend_on_the_sessions_beside_it(tmp_path):
    script = [speak(f"{'red ' * (number % 3)}fox {number % 7} den {number % 5}") for number in range(80)]
    prompts = []
    for copies in (2, 12):
        model = Listener()
        nullspace.run(
            scenario(script, [{"name": "Ada"}], copies=copies), db=tmp_path / f"{copies}.db", model_provider=model
        )
        prompts += [model.prompts[f"s-{copies}", "Ada"]]
    assert prompts[0] == prompts[1]
    assert "You remember:" in prompts[0][0]


@needs_embeddings
def test_embeddings_find_a_fact_that_shares_no_word_with_the_question(tmp_path):
    script = [
        speak("My physician forbade me shellfish."),
        *chatter(40),
        speak("Any doctor's orders about seafood?", to=["Ada"]),
    ]
    for recall, found in (("lexical", False), ("embeddings", True)):
        ada = {"name": "Ada", "model": {"name": "local/m", "recall": recall}}
        model = Listener()
        nullspace.run(scenario(script, [ada]), db=tmp_path / f"{recall}.db", model_provider=model, allow_download=True)
        assert ("shellfish" in model.remembered("Ada")) == found


@needs_embeddings
def test_a_scenario_alone_starts_no_download(cli, tmp_path):
    cli.write("a.yaml", "{until: 1m, entities: [{name: Ada, model: {name: local/m, recall: embeddings}}]}")
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        env = {"HF_ENDPOINT": address, "FASTEMBED_CACHE_PATH": str(tmp_path), "NULLSPACE_EMBEDDING_MODEL": ""}
        assert "give --allow-download" in cli("run", "a.yaml", "--db", "a.db", env=env, expect=2).stderr
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
    assert not (tmp_path / "a.db").exists()
