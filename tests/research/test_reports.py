import pytest
from research_samples import CHAT


def test_a_figure_is_saved_beside_the_report(cli, play, tmp_path):
    cli("report", "--db", play(CHAT + "    copies: 2\n").db, "--measure", "silence", "--figure", "f.pdf")
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("flags", "message"), [(("--measure", "silense"), "did you mean 'silence'"), (("--x", "size"), "does not vary")]
)
def test_a_report_of_what_is_not_there_is_refused(cli, play, tmp_path, flags, message):
    run = play(CHAT + "    copies: 2\n")
    assert message in cli("report", "--db", run.db, "--out", "r.html", *flags, expect=2).stderr
    assert not (tmp_path / "r.html").exists()
