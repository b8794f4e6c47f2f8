"""Bugs in a resident's adapter that the default search must find directly, and correct adapters that it must pass."""

import contextlib

import pytest
import trio

from nullspace.residents import CannotSay, Continue, Done, Found, NotFound, Wait
from nullspace.testing import TrialFailed, run_resident, sweep, under_faults, wire

POSTS = ["first", "second"]


class Forum:
    def __init__(self):
        self.posts = []

    async def post(self, key):
        if key not in self.posts:
            self.posts.append(key)

    async def send(self, publication):
        await self.post(publication.key)

    async def look_up(self, publication):
        return Found() if publication.key in self.posts else NotFound()

    def times(self, publication):
        return self.posts.count(publication.key)


class Poster:
    posts = POSTS

    def __init__(self, forum):
        self.forum = forum

    async def decide(self, context):
        left = self.posts[context.agenda.get("posted", 0) :]
        return Continue(left[0]) if left else Wait()

    async def execute_step(self, context, post):
        await self.publish(context, post)
        return Done(agenda={"posted": POSTS.index(post) + 1})

    async def publish(self, context, post):
        await context.guard.publish(post, key=post)


class SendsFirst(Poster):
    async def publish(self, context, post):
        self.forum.posts.append(post)
        await super().publish(context, post)


class IgnoresErrors(Poster):
    async def publish(self, context, post):
        with contextlib.suppress(BaseException):
            await super().publish(context, post)


class PostsAfterTheStop(Poster):
    async def publish(self, context, post):
        with contextlib.suppress(trio.Cancelled):
            await context.sleep(1)
        await self.forum.post(post)


class RemembersInMemory(Poster):
    def __init__(self, forum):
        super().__init__(forum)
        self.posted = set()

    async def publish(self, context, post):
        if post not in self.posted:
            self.posted.add(post)
            self.forum.posts.append(post)


class KeysByDecision(Poster):
    async def publish(self, context, post):
        await context.guard.publish(post, key=f"{post}{'+' * (context.decision - POSTS.index(post) - 1)}")


class KeepsItsLock(Poster):
    def __init__(self, forum):
        super().__init__(forum)
        self.turn = trio.Semaphore(1)

    async def publish(self, context, post):
        await self.turn.acquire()
        await super().publish(context, post)
        self.turn.release()


class RetryingForum(Forum):
    async def send(self, publication):
        if publication.key in self.posts:
            return None
        for _ in range(2):
            with contextlib.suppress(ConnectionError):
                await wire("request")
                self.posts.append(publication.key)
                return await wire("reply")
        raise ConnectionError


class HopefulForum(Forum):
    async def look_up(self, publication):
        return Found()


class ForumThatSwallowsInLookUp(Forum):
    async def look_up(self, publication):
        with contextlib.suppress(BaseException):
            await trio.sleep(0.5)
        return await super().look_up(publication)


class SlowSilentForum(Forum):
    async def send(self, publication):
        await trio.sleep(1)
        self.posts.append(publication.key)
        await trio.sleep(1)

    async def look_up(self, publication):
        return CannotSay()


def trial_of(runtime, receiver, says_what_arrived=True):
    async def trial():
        forum = receiver()
        arrived = forum.times if says_what_arrived else None
        await run_resident(lambda: runtime(forum), receivers={"board": forum}, arrived=arrived)
        assert forum.posts == POSTS

    return trial


@pytest.mark.parametrize(
    ("runtime", "receiver", "invariant", "kinds"),
    [
        (SendsFirst, Forum, "at-most-one-effect", ["cancel"]),
        (IgnoresErrors, Forum, "cancel-propagates", ["cancel"]),
        (PostsAfterTheStop, Forum, "cancel-propagates", ["cancel"]),
        (RemembersInMemory, Forum, "assertion", ["crash"]),
        (KeysByDecision, Forum, "assertion", ["stop"]),
        (KeepsItsLock, Forum, "no-deadlock", ["stop"]),
        (Poster, RetryingForum, "at-most-one-effect", ["lose"]),
        (Poster, HopefulForum, "at-most-one-effect", ["crash"]),
        (Poster, ForumThatSwallowsInLookUp, "cancel-propagates", ["crash", "cancel"]),
    ],
)
def test_the_guided_sweep_finds_the_bug(runtime, receiver, invariant, kinds):
    with pytest.raises(TrialFailed) as found:
        under_faults(seeds=0)(trial_of(runtime, receiver))()
    failure = found.value.failure
    assert (failure.violation.invariant, [fault.kind for fault in failure.faults]) == (invariant, kinds)


@pytest.mark.parametrize("says_what_arrived", [True, False])
def test_a_receiver_that_waits_before_it_posts_and_cannot_say_is_correct(says_what_arrived):
    under_faults(seeds=0, without="cancel, stop")(trial_of(Poster, SlowSilentForum, says_what_arrived))()


def test_the_guided_sweep_leaves_the_user_every_outcome_of_the_full_one_in_far_fewer_runs():
    outcomes = []

    async def trial():
        calls = []

        class Watched(Poster):
            posts = POSTS[:1]

            async def execute_step(self, context, post):
                calls.append((post, context.interrupted_step, tuple(each.delivery for each in context.publications)))
                return await super().execute_step(context, post)

        class WatchedForum(Forum):
            async def send(self, publication):
                calls.append("send")
                await super().send(publication)

            async def look_up(self, publication):
                calls.append("look_up")
                return await super().look_up(publication)

        forum = WatchedForum()
        await run_resident(lambda: Watched(forum), receivers={"board": forum})
        outcomes.append(tuple(calls))

    sweep(trial)
    full = outcomes[:]
    outcomes.clear()
    under_faults(seeds=0)(trial)()
    assert set(full) <= set(outcomes)
    assert len(outcomes) < len(full) / 2
