"""The operator's settings and code, packed for another process."""

import importlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import attrs
import orjson

from nullspace.plugins import MODULE_PREFIX, load_plugins
from nullspace.research.measures.custom import MEASURES
from nullspace.settings import Settings
from nullspace_actors.actions.base import ACTIONS
from nullspace_actors.errors import BadInput
from nullspace_actors.registry import Registry

_OURS = ("nullspace.", "nullspace_actors.")

Entry = tuple[str, str, str, Any]
"""The module and variable of a registry, then a name and what is registered under it."""


@attrs.frozen
class CodeBundle:
    """What another process needs, beside the store, to run a sweep's cells."""

    plugins: dict[str, bytes]  # each file's source, by its path
    pickled: bytes

    def open(self, folder: Path | None = None) -> tuple[Settings, tuple[str, ...]]:
        """Registers the code, and gives the settings and the phrases. With a folder, plug-ins are copied into it."""
        paths = [Path(path) for path in self.plugins]
        if folder:
            paths = [folder / path.name for path in paths]
            for path, source in zip(paths, self.plugins.values(), strict=True):
                path.write_bytes(source)
        load_plugins(paths)
        try:
            settings, phrases, entries, actions = pickle.loads(self.pickled)
        except Exception as error:
            raise BadInput(f"another process cannot load your code: {type(error).__name__}: {error}") from None
        for module, variable, name, entry in entries:
            getattr(importlib.import_module(module), variable).entries[name] = entry
        # Every action that is registered shapes prompts and refusals, so there must be none beside the sender's.
        ACTIONS.entries = {kind: ACTIONS.entries[kind] for kind in actions}
        return settings, phrases


def pack_bundle(settings: Settings, phrases: Sequence[str], scenarios: Iterable[bytes]) -> CodeBundle:
    """Pickles the settings and the user's code. What cannot be imported, such as a notebook's, goes by value."""
    import cloudpickle

    entries = list(_registered(b"".join(scenarios), settings.plugins))
    modules = {_module_of(each) for each in (*(e[3] for e in entries), *settings.minds.values())}
    modules -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    modules -= _plugin_modules(settings.plugins)
    by_value = [sys.modules[name] for name in modules if name in sys.modules and not _can_be_imported(name)]
    for module in by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickled = cloudpickle.dumps((settings, tuple(phrases), entries, list(ACTIONS.entries)))
    except Exception as error:
        advice = "put it in a plug-in file or a module, or use one job"
        raise BadInput(f"your code cannot be sent to another process ({error}); {advice}") from None
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return CodeBundle({str(Path(path).absolute()): Path(path).read_bytes() for path in settings.plugins}, pickled)


@contextmanager
def relaying_logs(send: Callable[[int, str], None]) -> Iterator[None]:
    """Hands this process's warnings over, with each distinct traceback once."""
    logger, seen = logging.getLogger("nullspace"), set()

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text = self.format(record)
            if (key := record.exc_text or text) not in seen:
                seen.add(key)
                send(record.levelno, text)

    logger.addHandler(relay := Relay())
    try:
        yield
    finally:
        logger.removeHandler(relay)


@contextmanager
def restoring_registries() -> Iterator[None]:
    """Forgets what was registered meanwhile, in a process that may go on to serve another sweep."""
    registries = {registry for _, _, registry in _registries()}
    for registry in registries:
        registry.names()  # a shipped module registers only once, so it must do so first
    before = {registry: dict(registry.entries) for registry in registries}
    try:
        yield
    finally:
        for registry, entries in before.items():
            registry.entries = entries


def _can_be_imported(module: str) -> bool:
    return module.startswith(_OURS) or PathFinder.find_spec(module.partition(".")[0]) is not None


def _registries() -> Iterator[tuple[str, str, Registry[Any]]]:
    """Each registry, with a module and a variable that hold it."""
    for module_name, module in list(sys.modules.items()):
        variables = dict(vars(module)) if module_name.startswith(_OURS) else {}
        yield from ((module_name, name, value) for name, value in variables.items() if isinstance(value, Registry))


def _registered(scenarios: bytes, plugins: Sequence[str]) -> Iterator[Entry]:
    """The user's measures and actions, and whatever else of theirs the scenarios name. Plug-ins register their own."""
    loaded_there = _plugin_modules(plugins)
    for module_name, variable, registry in _registries():
        for name, entry in registry.entries.items():
            is_theirs = not _module_of(entry).startswith(_OURS) and _module_of(entry) not in loaded_there
            if is_theirs and (registry in (MEASURES, ACTIONS) or orjson.dumps(name) in scenarios):
                yield module_name, variable, name, entry


def _plugin_modules(plugins: Sequence[str]) -> set[str]:
    return {MODULE_PREFIX + Path(path).stem for path in plugins}


def _module_of(code: object) -> str:
    return getattr(code, "__module__", None) or ""
