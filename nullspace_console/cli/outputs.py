"""Files that a command writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nullspace_actors.errors import BadInput
from stores.files import is_database


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Opens a file that replaces the old one only once it is whole. A store is never replaced."""
    is_stream = path.exists() and not path.is_file()
    target = path if is_stream else path.resolve()
    draft = target if is_stream else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        if target.is_file() and is_database(target):
            raise BadInput(f"{path} is a database, and will not be overwritten; choose another path")
        target.parent.mkdir(parents=True, exist_ok=True)
        out = draft.open("wb")
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
    try:
        with out:
            yield out
        if not is_stream:
            draft.replace(target)
    finally:
        if not is_stream:
            draft.unlink(missing_ok=True)
