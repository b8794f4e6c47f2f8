"""Between attrs values and stored JSON. A field is stored under its name unless `stored_as` gives another key.

In writing, orjson walks the lists and mappings, and cattrs is asked only for the fields of each attrs value. Left to
itself, cattrs would walk them in Python, and compile a function for every class that could occur.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import attrs
import cattrs
import orjson
from cattrs.fns import identity
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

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
    as_they_are: Any = {
        field.name: override(rename=field.metadata.get("stored_as") or key_of(field.name), unstruct_hook=identity)
        for field in attrs.fields(cls)
        if field.init
    }
    return make_dict_unstructure_fn(cls, converter, _cattrs_omit_if_default=True, **as_they_are)


def _keys(cls: type) -> dict[str, Any]:
    return {f.name: override(rename=f.metadata["stored_as"]) for f in attrs.fields(cls) if "stored_as" in f.metadata}


def _has_keys(cls: type) -> bool:
    return attrs.has(cls) and bool(_keys(cls))


converter.register_structure_hook_factory(_has_keys, lambda cls: make_dict_structure_fn(cls, converter, **_keys(cls)))
