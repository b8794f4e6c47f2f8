"""Answers to commands, handed to their senders by the commit that stores them."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio
from attrs import Factory, define

from stores import Writer
from stores.commands import Closing, CommandAnswer
from stores.journal import Batch


@define(eq=False)
class AwaitedAnswer:
    answer: CommandAnswer | None = None
    arrived: trio.Event = Factory(trio.Event)


class AwaitedAnswers:
    def __init__(self, writer: Writer) -> None:
        self._waiting: dict[int, set[AwaitedAnswer]] = {}  # by command; several, if a key is repeated while it waits
        writer.on_commit.append(self._note_commit)

    @contextmanager
    def watching(self, command_id: int) -> Iterator[AwaitedAnswer]:
        """Gets the command's answer if this worker commits it during the block."""
        awaited, waiting = AwaitedAnswer(), self._waiting.setdefault(command_id, set())
        waiting.add(awaited)
        try:
            yield awaited
        finally:
            waiting.remove(awaited)
            if not waiting:
                del self._waiting[command_id]

    def _note_commit(self, batch: Batch) -> None:
        for _, job in batch.jobs if self._waiting else ():
            if isinstance(job, Closing) and job.has_run:
                for awaited in self._waiting.get(job.command_id, ()):
                    awaited.answer = job.answer
                    awaited.arrived.set()
