"""Importing this fails, with the cause, if a user's own module hides one of the distribution's packages."""

import importlib.util
from pathlib import Path

_TELLING_FILES = {"stores": "journal.py", "supervisors": "inbox.py"}


def _require_our_own(package: str, telling_file: str) -> None:
    spec = importlib.util.find_spec(package)
    if spec and not any(Path(folder, telling_file).exists() for folder in spec.submodule_search_locations or ()):
        raise ImportError(f"{spec.origin} hides the package `{package}`, which Nullspace needs; rename or move it")


for _package, _file in _TELLING_FILES.items():
    _require_our_own(_package, _file)
