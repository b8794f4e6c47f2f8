"""The operator's own Python files. Only the operator names them; a scenario cannot."""

import importlib.machinery
import importlib.util
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from nullspace_actors.errors import BadInput

MODULE_PREFIX = "nullspace_plugin_"


def load_plugins(paths: Sequence[Path]) -> tuple[str, ...]:
    """Runs each file, which may import the modules beside it. Returns the paths as they were given."""
    for path in paths:
        if not path.is_file():
            raise BadInput(f"there is no plug-in file at {path}")
        loader = importlib.machinery.SourceFileLoader(MODULE_PREFIX + path.stem, str(path.absolute()))
        spec = importlib.util.spec_from_loader(loader.name, loader)
        assert spec is not None
        module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
        sys.path.append(str(path.absolute().parent))
        try:
            loader.exec_module(module)
        except Exception as error:
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == loader.path
            ]
            line = lines[-1] if lines else getattr(error, "lineno", 1)
            raise BadInput(f"{path}:{line}: the plug-in failed to load: {type(error).__name__}: {error}") from None
    return tuple(map(str, paths))
