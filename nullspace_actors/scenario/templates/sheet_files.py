"""Finding and reading the table that `personas` or `cases` gives."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from nullspace_actors.errors import BadInput
from nullspace_actors.scenario.document import decode_text, read_limited
from nullspace_actors.scenario.templates.delimited import read_delimited
from nullspace_actors.scenario.templates.records import read_json, read_list
from nullspace_actors.scenario.templates.sheets import Sheet, Wanted
from nullspace_actors.units import quote
from nullspace_actors.validation import read_written

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
}


@frozen
class SheetFiles:
    """The tables in a scenario's folder. Each is read once, so all of a sweep's cells see the same."""

    folder: Path | None  # None where no file may be read
    _texts: dict[str, str] = Factory(dict)
    checksums: dict[str, str] = Factory(dict)  # the SHA-256 of each file that has been read

    def read(self, written: Any, wanted: Wanted) -> Sheet:
        """`written` is a file's path, or the rows themselves. Raises `BadInput`."""
        if isinstance(written, list | tuple):
            return read_list(f"the list of {wanted.noun}s", written, wanted)
        name: str = read_written(str, written)
        if self.folder is None:
            raise BadInput(f"a scenario that is sent to a worker cannot read {quote(name)}, or any file")
        path = self.folder / name.replace("\\", "/")
        if name not in self._texts:
            raw = read_limited(_checked(name, path, self.folder))
            self._texts[name], self.checksums[name] = decode_text(str(path), raw), sha256(raw).hexdigest()
        return _READERS.get(path.suffix.lower(), read_delimited)(str(path), self._texts[name], wanted)


def _checked(name: str, path: Path, folder: Path) -> Path:
    try:
        real = path.resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"cannot read {quote(name)}: {error}") from None
    if not real.is_relative_to(folder.resolve()):
        raise BadInput(f"{quote(name)} is outside the scenario's folder; copy the file into it")
    if real.suffix.lower() not in _READERS:
        raise BadInput(f"{quote(name)} is not a .csv, .tsv, .txt, .json or .jsonl file; save a sheet as CSV UTF-8")
    if not real.is_file():
        raise BadInput(f"there is no file at {path}")
    return real
