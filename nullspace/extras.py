"""Parts of the product whose libraries are not in the base install."""

from importlib.util import find_spec

from nullspace_actors.errors import BadInput


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(_is_installed, modules)):
        raise BadInput(f'{purpose} needs an extra: in a clone of the project, run pip install ".[{extra}]"')


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # one of its parents is missing
        return False
