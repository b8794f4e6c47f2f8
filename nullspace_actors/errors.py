"""The ways in which the runtime says no. Their messages are written for the user."""

from nullspace_actors.flags import in_python


class _ForUsers(Exception):
    """If its message names flags, a note gives their keywords. Tracebacks show it, and the command line does not."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        if args and (note := in_python(str(args[0]))):
            self.add_note(note)


class BadInput(_ForUsers, ValueError):
    """A file, flag or argument is wrong, and nothing was changed. The command line exits with 2."""


class CannotContinue(_ForUsers, RuntimeError):
    """The work cannot go on for now, and all that was committed is safe. The command line exits with 1."""


class Conflict(BadInput):
    """The request is well formed, but something that is already stored rules it out."""


class HoldsRun(BadInput):
    """A new run was given a store that already has one."""


class Damaged(BadInput):
    """Something that was stored cannot be read back."""


class UnknownSession(BadInput):
    """There is no session of that name."""


class SessionDeleted(UnknownSession):
    """The session was deleted while something was being done with it."""

    def __init__(self, message: str = "the session has been deleted") -> None:
        super().__init__(message)


class CommandRefused(Conflict):
    """The session cannot do what was asked, as when it has ended or has no entity of that name."""


class Unanswered(CannotContinue):
    """The command is durable, but the process that runs the session has not carried it out yet."""

    def __init__(self, message: str = "the command is stored, and its session has yet to carry it out") -> None:
        super().__init__(message)


class NoReply(CannotContinue):
    """Nothing more is due in a session, so no reply will come.

    `reason` is the session's, or else `not_active`, `out_of_tries` or `deleted`. It is None if nobody chose to speak.
    """

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason


class Forbidden(BadInput):
    """The worker knows the token, which does not allow the request."""
