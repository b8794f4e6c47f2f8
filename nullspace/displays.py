"""How results reach the code that displays them in a notebook.

Tables, transcripts and figures are the console's work, and it is a layer above the results. So a result asks for its
display by name, and the console's module registers it when it is first asked for.
"""

from collections.abc import Callable
from typing import Any

from nullspace_actors.registry import Registry

DISPLAYS: Registry[Callable[..., Any]] = Registry("display", modules=["nullspace_console.notebook"])
