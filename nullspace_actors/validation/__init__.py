"""One description of each input, as an attrs class, gives its strict reader and its JSON Schema."""

from nullspace_actors.validation.fields import InvalidValue, Raw, Unquoted, inside, key_of, resolve, setting
from nullspace_actors.validation.strict import read_exact, read_written

__all__ = ["InvalidValue", "Raw", "Unquoted", "inside", "key_of", "read_exact", "read_written", "resolve", "setting"]
