"""Waiting for the answers to commands that are in the store's inbox."""

from collections.abc import Callable

import trio
from attrs import Factory, define

from stores import Writer, commands
from stores.commands import Closing, CommandAnswer
from stores.journal import Batch
from stores.writer import PollResult

_POLL_EVERY_S = 0.1


@define(eq=False)
class _Sender:
    answer: CommandAnswer | None = None
    left_inbox: trio.Event = Factory(trio.Event)


class AwaitedAnswers:
    """This worker's answer comes with its commit. Another's is read once a poll shows that the command has left."""

    def __init__(self, writer: Writer, look_for_sessions: Callable[[], None]) -> None:
        self._writer, self._look_for_sessions = writer, look_for_sessions
        self._waiting: dict[int, set[_Sender]] = {}  # by command; several, if a key is repeated while it waits
        self._has_senders = trio.Event()
        writer.on_commit.append(self._note_commit)
        writer.on_poll.append(self._note_poll)

    async def wait_for(self, command_id: int, patience_s: float) -> CommandAnswer | None:
        """Gives None if there is no answer in time."""
        sender, senders = _Sender(), self._waiting.setdefault(command_id, set())
        senders.add(sender)
        self._has_senders.set()
        give_up_at = trio.current_time() + patience_s
        try:
            while True:
                with trio.move_on_at(give_up_at) as patience:
                    await sender.left_inbox.wait()
                if sender.answer is None:
                    sender.left_inbox = trio.Event()  # the poll may be older than the command
                    sender.answer = await self._writer.store.read(lambda db: commands.answer(db, command_id))
                if sender.answer or patience.cancelled_caught:
                    return sender.answer
        finally:
            senders.remove(sender)
            if not senders:
                del self._waiting[command_id]

    async def keep_looking(self) -> None:
        """Polls often for as long as any sender waits. One task does so for all, so that a backlog adds no work."""
        while True:
            await self._has_senders.wait()
            await trio.sleep(_POLL_EVERY_S)
            if self._waiting:
                self._writer.poll_now()
                self._look_for_sessions()
            else:
                self._has_senders = trio.Event()

    def _note_commit(self, batch: Batch) -> None:
        for _, job in batch.jobs if self._waiting else ():
            if isinstance(job, Closing) and job.has_run:
                for sender in self._waiting.get(job.command_id, ()):
                    sender.answer = job.answer
                    sender.left_inbox.set()

    def _note_poll(self, polled: PollResult) -> None:
        for command_id in self._waiting.keys() - {posted.id for posted in polled.commands}:
            for sender in self._waiting[command_id]:
                sender.left_inbox.set()
