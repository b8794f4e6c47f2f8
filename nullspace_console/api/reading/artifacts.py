"""An artifact and its versions."""

import orjson
from attrs import frozen

from nullspace_actors.history.codec import decode
from nullspace_actors.history.effects import Wrote
from nullspace_actors.registry import suggest
from nullspace_actors.units import quote, seconds
from nullspace_actors.validation import setting
from nullspace_console.api.problems import Problem
from stores import Connection, Reader, StoredSession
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


def read_artifact(db: Connection, stored: StoredSession, query: ArtifactQuery) -> ArtifactText:
    entries = Reader(db).state(stored).artifacts
    if (entry := entries.get(query.path)) is None:
        raise Problem(404, f"there is no artifact {quote(query.path)}; {suggest(query.path, entries)}")
    if (wanted := query.version or entry.version) > entry.version:
        raise Problem(404, f"the latest version of {quote(entry.path)} is {entry.version}")
    versions: list[ArtifactVersion] = []
    content = ""
    for (body,) in checkpoints.holding(db, stored.id, f'"path":{orjson.dumps(entry.path).decode()}', entry.seq):
        event = decode(body)
        for effect in getattr(event, "effects", ()):
            if isinstance(effect, Wrote) and effect.path == entry.path:
                author = getattr(event, "entity", entry.author)
                versions.append(ArtifactVersion(len(versions) + 1, author, seconds(event.t_ms), len(effect.content)))
                content = effect.content if len(versions) == wanted else content
    chosen = versions[wanted - 1]
    return ArtifactText(entry.path, wanted, chosen.author, chosen.t, content, versions)
