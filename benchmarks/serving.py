"""A real worker process on one core, for the benchmarks that measure it from outside."""

import contextlib
import os
import subprocess
import sys
import time

import httpx2
import psutil

from benchmarks.workload import AGENTS, line


def ring(**more):
    """Five entities, each of which always addresses the next."""
    return [
        {"name": name, "repeat": True, "script": [{"action": "speak", "to": [following], "text": line(0, 0)}], **more}
        for name, following in zip(AGENTS, [*AGENTS[1:], AGENTS[0]], strict=True)
    ]


class Server:
    def __init__(self, process):
        url, _, token = process.stdout.readline().strip().partition("#token=")
        self.process = psutil.Process(process.pid)
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(base_url=f"{url}api/", headers=headers, timeout=600, verify=False, trust_env=False)

    def get(self, path, /, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post(self, path, /, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def megabytes(self):
        return round(self.process.memory_info().rss / 2**20)

    def cpu_percent(self, for_s):
        self.process.cpu_percent()
        time.sleep(for_s)
        return self.process.cpu_percent()


@contextlib.contextmanager
def serving(db, *flags):
    command = [sys.executable, "-m", "nullspace_console", "serve", "--db", db, "--port", "0", "--log-level", "warning"]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            os.sched_setaffinity(process.pid, {max(os.sched_getaffinity(0))})
            yield Server(process)
        finally:
            process.terminate()


def elapsed_ms(work):
    started = time.perf_counter()
    work()
    return round((time.perf_counter() - started) * 1000, 1)
