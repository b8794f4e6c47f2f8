"""Between attrs values and stored JSON. A field is stored under its name unless `stored_as` gives another key.

cattrs reads. For writing, orjson walks the lists and mappings itself and asks only for each attrs value's fields. That
is quicker than cattrs, which would also spend half a millisecond on compiling for each class.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import attrs
import cattrs
import orjson
from cattrs.gen import make_dict_structure_fn, override

converter = cattrs.Converter(detailed_validation=False)


def stored_as(key: str, default: Any) -> Any:
    """A field whose key in a store differs from its name, as it must once a released field is renamed."""
    return attrs.field(default=default, metadata={"stored_as": key})


def to_json(value: object) -> bytes:
    return orjson.dumps(value, stored_fields)


def stored_fields(value: Any) -> dict[str, Any]:
    """An attrs value's fields by their keys, without those that have their default."""
    return fields_writer(value.__class__)(value)


@cache
def fields_writer(cls: type, key_of: Callable[[str], str] = str) -> Callable[[object], dict[str, Any]]:
    """What gives the `stored_fields` of that class. `key_of` makes a key of a field's name."""
    layout = [
        (field.name, field.metadata.get("stored_as") or key_of(field.name), _default_of(field))
        for field in attrs.fields(cls)
        if field.init
    ]

    def write(value: object) -> dict[str, Any]:
        data = {}
        for name, key, default in layout:
            each = getattr(value, name)
            if each != default:
                data[key] = each
        return data

    return write


def _default_of(field: Any) -> object:
    return field.default.factory() if isinstance(field.default, attrs.Factory) else field.default  # type: ignore[arg-type]


def _keys(cls: type) -> dict[str, Any]:
    return {f.name: override(rename=f.metadata["stored_as"]) for f in attrs.fields(cls) if "stored_as" in f.metadata}


def _has_keys(cls: type) -> bool:
    return attrs.has(cls) and bool(_keys(cls))


converter.register_structure_hook_factory(_has_keys, lambda cls: make_dict_structure_fn(cls, converter, **_keys(cls)))
