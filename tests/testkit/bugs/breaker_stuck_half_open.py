"""A circuit breaker lets one probe through after a failure. The probe is cancelled, and no other ever follows."""

from contextlib import suppress

import httpx2
import trio

from nullspace.testing import WireTransport, run_task

REPORT = "https://github.com/wshobson/maverick-mcp/issues/272"
FOUND_AS = "assertion"

COOL_DOWN = 30


class CircuitOpenError(Exception):
    pass


class Breaker:
    def __init__(self, client):
        self.client = client
        self.state = "closed"
        self.failures = 0
        self.retry_at = 0

    async def get(self, url):
        if self.state == "open" and trio.current_time() >= self.retry_at:
            self.state = "half-open"
        elif self.state != "closed":
            raise CircuitOpenError
        return await self.send(url)

    async def send(self, url):
        try:
            response = await self.client.get(url)
        except httpx2.TransportError:
            self.failures += 1
            if self.failures >= 3:
                self.state, self.retry_at = "open", trio.current_time() + COOL_DOWN
            raise
        self.state, self.failures = "closed", 0
        return response


class FixedBreaker(Breaker):
    async def send(self, url):
        try:
            return await super().send(url)
        finally:
            if self.state == "half-open":
                self.state = "open"


async def poll_prices(breaker):
    for _ in range(5):
        with suppress(httpx2.TransportError, CircuitOpenError):
            return await breaker.get("http://prices.test/")
        await trio.sleep(COOL_DOWN)
    return None


async def the_breaker_recovers(make_breaker):
    async with httpx2.AsyncClient(transport=WireTransport(lambda request: httpx2.Response(200))) as client:
        breaker = make_breaker(client)
        await run_task(poll_prices, breaker)
        assert await poll_prices(breaker) is not None


async def buggy():
    await the_breaker_recovers(Breaker)


async def fixed():
    await the_breaker_recovers(FixedBreaker)
