"""Files that a command writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nullspace_actors.errors import BadInput

_SQLITE = b"SQLite format 3\0"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What was there stays until the new file is whole. A store is never replaced."""
    is_stream = path.exists() and not path.is_file()
    target = path if is_stream else path.resolve()
    draft = target if is_stream else target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
    try:
        if target.is_file():
            with target.open("rb") as earlier:
                if earlier.read(len(_SQLITE)) == _SQLITE or target.name.endswith(("-wal", "-shm")):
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
