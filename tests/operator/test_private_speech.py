import pytest
from observed import observed_run

from nullspace import research
from nullspace.testing import verify

SECRET = {"text": "the code is 7", "to": ["Ada"]}
SOURCES = {
    "operator": {"events": [{"at": "1s", "say": SECRET}]},
    "resident": {"residents": [{"name": "Iris", "script": [{"kind": "continue", "step": {"publish": SECRET}}]}]},
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("speech", "hearers"), [("private", {"Ada"}), ("public", {"Ada", "Bo"})])
def test_directed_speech_from_a_person_or_resident_obeys_the_session(tmp_path, source, speech, hearers):
    run, seen = observed_run(tmp_path, {"Ada": [], "Bo": []}, session={"speech": speech}, **SOURCES[source])
    assert {name for name in seen if "the code is 7" in repr(seen[name])} == hearers
    assert {memory.entity for memory in run.history().memories if "the code" in memory.text} == hearers
    assert verify(run.db).violations == []


def test_so_does_what_a_fork_says(play):
    run = play("{until: 1m, session: {speech: private}, entities: [{name: Ada}, {name: Bo}]}")
    (message,) = research.fork(run.db, cycle=1, say="psst", to="Ada").history().messages
    assert message.audience == ("Ada",)
