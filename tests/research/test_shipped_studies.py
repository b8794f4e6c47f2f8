"""The shipped studies, from file to report, on a model that is flaky and sloppy."""

import datetime
import html
import json
import re
import zlib
from pathlib import Path

import pytest
from model_server import SERVED_BY, Error, ModelServer, Say

STUDIES = {"debate": "verdict:correct", "opinions": "support:change", "negotiation": "price"}
ANSWERS = {
    "true or false": ["true", "False"],
    "How far": [2, 5, "6"],
    "What price": [280, "310"],
    "Did they": ["agreed"],
}


class Sloppy:
    """Fails now and then, wraps its JSON in prose, and at times gives none."""

    def __init__(self):
        self.calls = 0

    def __call__(self, request):
        self.calls += 1
        if self.calls == 5:
            return Error(429, retry_after="0")
        prompt = json.dumps(request.body["messages"])
        draw = zlib.crc32(f"{prompt}{request.body.get('seed')}".encode())
        if draw % 6 == 0 or ("nurse" in prompt and "How far" in prompt and "point" not in prompt):
            return Say("Hmm, that is hard to say.")
        reply = {"action": "speak", "text": f"My point {draw}." if draw % 5 else "Deal agreed!"}
        for asked, answers in ANSWERS.items():
            if asked in prompt:
                reply = {"answer": answers[draw // 7 % len(answers)]}
        return Say(f"Sure:\n```json\n{json.dumps(reply)}\n```" if draw % 4 == 0 else reply)


def section(page, name):
    found = re.search(f'<section id="{name}">(.*?)</section>', page, re.DOTALL)
    return found and html.unescape(found[1])


@pytest.mark.parametrize("name", STUDIES)
def test_it_fits_on_a_page(name):
    assert len((Path(__file__).parents[2] / "scenarios" / f"{name}.yaml").read_text().splitlines()) < 40


@pytest.mark.parametrize(("name", "measure"), STUDIES.items())
def test_it_runs_on_a_model_and_its_report_says_how(cli, name, measure):
    today = datetime.datetime.now(datetime.UTC).date()
    sweep = ("sweep", name, "--model", "local/m", "--temperature", 0.5, "--seeds", 3, "--paired", "-j", 1)
    with ModelServer(Sloppy()) as server:
        result = cli.json(*sweep, "--db", "s.db", env=server.environment)
    (contrast,) = (each for each in result["contrasts"] if each["measure"] == measure)
    assert contrast["low"] <= contrast["difference"] <= contrast["high"]
    assert cli.json(*sweep, "--replay", "s.db", "--db", "replay.db")["contrasts"] == result["contrasts"]

    cli("report", "--db", "s.db", "--figure", "f.svg", "--kind", "contrasts")
    assert "paired difference in" in (cli.folder / "f.svg").read_text("utf-8")
    page = (cli.folder / "s.html").read_text("utf-8")
    methods, answers = section(page, "methods"), cli.rows("s.db", "answers")
    rejected = sum(cell["quality"]["rejected_turns"] for cell in result["cells"])
    missing = sum(row["status"] == "missing" for row in answers)
    assert f"We ran {len(result['cells'])} sessions" in methods
    assert f"local/m, served as {SERVED_BY}" in methods
    assert f"({len(server.requests):,} calls, of which 1 failed), with temperature=0.5 and otherwise" in methods
    assert str(today) in methods or str(today + datetime.timedelta(1)) in methods
    assert f"Of {result['turns']:,} turns, {rejected or 'none'}" in methods
    assert f"Of {len(answers):,} answers, {missing or 'none'}" in methods
    assert f"paired difference in {measure}" in section(page, "contrasts")
    assert bool(section(page, "answers")) == bool(section(page, "groups")) == (name == "opinions")
    if name == "opinions":
        assert missing
        assert all("unanswered" in section(page, kind) for kind in ("answers", "means", "contrasts", "groups"))


def test_paired_judges_get_their_choices_in_the_same_order(cli):
    def first_choice(request):
        answers = re.findall(r"\b(?:true|false)\b", request.body["messages"][-1]["content"].rpartition("?")[2])
        return Say({"answer": answers[-2]})

    judge = ("--set", "questions.verdict.judge=local/m", "--set", "expect=[]", "--limit", 2)
    with ModelServer(first_choice) as server:
        cli("sweep", "debate", *judge, "--seeds", 6, "--paired", "-j", 1, "--db", "s.db", env=server.environment)
    answers = [row["answer"] for row in cli.rows("s.db", "answers")]
    assert answers[:12] == answers[12:]
    assert set(answers) == {"true", "false"}


def test_one_sessions_answers_are_drawn_in_order_by_group(cli):
    cli("run", "opinions", "--db", "o.db")
    cli("report", "--db", "o.db", "--figure", "f.svg")
    texts = re.findall(r">([^<]+)</text>", (cli.folder / "f.svg").read_text("utf-8"))
    assert [text for text in texts if not text.isdigit()] == [
        *("start", "round 1", "round 2", "round 3", "asked at"),
        *("support", "east", "west"),
    ]
    page = (cli.folder / "o.html").read_text("utf-8")
    assert "No language model was called" in section(page, "methods")
    assert re.search(r"<td>west</td><td>1</td><td>3.67</td><td>1.67</td>", section(page, "groups"))
    refused = cli("report", "--db", "o.db", "--figure", "g.svg", "--kind", "contrasts", expect=2)
    assert "the kind can be answers, means, groups" in refused.stderr


def test_a_question_that_differs_by_case_is_drawn_as_its_share_of_right_answers(cli):
    quiz = """
        cases:
          - {text: "Two and two?", choices: [3, 4], right: 4, said: [3, 4]}
          - {text: "Which is in France?", choices: [Paris, Rome], right: Paris, said: [Paris, Paris]}
        until: {turns: 1}
        entities: [{name: Ada, answers: {quiz: $said}}]
        questions: [{name: quiz, ask: $text, answer: $choices, correct: $right, when: [start, end]}]
    """
    cli("run", cli.write("quiz.yaml", quiz), "--db", "q.db")
    cli("report", "--db", "q.db")
    drawn = section((cli.folder / "q.html").read_text("utf-8"), "answers")
    assert "quiz:correct" in drawn
    assert "in 2 wordings, such as: Two and two?" in drawn
    measures = {name for row in cli.rows("q.db", "measures") for name in row if name.startswith("quiz:")}
    assert measures == {"quiz:change", "quiz:correct", "quiz:missing"}
