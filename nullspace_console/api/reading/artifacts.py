"""An artifact and its versions."""

from collections.abc import Iterator

import orjson
from attrs import frozen

from nullspace.live.reading.history import StoredHistory
from nullspace.live.reading.rows import RowFilter
from nullspace_actors.history.base import Event
from nullspace_actors.history.codec import decode
from nullspace_actors.history.effects import Wrote
from nullspace_actors.registry import suggest
from nullspace_actors.state.rows import ArtifactEntry
from nullspace_actors.units import quote, seconds
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from stores.hosting import checkpoints


@frozen(kw_only=True)
class ArtifactQuery:
    path: str = setting("Such as /room/plan.md.")
    version: int | None = setting("The default is the latest.", None, least=1)


@frozen
class ArtifactVersion:
    version: int
    author: str
    t: float
    chars: int


@frozen
class ArtifactText:
    path: str
    version: int
    author: str
    t: float
    content: str
    versions: list[ArtifactVersion]


def read_artifact(history: StoredHistory, query: ArtifactQuery) -> ArtifactText:
    entries = history.state_at(history.last).artifacts
    if (entry := entries.get(query.path)) is None:
        raise Problem(404, f"there is no artifact {quote(query.path)}; {suggest(query.path, entries)}")
    if (wanted := query.version or entry.version) > entry.version:
        raise Problem(404, f"the latest version of {quote(entry.path)} is {entry.version}")
    writes = list(_writes(history, entry))
    seq, chosen = writes[wanted - 1]
    earlier_in_event = sum(other == seq for other, _ in writes[: wanted - 1])
    content = contents_written(history.event(seq), entry.path)[earlier_in_event]
    return ArtifactText(entry.path, wanted, chosen.author, chosen.t, content, [version for _, version in writes])


def _writes(history: StoredHistory, entry: ArtifactEntry) -> Iterator[tuple[int, ArtifactVersion]]:
    """Each version, with the number of the event that wrote it."""
    covered, number = history.covered(), 0
    for seq, rows in history.indexed(RowFilter(tables="artifacts"), 0, covered):
        for row in rows:
            if row["path"] == entry.path:
                number = row["version"]
                yield seq, ArtifactVersion(number, row["author"], row["t"], row["chars"])
    stored_path = f'"path":{orjson.dumps(entry.path).decode()}'
    for seq, body in checkpoints.holding(history.db, history.session_id, stored_path, covered, entry.seq):
        event = decode(body)
        for content in contents_written(event, entry.path):
            number += 1
            author = getattr(event, "entity", entry.author)
            yield seq, ArtifactVersion(number, author, seconds(event.t_ms), len(content))


def contents_written(event: Event, path: str) -> list[str]:
    return [each.content for each in getattr(event, "effects", ()) if isinstance(each, Wrote) and each.path == path]
