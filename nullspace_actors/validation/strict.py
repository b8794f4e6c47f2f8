"""Reads data into attrs classes, with none of the coercions that cattrs makes by default.

There are two readers. The exact one, for a mind's output, takes JSON types as they are. The written one, for
what people type, lets the field decide what a bare word means, takes one item for a list of one, and understands
durations and dollars. A class may name a `shorthand` field, which a value that is no mapping then fills, or do
its own reading in a `from_written` class method.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
import cattrs
import cattrs.cols
from cattrs.gen import make_dict_structure_fn, override

from nullspace_actors.errors import BadInput
from nullspace_actors.registry import suggest
from nullspace_actors.units import Credits, Millis, parse_credits, parse_duration, quote
from nullspace_actors.validation.fields import InvalidValue, Raw, Step, Unquoted, describe, key_of, resolve, whole_text

Value = TypeVar("Value")
Hook = Callable[[Any, Any], Any]

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_exact(data_type: type[Value], data: object) -> Value:
    """Raises `InvalidValue`."""
    return _read(_converter(False), data_type, data)


def read_written(data_type: Any, data: object) -> Any:
    """Raises `InvalidValue`."""
    return _read(_converter(True), data_type, data)


def read_written_field(field: Any, data: object) -> Any:
    """One field of an attrs class, as reading the whole class would give it, without its validator."""
    if not _means_default(field, data):
        return read_written(field.type, data)
    return field.default.factory() if isinstance(field.default, attrs.Factory) else field.default  # type: ignore[arg-type]


def _means_default(field: Any, data: object) -> bool:
    return is_null(data) and field.default is not attrs.NOTHING


def is_union(data_type: object) -> bool:
    return get_origin(data_type) in (Union, UnionType)


def is_null(value: object) -> bool:
    return value is None or (type(value) is Unquoted and value.value is None)


def refuse_unknown_keys(data: dict[Any, Any], known: Any) -> None:
    for key in data:
        if key not in known:
            cut_short = isinstance(data[key], Unquoted) and not data[key].text
            advice = " (inside { }, text that holds a comma needs quotes)" if cut_short else ""
            raise InvalidValue(f"unknown key {quote(key)}; {suggest(str(key), known)}{advice}", str(key))


def _read(converter: cattrs.Converter, data_type: type[Value], data: object) -> Value:
    try:
        return converter.structure(data, data_type)
    except (cattrs.BaseValidationError, ValueError) as error:
        raise _first_invalid_value(error, ()) from None


def _first_invalid_value(error: BaseException, path: tuple[Step, ...]) -> BaseException:
    if isinstance(error, cattrs.ClassValidationError | cattrs.IterableValidationError):
        placed, unplaced = error.group_exceptions()
        if not placed:
            return _first_invalid_value(unplaced[0], path)
        inner, note = placed[0]
        return _first_invalid_value(inner, (*path, key_of(note.name) if hasattr(note, "name") else note.index))
    if isinstance(error, InvalidValue):
        return InvalidValue(error.cause, *path, *error.path)
    return InvalidValue(str(error.args[0] if error.args else error), *path)


@cache
def _converter(written: bool) -> cattrs.Converter:
    converter = cattrs.Converter()
    leaves: dict[object, Hook] = {
        str: _text,
        int: _written_whole_number if written else _whole_number,
        float: _number,
        bool: _written_truth if written else _truth,
        Millis: _measure(parse_duration) if written else _whole_number,
        Credits: _measure(parse_credits) if written else _whole_number,
        Raw: lambda value, _: value,
        Any: lambda value, _: resolve(value),
    }
    for leaf, hook in leaves.items():
        converter.register_structure_hook_func(lambda data_type, leaf=leaf: data_type == leaf, hook)  # type: ignore[misc]
        if leaf in (str, int, float, bool):
            converter.register_structure_hook(leaf, hook)
    register = converter.register_structure_hook_factory
    register(_is_a(tuple, list), lambda data_type: _list_hook(data_type, converter, written))
    register(_is_a(dict), lambda data_type: _mapping_hook(data_type, converter))
    register(_is_a(Literal), lambda data_type: _choice_hook(data_type, written))
    register(is_union, lambda data_type: _union_hook(data_type, converter))
    register(attrs.has, lambda data_type: _class_hook(data_type, converter, written))
    return converter


def _is_a(*origins: object) -> Callable[[Any], bool]:
    return lambda data_type: get_origin(data_type) in origins


def _text(value: object, _type: object) -> str:
    if type(value) is str and value.isascii():
        return value
    return value.text if type(value) is Unquoted else whole_text(value)


def _plain(value: object) -> object:
    return value.value if type(value) is Unquoted else value


def _whole_number(value: object, _type: object) -> int:
    number = _plain(value)
    if type(number) is not int:
        raise InvalidValue(f"expected a whole number, got {describe(value)}")
    if abs(number) >= 2**63:
        raise InvalidValue("the number is too large")
    return number


def _written_whole_number(value: object, data_type: object) -> int:
    """Programs that write files give `2.0` and `"2"` for 2."""
    number = _plain(value)
    if (type(number) is float and number.is_integer() and abs(number) < 2**53) or (
        type(number) is str and re.fullmatch(r"-?[0-9]{1,18}", number)
    ):
        return int(number)
    return _whole_number(value, data_type)


def _number(value: object, data_type: object) -> float:
    number = _plain(value)
    if type(number) is int:
        return float(_whole_number(number, data_type))
    if not isinstance(number, float) or not math.isfinite(number):
        raise InvalidValue(f"expected a number, got {describe(value)}")
    return float(number)


def _truth(value: object, _type: object) -> bool:
    if not isinstance(truth := _plain(value), bool):
        raise InvalidValue(f"expected true or false, got {describe(value)}")
    return truth


def _written_truth(value: object, data_type: object) -> bool:
    return _truth(_TRUTHS.get(value.lower(), value) if isinstance(value, str) else value, data_type)


def _measure(parse: Callable[[str | float], int]) -> Hook:
    def hook(value: object, _type: object) -> int:
        if type(value) is Unquoted:
            return parse(value.text)
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            return parse(value)
        raise InvalidValue(f"expected a number or text, got {describe(value)}")

    return hook


def _choice_hook(data_type: Any, written: bool) -> Hook:
    choices = get_args(data_type)

    def hook(value: object, _type: object) -> object:
        for choice in choices:
            given = value.text if type(value) is Unquoted and isinstance(choice, str) else _plain(value)
            if type(given) is type(choice) and (
                given == choice or (written and f"{given}".lower() == f"{choice}".lower())
            ):
                return choice
        raise InvalidValue(f"expected one of {', '.join(map(str, choices))}; got {describe(value)}")

    return hook


def _list_hook(data_type: Any, converter: cattrs.Converter, written: bool) -> Hook:
    build, (item, *_) = get_origin(data_type), get_args(data_type)
    read_items = cattrs.cols.list_structure_factory(list[item], converter)  # type: ignore[valid-type]

    def hook(value: object, _type: object) -> object:
        if not isinstance(value, list | tuple):
            if not written or isinstance(value, dict):
                raise InvalidValue(f"expected a list, got {describe(value)}")
            value = [value]
        return build(read_items(value, data_type))

    return hook


def _mapping_hook(data_type: Any, converter: cattrs.Converter) -> Hook:
    read_pairs = cattrs.cols.mapping_structure_factory(data_type, converter)
    return lambda value, _: read_pairs(as_mapping(value), data_type)


def as_mapping(value: object) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise InvalidValue(f"expected a mapping of keys to values, got {describe(value)}")
    return value


def _union_hook(data_type: Any, converter: cattrs.Converter) -> Hook:
    """The first member that fits wins, and the last one's complaint is the error."""
    *earlier, last = [member for member in get_args(data_type) if member is not NoneType]
    optional = NoneType in get_args(data_type)

    def hook(value: object, _type: object) -> object:
        if optional and is_null(value):
            return None
        for member in earlier:
            try:
                return converter.structure(value, member)
            except (cattrs.BaseValidationError, BadInput):
                continue
        return converter.structure(value, last)

    return hook


def _class_hook(data_type: Any, converter: cattrs.Converter, written: bool) -> Hook:
    if written and hasattr(data_type, "from_written"):
        return lambda value, _: data_type.from_written(value)
    fields = {
        key_of(f.name): f for f in attrs.fields(attrs.resolve_types(data_type)) if f.init and "hidden" not in f.metadata
    }
    required = [key for key, field in fields.items() if field.default is attrs.NOTHING]
    shorthand = getattr(data_type, "shorthand", None) if written else None
    hooks = {
        field.name: override(rename=key, struct_hook=converter.get_structure_hook(field.type or Any))
        for key, field in fields.items()
    }
    build = make_dict_structure_fn(data_type, converter, **hooks)  # type: ignore[arg-type]

    def hook(value: object, _type: object) -> object:
        data = value if isinstance(value, dict) else {shorthand: value} if shorthand else as_mapping(value)
        if not data.keys() <= fields.keys():
            refuse_unknown_keys(data, fields)
        for key in required:
            if key not in data:
                raise InvalidValue(f"{key!r} is missing")
        if written or None in data.values():
            data = {key: item for key, item in data.items() if not _means_default(fields[key], item)}
        return build(data, data_type)

    return hook
