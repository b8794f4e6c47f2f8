"""A report's recipe is followed to the letter, in an empty folder, and must give the store's digests."""

import hashlib
import html
import re
import shutil

from click.testing import CliRunner
from conftest import Cli
from model_server import Error, ModelServer, Say
from research_samples import CHAT, recipes
from served import Served, eventually, talker

import nullspace
from nullspace import research
from nullspace_console.cli.commands.report import command as report_command
from stores import open_reader

ECHO = """
import nullspace
from words import WORD

@nullspace.mind("{name}")
def echo(observation):
    return {{"action": "speak", "text": WORD + "{name}"}}
"""
QUIZ = """
    name: quiz
    cases: data/claims.csv
    until: {turns: 4}
    entities:
      - {name: Host, directive: Ask about $claim, script: [{action: speak, text: $claim}]}
      - {name: Guest, directive: Answer.}
    questions: [{name: sure, ask: How sure are you?, answer: {min: 1, max: 7}}]
"""
CLAIMS = 'id,claim\nmoon,No water.\ntea,"It cost $100, once."\nlast,Left out.\n'


def digests_in(*stores):
    found = {}
    for path in stores:
        with open_reader(path) as reader:
            found |= {each.name: reader.summary(each).digest for each in reader.sessions()}
    return found


def report(cli, db, flags=("--measure", "turns")):
    """Made in this process, which saves loading Matplotlib for each."""
    flags = ["--db", str(cli.folder / db), "--out", str(cli.folder / "r.html"), *flags]
    done = CliRunner().invoke(report_command, flags, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return (cli.folder / "r.html").read_text("utf-8")


def follow(cli, page, kept_in=None):
    """For each recipe, the files that it asked for and the digests that it gave. No model can be reached."""
    for number, (files, needed, commands) in enumerate(recipes(page)):
        reader = Cli(cli.folder / f"reader-{len(list(cli.folder.glob('reader-*')))}-{number}")
        for name in [*files, *needed]:
            (reader.folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (reader.folder / name).write_bytes(content)
        for name in needed:
            for original in (kept_in or {}).get(name, [cli.folder / name]):
                shutil.copy(original, (reader.folder / name).parent)
        for words in commands:
            reader(*words, *(("--jobs", 1) if words[0] == "sweep" else ()))
        yield needed, digests_in(*{reader.folder / words[words.index("--db") + 1] for words in commands})


def test_a_sweep_with_a_persona_file_and_forks(cli):
    people = cli.write("people.csv", "name,email\nAda,ada@example.org\n")
    text = CHAT.replace("size: 3", "size: 3, word: hi").replace("number $n", "$word") + "      - personas: people.csv\n"
    grid, db = {"word": ["007", "$5, no: 6"]}, cli.folder / "s.db"
    study = research.sweep(
        cli.write("chat.yaml", text), grid=grid, values={"size": 2, "seed": 4}, seeds=2, paired=True, db=db, jobs=1
    )
    research.fork(db, study.cells[-1].session, cycle=1, name="first", say="it's $5\nnow", seed=9)
    research.fork(db, "first", cycle=2, name="second", values={"until.turns": 20})
    page, wanted = report(cli, db), digests_in(db)
    assert list(follow(cli, page)) == [(["people.csv"], wanted), ([], wanted)]
    assert hashlib.sha256(people.read_bytes()).hexdigest() in page
    assert "example.org" not in page + str(list(recipes(page)))
    assert all(digest in page for digest in wanted.values())


def test_plugins_of_one_name_and_one_that_only_a_fork_had(cli):
    kept_in = {}
    for name in ("first", "second"):
        (cli.folder / name).mkdir()
        plugin = cli.write(f"{name}/minds.py", ECHO.format(name=name))
        kept_in[f"{name}/minds.py"] = [plugin, cli.write(f"{name}/words.py", "WORD = 'hi'")]
    flags = [word for plugin, _ in kept_in.values() for word in ("--plugin", plugin)]
    scenario = cli.write("a.yaml", "until: {turns: 4}\nentities: [{name: Ada, mind: first}]")
    cli("run", scenario, "--db", "a.db", *flags[:2])
    cli("fork", "--db", "a.db", "--cycle", 1, "--set", "entities.Ada.mind=second", *flags)
    page = report(cli, "a.db")
    assert list(follow(cli, page, kept_in)) == [(list(kept_in), digests_in(cli.folder / "a.db"))]
    assert str(cli.folder) not in page


def test_a_sweep_that_was_amended_in_python_and_has_a_mind_from_there(cli):
    (cli.folder / "data").mkdir()
    cli.write("data/claims.csv", CLAIMS)
    scenario = nullspace.load_scenario(cli.write("quiz.yaml", QUIZ))
    host = {"name": "Host", "directive": "$claim", "mind": "echo"}
    scenario = nullspace.amend_scenario(scenario, entities=[host], questions=[])
    minds = {"echo": lambda observation: {"action": "speak", "text": "hiecho"}}
    db = research.sweep(scenario, limit=1, db=cli.folder / "s.db", jobs=1, minds=minds).db
    page = report(cli, db)
    assert "the mind 'echo'" in html.unescape(page)
    code = [cli.write("your_code.py", ECHO.format(name="echo")), cli.write("words.py", "WORD = 'hi'")]
    assert [found for _, found in follow(cli, page, {"your_code.py": code})] == [digests_in(db)] * 2


def test_cases_and_a_fork_on_a_model_and_then_their_replay(cli):
    (cli.folder / "data").mkdir()
    cli.write("data/claims.csv", CLAIMS)
    paying = ("--price", "openai/m=1/10", "--max-spend", "$1")

    def sloppy(request):
        number = len(server.requests)
        return Say({"action": "speak", "text": str(number)} if number % 3 else {"answer": number % 7 + 1})

    with ModelServer(Error(429, retry_after="0"), sloppy) as server:
        flags = ("--model", "openai/m", "--temperature", 0.5, "--seed", 3, "--limit", 2, *paying)
        cli("run", cli.write("quiz.yaml", QUIZ), "--db", "q.db", *flags, env=server.environment)
        fork = ("--session", "quiz-case=tea", "--cycle", 1, "--say", "Hurry.")
        cli("fork", "--db", "q.db", *fork, *paying, env=server.environment)
    page, wanted = report(cli, "q.db"), digests_in(cli.folder / "q.db")
    assert list(follow(cli, page)) == [(["data/claims.csv", "q.db"], wanted), (["q.db"], wanted)]
    assert "put --max-spend AMOUNT --price openai/m=1/10 in place of --replay" in page

    shutil.copy(next(cli.folder.glob("reader-0-0/again.db")), cli.folder)
    (cli.folder / "q.db").unlink()
    assert next(follow(cli, report(cli, "again.db"))) == (["data/claims.csv", "again.db"], wanted)


def test_a_served_session_gets_no_command(cli, play):
    db = play(CHAT, db=cli.folder / "worker.db").db
    worker = Served(cli)
    worker.create("live", entities=[talker("Ada")])
    worker.create("other", entities=[{"name": "Bo"}])
    eventually(lambda: worker.session("live")["cycles"] > 2)
    worker.end(15)
    research.fork(db, "live", cycle=1, name="branch", values={"until.cycles": 3})
    page, digests = report(cli, db), digests_in(db)
    assert list(follow(cli, page)) == [([], {"scenario": digests["scenario"]}), ([], {})]
    assert all(f"{digests[name]}  {name}  (on the wall clock)" in page for name in ("live", "branch"))
    assert "so no command gives it again" in page
    assert "halted" not in page
    assert re.search(r"<th[^>]*>session</th>\s*<th[^>]*>n</th>.*?>live<.*?>other<", page, re.S)


def test_a_sweep_on_a_model_from_which_a_cell_was_deleted(cli):
    scenario = cli.write("a.yaml", "until: {turns: 2}\nentities: [{name: Ada, model: local/m}]")
    with ModelServer(Say()) as server:
        cli("sweep", scenario, "--seeds", 3, "--jobs", 1, "--db", "a.db", env=server.environment)
    (cli.folder / "backup").mkdir()
    backup = shutil.copy(cli.folder / "a.db", cli.folder / "backup")
    assert "deleted" not in report(cli, "a.db")
    cli("session", "delete", "a-2", "--db", "a.db")
    page = report(cli, "a.db")
    assert "No figure counts the 1 cell deleted from this sweep." in page
    assert re.search("We ran 3 sessions .* We deleted 1 session afterwards, leaving 2", page)
    assert "a copy of the store from before the deletion" in page
    ((_, found),) = follow(cli, page, {"a.db": [backup]})
    assert found.items() > digests_in(cli.folder / "a.db").items()


def test_what_the_recipe_leaves_out_is_said(cli):
    text = "until: {turns: 4}\nentities: [{name: Ada, model: openai/m}, {name: Bo, answers: {mood: fine}}]"
    with ModelServer(Say()) as server:
        flags = ("--price", "openai/m=1/10", "--db", "a.db")
        cli("run", cli.write("a.yaml", text), *flags, "--max-spend", 1, env=server.environment, expect=1)
        assert "a  (unfinished)" in report(cli, "a.db", flags=())
        cli("session", "say", "a", "Hello.", "--db", "a.db")
        cli("resume", *flags, "--max-spend", "$1", env=server.environment)
    cli("ask", "How are you?", "--name", "mood", "--of", "Bo", "--db", "a.db")
    page = report(cli, "a.db")
    assert "a  (steered)" in page
    assert "asked afterwards: mood" in page
