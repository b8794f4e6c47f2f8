"""The converter between stored JSON and attrs values. A field is stored under its name unless `stored_as` gives one."""

from typing import Annotated, Any

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

converter = cattrs.Converter(omit_if_default=True, detailed_validation=False)

JsonObject = Annotated[dict[str, Any], "JSON"]
JsonRows = Annotated[list[list[Any]], "JSON"]
"""Data that is JSON already, and may be large, so it is stored without a walk through it."""
converter.register_unstructure_hook_func(lambda kind: kind in (JsonObject, JsonRows), lambda data: data)


def stored_as(key: str, default: Any) -> Any:
    """A field whose key in a store differs from its name, as it must once a released field is renamed."""
    return attrs.field(default=default, metadata={"stored_as": key})


def _keys(cls: type) -> dict[str, Any]:
    return {f.name: override(rename=f.metadata["stored_as"]) for f in attrs.fields(cls) if "stored_as" in f.metadata}


def _has_keys(cls: type) -> bool:
    return attrs.has(cls) and bool(_keys(cls))


converter.register_unstructure_hook_factory(
    _has_keys, lambda cls: make_dict_unstructure_fn(cls, converter, _cattrs_omit_if_default=True, **_keys(cls))
)
converter.register_structure_hook_factory(_has_keys, lambda cls: make_dict_structure_fn(cls, converter, **_keys(cls)))
