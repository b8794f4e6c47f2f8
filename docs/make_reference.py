"""Writes docs/reference.md from the docstrings of the public names. Run it as `python docs/make_reference.py`.

A module is public if it is `nullspace` or directly under it, and has an `__all__`.
"""

import ast
import importlib
import re
from collections.abc import Iterator
from pathlib import Path

import attrs
import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"

INTRODUCTION = """\
# Reference

This page has every public name of the Python API. The [guide](python.md) shows how they are used.
`python docs/make_reference.py` writes it from the docstrings.

`Credits` is a whole number of credits, a million to the dollar. `Millis`, like any field that ends in `_ms`, is a whole
number of milliseconds. `Json` is any JSON data.
"""
KEPT_ALIASES = {"Credits", "Millis", "Json", "Row", "AgendaType"}

# The runtime's own members of public classes: first those that are left out, then all but those that are listed.
HIDDEN = {
    "Acting": "holds",
    "Call": "outward repeatable attempt most_billed attempt_worst_case",
    "Change": "rows",
    "Completion": "ran_out_while_thinking",
    "Failure": "describe",
    "Game": "format_1 asked woken news told removed new_phases new_timers request collections t_ms",
    "LegalMove": "why_not",
    "Paid": "apply recollection",
    "Record": "of",
    "Records": "edits",
    "Reply": "numbers has_reasoning without_reasoning",
    "Residency": "run abandoned lease_is_held due_ms",
    "ResidentState": "apply inspect abort intend audit listeners",
    "Said": "apply as_message recollection",
    "Usage": "is_credible",
    "Violation": "at",
    "Wrote": "apply recollection",
}
ONLY = {
    "Clock": "now_ms",
    "EntityState": "name directive account parent turns",
    "Phase": "name",
    "SessionState": "name now_ms entities balances",
    "WallClock": "now_ms",
}
MADE_BY_THE_RUNTIME = {"BoardView", "Game", "Guard", "LiveWorker", "Records", "Session", "StoredState", "TrialFailed"}
# These classes are shown with their fields as a caller writes them.
KEYWORDS = {"Settings": "SettingKeywords", "Scenario": "ScenarioKeywords"}


class Reference:
    """The page, and the names on it that lack a docstring."""

    def __init__(self) -> None:
        loader = griffe.GriffeLoader(search_paths=[ROOT], allow_inspection=False)
        top, *_ = [loader.load(name) for name in ("nullspace", "nullspace_actors", "stores", "supervisors")]
        self._objects = loader.modules_collection
        below = [each for _, each in sorted(top.members.items()) if not each.is_alias and each.is_module]
        self.modules = [each for each in (top, *below) if each.exports]
        self._homes: dict[str, str] = {}  # by the path of its definition, the first public path of each name
        for module in self.modules:
            for name in _names(module):
                self._homes.setdefault(_target(module[name]).path, f"{module.path}.{name}")
        self.undocumented: list[str] = []
        self.text = "\n\n".join([INTRODUCTION.strip(), self._contents(), *self._sections()]) + "\n"

    def _link(self, path: str, text: str | None = None) -> str:
        """Anchors ignore case, so the heading of `run` gets a number, as it comes after that of `Run`."""
        earlier = sum(other.lower() == path.lower() and other < path for other in self._homes.values())
        return f"[`{text or path}`](#{path.replace('.', '').lower()}{f'-{earlier}' if earlier else ''})"

    def _contents(self) -> str:
        rows = [(self._link(each.path), self._doc(each).partition(". ")[0].rstrip(".")) for each in self.modules]
        return _table(("module", "holds"), rows)

    def _sections(self) -> Iterator[str]:
        for module in self.modules:
            yield f"## `{module.path}`"
            homes = {name: self._homes[_target(module[name]).path] for name in _names(module)}
            own = [name for name, home in homes.items() if home == f"{module.path}.{name}"]
            yield ", ".join(self._link(home, name) for name, home in homes.items())
            for name in own:
                yield f"### `{module.path}.{name}`"
                yield from self._entry(_target(module[name]))

    def _entry(self, thing: griffe.Object) -> Iterator[str]:
        if thing.is_function:
            yield _code(self._signature(thing, thing.name))
        elif thing.is_class:
            if "__init__" in thing.members and thing.name not in MADE_BY_THE_RUNTIME:
                yield _code(self._signature(thing["__init__"], thing.name))
        elif not thing.name.isupper():
            yield _code(f"{thing.name} = {self._type(thing.value)}")
        yield self._doc(thing)
        if thing.is_class and thing.name not in KEYWORDS.values():
            yield from self._class_body(thing)

    def _class_body(self, cls: griffe.Class) -> Iterator[str]:
        if bases := [self._homes[base.path] for base in cls.resolved_bases if base.path in self._homes]:
            yield f"It extends {' and '.join(map(self._link, bases))}."
        members = self._members(cls)
        fields = [self._field(cls, each) for each in members if each.is_attribute]
        if fields := [row for row in fields if any(row[1:])]:
            yield _table(("field", "type", "default", "meaning"), fields)
        methods = [each for each in members if each.is_function]
        if lines := [f"- `{self._signature(each, each.name)}`: {_one_line(self._doc(each))}" for each in methods]:
            yield "\n".join(lines)

    def _members(self, cls: griffe.Class) -> list[griffe.Object]:
        """Its own, and those of its private bases. What a public base has is listed there."""
        bases = cls.mro()
        public = [base for base in bases if base.path in self._homes]
        elsewhere = {name for base in public for name in base.all_members}
        members = {name: each for owner in (*reversed(bases), cls) for name, each in owner.members.items()}
        if cls.name in KEYWORDS:
            return [members[name] for name in self._keywords(cls)]
        shown = ONLY[cls.name].split() if cls.name in ONLY else members
        hidden = {*HIDDEN.get(cls.name, "").split(), *elsewhere}
        return [members[name] for name in shown if name not in hidden and not name.startswith("_")]

    def _keywords(self, cls: griffe.Class) -> dict[str, griffe.Attribute]:
        return self._objects["nullspace"][KEYWORDS[cls.name]].final_target.members

    def _field(self, cls: griffe.Class, field: griffe.Attribute) -> tuple[str, ...]:
        written = self._keywords(cls)[field.name] if cls.name in KEYWORDS else field
        doc = _field_doc(field)
        if not doc and (cls.name in KEYWORDS or "property" in field.labels):
            self.undocumented.append(field.path)
        kind = self._type(written.annotation) if written.annotation else ""
        return f"`{field.name}`", _span(kind), _span(_default(field)), _one_line(doc)

    def _doc(self, thing: griffe.Object) -> str:
        if thing.docstring is None:
            self.undocumented.append(thing.path)
        return thing.docstring.value if thing.docstring else ""

    def _signature(self, function: griffe.Function, name: str) -> str:
        parts, kinds = [], griffe.ParameterKind
        for each in function.parameters:
            if function.parent.is_class and each.name in ("self", "cls"):
                continue
            stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(each.kind, "")
            if each.kind is kinds.keyword_only and not any(part.startswith("*") for part in parts):
                parts.append("*")
            default = "" if stars or each.default is None else f" = {each.default}"
            parts.append(f"{stars}{each.name}: {self._type(each.annotation)}{default}")
        returns = "" if function.name == "__init__" else f" -> {self._type(function.returns)}"
        head = f"{'async ' if 'async' in function.labels else ''}{name}("
        flat = f"{head}{', '.join(parts)}){returns}"
        if len(flat) <= 110 or (function.parent.is_class and returns):
            return flat
        return "\n".join([head, *(f"    {part}," for part in parts), f"){returns}"])

    def _type(self, annotation: griffe.Expr | str) -> str:
        """The annotation as text, with each private alias written out."""
        if isinstance(annotation, str):
            return annotation
        text = ""
        for part in annotation.iterate():
            found = self._find(part) if isinstance(part, griffe.ExprName) else None
            is_alias = found is not None and found.is_attribute and not isinstance(found.value, griffe.ExprCall)
            if is_alias and found.path not in self._homes and found.name not in KEPT_ALIASES:
                text += self._type(found.value)
            else:
                text += str(part).lstrip("_")
        return text

    def _find(self, name: griffe.ExprName) -> griffe.Object | None:
        try:
            return _target(self._objects[name.canonical_path])
        except (KeyError, griffe.AliasResolutionError):  # it is of another library
            return None


def _target(member: griffe.Object | griffe.Alias) -> griffe.Object:
    return member.final_target if member.is_alias else member


def _field_doc(field: griffe.Attribute) -> str:
    """Its docstring, the text that it was declared with by `setting`, or the comment at the end of its line."""
    if field.docstring:
        return field.docstring.value
    owner = getattr(importlib.import_module(field.module.path), field.parent.name)
    declared = attrs.fields_dict(owner).get(field.name) if attrs.has(owner) else None
    if declared and "doc" in declared.metadata:
        return declared.metadata["doc"]
    comment = "" if "property" in field.labels else field.source.partition("  # ")[2]
    return comment and f"{comment[0].upper()}{comment[1:]}."


def _default(field: griffe.Attribute) -> str:
    if field.value is None or "class-attribute" not in field.labels:
        return ""
    value = ast.parse(str(field.value), mode="eval").body
    maker = ast.unparse(value.func).removeprefix("attrs.") if isinstance(value, ast.Call) else ""
    if maker not in ("field", "setting", "Factory"):
        return ast.unparse(value)
    given = {each.arg: ast.unparse(each.value) for each in value.keywords}
    positional = ["factory"] if maker == "Factory" else ["doc", "default"]
    given |= dict(zip(positional, map(ast.unparse, value.args), strict=False))
    if factory := given.get("factory"):
        return {"dict": "{}", "list": "[]"}.get(factory, f"{factory}()")
    return given.get("default", "")


def _names(module: griffe.Module) -> list[str]:
    return sorted(module.exports, key=lambda name: (name.lower(), name))


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)


def _span(code: str) -> str:
    return code and f"`{code}`"


def _code(text: str) -> str:
    return f"```python norun\n{text}\n```"


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """A column that is empty in every row is left out."""
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    lines = ["| " + " | ".join(row[index].replace("|", "\\|") for index in used) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(used), *lines[1:]])


if __name__ == "__main__":
    reference = Reference()
    PAGE.write_text(reference.text, encoding="utf-8")
    for path in reference.undocumented:
        print(f"{path} needs a docstring")
