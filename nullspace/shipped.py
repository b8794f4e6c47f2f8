"""The scenarios that come with the package."""

from pathlib import Path

_PACKAGED = Path(__file__).with_name("scenarios")


def shipped_scenarios() -> dict[str, Path]:
    """By name. A wheel carries them inside this package, and a checkout has them at its root."""
    folder = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[1] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_scenario(file: Path) -> Path:
    """The file if there is one, or else the shipped scenario of that name."""
    return file if file.is_file() else shipped_scenarios().get(str(file), file)
