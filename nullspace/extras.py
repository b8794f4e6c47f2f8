"""Parts of the product whose libraries are not in the base install."""

from importlib.util import find_spec

from nullspace_actors.errors import BadInput

_LIBRARIES = {
    "data": "pandas pyarrow",
    "embeddings": "fastembed",
    "mcp": "mcp",
    "otel": "opentelemetry-sdk opentelemetry-exporter-otlp-proto-http",
    "ray": "ray",
    "report": "jinja2 matplotlib",
    "web": "trafilatura",
}
"""What each extra installs, for those who have no clone to install it from."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises `BadInput`, which says how to install the extra, if one of the modules is missing."""
    if not all(map(_is_installed, modules)):
        how = f'run pip install {_LIBRARIES[extra]}, or in a clone of the project, pip install ".[{extra}]"'
        raise BadInput(f"{purpose} needs an extra: {how}")


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # one of its parents is missing
        return False
