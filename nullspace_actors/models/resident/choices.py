"""What a model may decide for a resident. The docstrings and field docs are what it is told."""

import json
from typing import Any

from attrs import frozen

from nullspace_actors import limits
from nullspace_actors.validation import InvalidValue, resolve, setting

TAG = "action"
AGENDA_CHARS = 16_000
LONGEST_WAIT_S = 365 * 86_400


@frozen(kw_only=True)
class Choice:
    agenda: str | None = setting(
        "Your whole agenda anew: aims, progress, facts to keep. It is all that you remember for long. Null keeps it.",
        None,
        most=AGENDA_CHARS,
    )


@frozen(kw_only=True)
class Publish(Choice):
    """Post a message on the board."""

    text: str = setting("What you say.", most=32_000)
    to: tuple[str, ...] = setting("Whom you address, by name. Empty means everyone.", (), most=100)
    reply_to: int | None = setting("The number of the message that you answer, if any.", None)


@frozen(kw_only=True)
class ReadFile(Choice):
    """Read a shared file."""

    path: str = setting("The path of one of the shared files.", most=limits.PATH_CHARS)


@frozen(kw_only=True)
class CallTool(Choice):
    """Call one of your tools."""

    tool: str
    arguments: str = setting("A JSON object, written out as a string.", "{}", most=32_000)

    def parsed_arguments(self) -> dict[str, Any]:
        """Strict schemas cannot describe an object with open keys, hence the string."""
        try:
            arguments = json.loads(self.arguments)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            raise InvalidValue("must hold one JSON object", "arguments")
        return dict(resolve(arguments))


@frozen(kw_only=True)
class Replan(Choice):
    """Take a new direction: give a new agenda, and do nothing else."""

    def __attrs_post_init__(self) -> None:
        if self.agenda is None:
            raise InvalidValue("is needed", "agenda")


@frozen(kw_only=True)
class Pause(Choice):
    """Sleep. A message to you wakes you sooner."""

    seconds: int | None = setting("How long, or null to sleep until a message.", None, least=1, most=LONGEST_WAIT_S)
    reason: str = setting("Why.", "", most=2_000)


def choices(*, with_tools: bool) -> dict[str, type[Choice]]:
    tools: dict[str, type[Choice]] = {"call_tool": CallTool} if with_tools else {}
    return {"speak": Publish, "read_artifact": ReadFile, **tools, "choose_next": Replan, "wait": Pause}
