"""Parts of the product whose libraries are not in the base install."""

import re
from importlib.util import find_spec

from nullspace_actors.errors import BadInput


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises `BadInput`, which says how to install the extra, if one of the modules is missing."""
    if all(map(_is_installed, modules)):
        return
    how = f'in a clone of the project, pip install ".[{extra}]"'
    if libraries := _libraries_of(extra):
        how = f"run pip install {' '.join(libraries)}, or {how}"
    raise BadInput(f"{purpose} needs an extra: {how}")


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # one of its parents is missing
        return False


def _libraries_of(extra: str) -> list[str]:
    """The names of what the extra installs. There are none to read in a clone that was never installed."""
    from importlib import metadata  # it is slow to import, and only this error needs it

    try:
        requirements = metadata.requires("nullspace-actors") or []
    except metadata.PackageNotFoundError:
        return []
    of_extra = re.compile(rf"""([\w.-]+).*;.*\bextra == ['"]{extra}['"]""")
    return [match[1] for match in map(of_extra.match, requirements) if match]
