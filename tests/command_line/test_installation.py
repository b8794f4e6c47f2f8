"""The distribution, installed with its base dependencies only, away from the checkout."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import nullspace
from nullspace.extras import require_extra

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_shipped_scenario(tmp_path, source):
    if source == "wheel":
        uv("build", ROOT, "--out-dir", tmp_path / "dist")
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    uv("venv", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env/bin/python", requirement)
    done = subprocess.run(
        [tmp_path / "env/bin/nullspace", "run", "lighthouse"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "expectations met" in done.stdout
    assert list(tmp_path.glob("env/lib/*/site-packages/nullspace/py.typed"))
    listing = subprocess.run([tmp_path / "env/bin/nullspace", "--help"], capture_output=True, text=True, check=True)
    assert "export" in listing.stdout


@pytest.mark.parametrize("extra", ["data", "embeddings", "mcp", "otel", "ray", "report", "web"])
def test_a_missing_extra_says_how_to_install_it_with_or_without_a_clone(extra):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"][extra]
    libraries = " ".join(sorted(re.match(r"[\w-]+", requirement)[0] for requirement in declared))
    with pytest.raises(nullspace.BadInput) as refusal:
        require_extra(extra, "a feature", "no_such_module")
    assert f"pip install {libraries}," in str(refusal.value)
    assert f'pip install ".[{extra}]"' in str(refusal.value)


def test_a_clone_that_was_never_installed_still_says_how_to_get_an_extra(monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if not list(Path(each).glob("*.dist-info"))])
    with pytest.raises(nullspace.BadInput, match=r'needs an extra: in a clone of the project, pip install "\.\[web\]"'):
        require_extra("web", "a feature", "no_such_module")


@pytest.mark.parametrize("name", ["stores", "supervisors"])
def test_a_module_that_hides_one_of_ours_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("shops = []\n")
    done = subprocess.run([sys.executable, "-c", "import nullspace"], cwd=tmp_path, capture_output=True, text=True)
    assert f"{name}.py hides the package `{name}`" in done.stderr.splitlines()[-1]
