"""An app that hosts a session for each user in its own process, with a listener on each and a bot that answers at once.

`paced` sends messages to random users on a fixed schedule, however late the replies are, and times each reply from
when its message was due. `busy` has each user speak again as soon as the reply has come. With neither, it runs both.
"""

import argparse
import asyncio
import gc
import json
import random
import resource
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import trio

import nullspace
from benchmarks.processes import figures
from stores.file_driver import FileDriver

BOT = {"name": "Bot", "heartbeat": "never", "mind": "echo"}
CHAT = nullspace.build_scenario(until={"forever": True}, session={"wake_gap": 0}, entities=[BOT])
CREATED_AT_ONCE = 50


async def echo(observation):
    heard = [message for message in observation.messages if message.sender != "Bot"]
    return nullspace.Speak(text="I hear you.", reply_to=heard[-1].id)


class OnAsyncio:
    sleep, Event = staticmethod(asyncio.sleep), asyncio.Event

    @staticmethod
    @asynccontextmanager
    async def tasks():
        """Gives a function that starts a task. The tasks are cancelled when the block ends."""
        running = set()

        def start(function, *arguments):
            running.add(task := group.create_task(function(*arguments)))
            task.add_done_callback(running.discard)

        async with asyncio.TaskGroup() as group:
            yield start
            for task in running:
                task.cancel()


class OnTrio:
    sleep, Event = staticmethod(trio.sleep), trio.Event

    @staticmethod
    @asynccontextmanager
    async def tasks():
        async with trio.open_nursery() as nursery:
            yield nursery.start_soon
            nursery.cancel_scope.cancel()


class User:
    def __init__(self, session):
        self.session = session
        self.due = {}  # by text, when each message that the listener has not seen was due
        self.unanswered = {}  # the same, by message id
        self.on_reply = None


class App:
    def __init__(self, loop, options):
        self.loop, self.options = loop, options
        self.users, self.took_s, self.sent = [], [], 0

    async def run(self, path):
        async with nullspace.open_worker(path, minds={"echo": echo}) as worker, self.loop.tasks() as start:
            began, numbers = time.perf_counter(), iter(range(self.options.sessions))
            for _ in range(CREATED_AT_ONCE):
                start(self.sign_up, worker, numbers, start)
            await self.until(lambda: len(self.users) == self.options.sessions)
            for _ in range(2):  # reads are served in order, so after these every listener has caught up
                await self.users[-1].session.status()
            created_s = time.perf_counter() - began
            await self.loop.sleep(1)
            began, cpu_s, trips = time.perf_counter(), time.process_time(), Trips.count
            await getattr(self, self.options.load)(start)
            await self.until(lambda: len(self.took_s) == self.sent)
            took_s, cpu_s, trips = time.perf_counter() - began, time.process_time() - cpu_s, Trips.count - trips
        cuts = statistics.quantiles(self.took_s, n=100)
        return {
            "messages_per_s": round(self.sent / took_s),
            "p50_ms": round(cuts[49] * 1000, 1),
            "p99_ms": round(cuts[98] * 1000, 1),
            "cpu_ms_per_message": round(cpu_s / self.sent * 1000, 3),
            "store_trips_per_message": round(trips / self.sent, 2),
            "created_per_s": round(self.options.sessions / created_s),
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        }

    async def sign_up(self, worker, numbers, start):
        for number in numbers:
            self.users.append(user := User(await worker.create(CHAT, name=f"user-{number}")))
            start(self.listen, user)

    async def listen(self, user):
        async for message in user.session.messages():
            if message.sender != "Bot":
                user.unanswered[message.id] = user.due.pop(message.text)
                continue
            for answered in [each for each in user.unanswered if each <= message.reply_to]:
                self.took_s.append(time.perf_counter() - user.unanswered.pop(answered))
            if user.on_reply is not None:
                user.on_reply.set()

    async def say(self, user, due):
        self.sent += 1
        user.due[text := f"This is message number {self.sent}."] = due
        await user.session.say(text, to="Bot", sender="Ann")

    async def paced(self, start):
        chance, began = random.Random(1), time.perf_counter()
        for number in range(self.options.rate * self.options.seconds):
            due = began + number / self.options.rate
            if (early_s := due - time.perf_counter()) > 0:
                await self.loop.sleep(early_s)
            start(self.say, chance.choice(self.users), due)
        await self.loop.sleep(0.01)

    async def busy(self, start):
        ends_at = time.perf_counter() + self.options.seconds

        async def converse(user):
            while (now := time.perf_counter()) < ends_at:
                user.on_reply = self.loop.Event()
                await self.say(user, now)
                await user.on_reply.wait()

        for user in self.users:
            start(converse, user)
        await self.loop.sleep(self.options.seconds)

    async def until(self, is_done):
        while not is_done():
            await self.loop.sleep(0.01)


class Trips(FileDriver):
    """Counts the trips to the store's thread. Each is one commit or one read."""

    count = 0
    run_uncounted = FileDriver.run

    async def run(self, work):
        Trips.count += 1
        return await Trips.run_uncounted(self, work)


def measure(options):
    FileDriver.run = Trips.run
    if not options.default_gc:
        gc.set_threshold(200, 2, 30_000)  # as docs/embedding.md advises
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "app.db")
        if options.loop == "trio":
            return trio.run(App(OnTrio, options).run, path)
        return asyncio.run(App(OnAsyncio, options).run(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", nargs="?", choices=["paced", "busy"])
    parser.add_argument("--loop", choices=["asyncio", "trio"], default="asyncio")
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--rate", type=int, default=500, help="messages a second, when paced")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--default-gc", action="store_true", help="leave the garbage collector as Python sets it")
    options = parser.parse_args()
    if options.load:
        return print(json.dumps(measure(options)))
    size = ("--sessions", options.sessions, "--rate", options.rate, "--seconds", options.seconds)
    results = {"paced": figures("embedding", "paced", *size)}
    results["paced_with_default_gc"] = figures("embedding", "paced", *size, "--default-gc")
    runs = {"asyncio": [], "trio": []}
    for loop in [*runs] * 3:  # they take turns, so that a change in the machine's speed touches both alike
        runs[loop].append(figures("embedding", "busy", "--loop", loop, "--sessions", 100, "--seconds", 5))
    results |= {loop: sorted(each, key=lambda run: run["messages_per_s"])[1] for loop, each in runs.items()}
    results["share_of_trio"] = round(results["asyncio"]["messages_per_s"] / results["trio"]["messages_per_s"], 2)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
