"""What a notebook displays of results, and what it says when a cell is run again."""

import io
from html.parser import HTMLParser

import pytest

import nullspace
from nullspace import research

HOSTILE = "<img src=x onerror=alert(1)></pre> costs $1 or $2 & \x1b[31m"
AS_TEXT = HOSTILE.replace("\x1b", "\\x1b")
OWN_TAGS = {"div", "p", "pre", "table", "thead", "tbody", "tr", "th", "td"}


class Displayed(HTMLParser):
    """A result's HTML as a browser reads it."""

    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(result._repr_html_())
        assert set(self.tags) <= OWN_TAGS
        assert len(repr(result)) < 200

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)

    def __contains__(self, text):
        return any(text in each for each in self.texts)


def talk(text="Hello.", **keys):
    ada = {"name": "Ada", "repeat": True, "script": [{"action": "speak", "text": text}], "answers": {"why": [text]}}
    return nullspace.build_scenario(**{"name": "talk", "until": {"turns": 3}, "entities": [ada], **keys})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    scenario = talk("$word", parameters={"word": "a", "turns": 1}, until={"turns": "$turns"})
    grid = {"word": ["<b>$x^$</b>", "plain"], "turns": [2, 3]}
    return research.sweep(scenario, grid=grid, seeds=3, jobs=1, db=tmp_path_factory.mktemp("study") / "study.db")


def test_a_run_lists_some_sessions_and_what_is_wrong(tmp_path):
    run = nullspace.run(talk(copies=30, expect=[{"turns": None, "count": 9}]), db=tmp_path / "run.db")
    assert repr(run) == "<Run 'run.db': 30 sessions, 90 turns, not ok>"
    shown = Displayed(run)
    assert shown.tags.count("tr") == 21
    assert "… and 10 more" in shown
    assert "In talk-1, expected" in shown


def test_a_transcript_keeps_text_as_text_and_comes_in_stretches(tmp_path):
    script = [{"action": "speak", "text": HOSTILE}]
    scenario = talk(until={"turns": 60}, entities=[{"name": "Ada", "mind": "loud"}])
    history = nullspace.run(scenario, db=tmp_path / "run.db", minds={"loud": lambda seen: script[0]}).history()
    assert f"Ada: {AS_TEXT}" in Displayed(history.transcript())
    assert "history.transcript(start=50)" in Displayed(history)
    first, rest = history.transcript(), history.transcript(50, lines=10)
    assert (len(first.lines), first.next_start, rest.next_start) == (50, 50, None)
    assert f"{first}\n{rest}" == str(history.transcript(lines=None))
    with pytest.raises(nullspace.BadInput, match="start is from 0"):
        history.transcript(-1)


def test_a_survey_lists_its_answers(tmp_path):
    class Loud:
        def __call__(self, observation):
            return nullspace.Wait()

        def answer(self, observation, question):
            return HOSTILE

    run = nullspace.run(talk(entities=[{"name": "Ada", "mind": "a"}]), db=tmp_path / "run.db", minds={"a": Loud})
    survey = nullspace.ask(run.db, "Why?", minds={"a": Loud})
    assert repr(survey) == "<Survey: 1 answer from 1 session, ok>"
    assert AS_TEXT in Displayed(survey)


def test_a_study_has_a_row_for_each_point(study):
    assert repr(study) == "<Study 'study.db': 12 cells at 4 points, ok>"
    shown = Displayed(study)
    assert shown.tags.count("tr") == 5
    assert "<b>$x^$</b>" in shown


def test_a_study_gives_its_figure(study):
    figure = study.figure("turns", x="word")
    assert "<b>$x^$</b>" in [label.get_text() for label in figure.axes[0].get_xticklabels()]
    assert figure._repr_png_().startswith(b"\x89PNG")
    study.figure(kind="contrasts").savefig(io.BytesIO(), format="pdf")
    with pytest.raises(nullspace.BadInput, match="did you mean 'turns'"):
        study.figure("trns")
    with pytest.raises(nullspace.BadInput, match="the kind can be means, contrasts"):
        study.figure(kind="answers")


async def test_a_store_of_live_sessions_is_not_said_to_need_resuming(tmp_path):
    idle = nullspace.build_scenario(until={"forever": True}, entities=[{"name": "Bot", "heartbeat": "never"}])
    async with nullspace.open_worker(tmp_path / "live.db") as worker:
        await worker.create(idle)
    shown = Displayed(nullspace.read_run(tmp_path / "live.db"))
    assert "1 live session, which nullspace.open_worker(" in shown
    assert "nullspace.resume(" not in shown


def test_running_again_says_how_to_go_on(tmp_path):
    class Paid(nullspace.CallingMind):
        def plan(self, observation):
            async def send():
                return nullspace.Reply(nullspace.Wait(), cost=10)

            return nullspace.Call(send, worst_case=10, paid=True)

    db, minds = str(tmp_path / "run.db"), {"paid": Paid}
    scenario = talk(entities=[{"name": "Ada", "mind": "paid"}])
    assert "nullspace.resume(" in Displayed(nullspace.run(scenario, db=db, minds=minds, max_spend=15))
    with pytest.raises(nullspace.BadInput) as unfinished:
        nullspace.run(scenario, db=db, minds=minds, max_spend=15)
    assert f"nullspace.resume({db!r})" in str(unfinished.value)
    assert nullspace.resume(db, minds=minds, max_spend=99).ok
    with pytest.raises(nullspace.BadInput) as finished:
        nullspace.run(scenario, db=db, minds=minds, max_spend=15)
    assert f"nullspace.read_run({db!r})" in str(finished.value)
    assert "resume" not in str(finished.value)
