"""A fingerprint of one piece of a user's code: a mind, an environment, a runtime or an action.

It covers what that code can reach in the user's own files, and nothing else there, so that a script's `seeds=` or a
plug-in's measures may change. Functions count by their bytecode, which has no comments or line numbers. Data counts
by the statements that make it, since its value may be a counter, a clock reading or a key. Where there is no source
file, as in a notebook, only values that cannot change count.
"""

import ast
import dis
import functools
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import attrs

_OURS = ("nullspace", "nullspace_actors", "stores", "supervisors")
_LIBRARY_FOLDERS = tuple(sysconfig.get_paths()[key] for key in ("stdlib", "platstdlib", "purelib", "platlib"))
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CODE = (FunctionType, MethodType, ModuleType, type, functools.partial)
Namespace = dict[str, Any]


def fingerprint(code: object) -> str:
    """Empty for what ships with the runtime."""
    package = str(getattr(code, "__module__", "")).partition(".")[0]
    if package in _OURS:
        return ""
    walk = _Walk(package)
    walk.add(code)
    return sha256(ascii(walk.parts).encode()).hexdigest()[:16]


class _Walk:
    """Collects a text for each function, class and variable that it reaches."""

    def __init__(self, package: str) -> None:
        """The package that the walk starts in counts as the user's, even if it is installed."""
        self.parts: list[object] = []
        self._package = package if package not in sys.stdlib_module_names else None
        self._seen: dict[object, object] = {}  # it keeps each value alive, so that no id is used twice

    def add(self, value: Any) -> None:
        if (constant := _constant(value)) is not None:
            self.parts.append(constant)
        elif self._is_new(id(value), value):
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        inner: Iterable[object] = ()
        match value:
            case FunctionType():
                self._add_function(value)
            case type():
                self._add_class(value)
            case functools.partial():
                inner = (value.func, *value.args, *(part for pair in value.keywords.items() for part in pair))
            case MethodType():
                inner = (value.__func__, value.__self__)
            case property():
                inner = (value.fget, value.fset)
            case staticmethod() | classmethod():
                inner = (value.__func__,)
            case functools.cached_property():
                inner = (value.func,)
            case tuple():
                inner = value
            case _:
                inner = (type(value), inspect.getattr_static(value, "__wrapped__", None), *_frozen_fields(value))
        for each in inner:
            self.add(each)

    def _add_function(self, function: FunctionType) -> None:
        if function.__code__.co_filename.startswith("<attrs"):
            return
        if wrapped := getattr(function, "__wrapped__", None):
            self.add(wrapped)
        if not self._is_theirs(function.__globals__.get("__name__")):
            return
        codes = list(_nested(function.__code__))
        self.parts += [(each.co_code, each.co_names, list(map(_constant, each.co_consts))) for each in codes]
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self.add(default)
        steps = [(step.opname, step.argval) for each in codes for step in dis.get_instructions(each)]
        names = [name for each in codes for name in each.co_names]
        for operation, name in steps:
            if operation == "LOAD_GLOBAL":
                self._add_variable(function.__globals__, name, names, is_state=("STORE_GLOBAL", name) in steps)
            elif operation == "IMPORT_NAME":
                self._add_file_of(name)
        for name, value in _closure(function):
            if ("STORE_DEREF", name) not in steps:
                self.add(value)

    def _add_class(self, cls: type) -> None:
        if not self._is_theirs(cls.__module__):
            return self.parts.append(cls.__name__)
        namespace = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        written = [
            statement
            for node in ast.walk(_parse(namespace))
            if isinstance(node, ast.ClassDef) and node.name == cls.__name__
            for statement in node.body
            if not isinstance(statement, _DEFINITIONS)
        ]
        self._add_statements(namespace, written)
        for name, member in vars(cls).items():
            if name.startswith("__") and name != "__doc__" and isinstance(member, type):
                continue  # a library's mark, such as the one that attrs leaves when the class is first used
            is_method = isinstance(member, FunctionType | type | property | functools.cached_property | classmethod)
            if is_method or callable(member) or not (written or (name.startswith("__") and name != "__doc__")):
                self.parts.append(name)
                self.add(member)
        for field in attrs.fields(cls) if attrs.has(cls) and not written else ():
            self.add((field.name, field.default, *field.metadata.values()))
        for base in cls.__bases__:
            self.add(base)

    def _add_variable(self, namespace: Namespace, name: str, names: list[str], *, is_state: bool = False) -> None:
        """`names` are those that the code may look up in it, if it is a module."""
        value = namespace.get(name)
        if isinstance(value, ModuleType):
            if self._is_theirs(value.__name__) and self._is_new((value.__name__, *names)):
                for each in names:
                    self._add_variable(vars(value), each, names)
        elif name in namespace and self._is_new((id(namespace), name)):
            making = [each for each in _top_level(_parse(namespace)) if _makes(each, name)]
            self._add_statements(namespace, making, name)
            if isinstance(value, _CODE) or not (making or is_state):
                self.add(value)

    def _add_statements(self, namespace: Namespace, statements: Iterable[ast.stmt], made: str = "") -> None:
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                source = "." * statement.level + (statement.module or "")
                module = importlib.util.resolve_name(source, namespace.get("__package__"))
                if module in sys.modules and self._is_theirs(module):
                    original = next(each.name for each in statement.names if (each.asname or each.name) == made)
                    self._add_variable(vars(sys.modules[module]), original, [])
                continue
            self.parts.append(ast.unparse(statement))
            attributes = [node.attr for node in ast.walk(statement) if isinstance(node, ast.Attribute)]
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                    self._add_variable(namespace, node.id, attributes)

    def _add_file_of(self, module: str) -> None:
        """A module that a function imports may not be loaded yet, so all of its text counts."""
        spec = PathFinder.find_spec(module.partition(".")[0]) if module else None
        if spec and spec.origin and spec.name not in _OURS and not _is_library_file(spec.origin):
            paths = Path(spec.origin).parent.rglob("*.py") if spec.submodule_search_locations else [Path(spec.origin)]
            self.parts += [path.read_bytes() for path in sorted(paths)]

    def _is_theirs(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        if package in _OURS or package in sys.stdlib_module_names:
            return False
        return package == self._package or not _is_library_file(getattr(sys.modules.get(package), "__file__", None))

    def _is_new(self, key: object, value: object = None) -> bool:
        is_new = key not in self._seen
        self._seen[key] = value
        return is_new


def _is_library_file(path: str | None) -> bool:
    return path is not None and (path.startswith(_LIBRARY_FOLDERS) or "site-packages" in Path(path).parts)


def _constant(value: object) -> str | None:
    """The text of a value that cannot change, or None for any other."""
    if value is None or isinstance(value, str | bytes | int | float | range | Enum):
        return repr(value)
    if isinstance(value, tuple | frozenset):
        items = [text for text in map(_constant, value) if text is not None]
        return repr(items if isinstance(value, tuple) else sorted(items)) if len(items) == len(value) else None
    return None


def _frozen_fields(value: Any) -> list[object]:
    """The fields of an attrs instance or dataclass that hashes by value. Any other's may be its running state."""
    cls: Any = type(value)
    if cls.__hash__ in (None, object.__hash__):
        return []
    names = attrs.fields_dict(cls) if attrs.has(cls) else getattr(cls, "__dataclass_fields__", ())
    return [getattr(value, name, None) for name in names]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _closure(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            yield name, cell.cell_contents


def _parse(namespace: Namespace) -> ast.Module:
    """A module's source, or an empty one if it has none."""
    try:
        return _parse_source(Path(namespace["__file__"]).read_bytes())
    except (KeyError, TypeError, OSError, SyntaxError, ValueError):
        return _parse_source(b"")


@functools.lru_cache(64)
def _parse_source(source: bytes) -> ast.Module:
    return ast.parse(source)


def _top_level(node: ast.AST) -> Iterator[ast.stmt]:
    """The statements that are in no function or class."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (*_DEFINITIONS, ast.expr)):
            if isinstance(child, ast.stmt):
                yield child
            yield from _top_level(child)


def _makes(statement: ast.stmt, name: str) -> bool:
    """Whether the statement imports the variable, assigns to it or a part of it, or calls one of its methods."""
    match statement:
        case ast.ImportFrom(names=aliases):
            return any((each.asname or each.name) == name for each in aliases)
        case ast.Assign(targets=targets):
            return any(_is_about(target, name) for target in targets)
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            return _is_about(target, name)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
            return _is_about(owner, name)
    return False


def _is_about(target: ast.expr, name: str) -> bool:
    match target:
        case ast.Subscript(value=owner) | ast.Attribute(value=owner):
            return _is_about(owner, name)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            return any(_is_about(part, name) for part in parts)
    return isinstance(target, ast.Name) and target.id == name
