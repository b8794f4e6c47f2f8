"""A client retries a POST whose reply did not come, though the server may have carried it out."""

import httpx
import trio

from nullspace.testing import WireTransport, run_task

REPORT = "https://github.com/palantir/conjure-java-runtime/issues/897"
FOUND_AS = "assertion"


class Shop:
    def __init__(self):
        self.orders = {}

    def handle(self, request):
        key = request.headers.get("Idempotency-Key", len(self.orders))
        self.orders.setdefault(key, request.content)
        return httpx.Response(201)


async def place_order(client, headers):
    for attempt in range(3):
        try:
            return await client.post("/orders", json={"item": "lamp"}, headers=headers)
        except httpx.TimeoutException:
            await trio.sleep(2**attempt)
    raise RuntimeError("the shop does not answer")


async def trial(headers):
    shop = Shop()
    async with httpx.AsyncClient(transport=WireTransport(shop.handle), base_url="http://shop.test") as client:
        result = await run_task(place_order, client, headers)
    assert len(shop.orders) == 1 if result.returned else len(shop.orders) <= 1


async def buggy():
    await trial({})


async def fixed():
    await trial({"Idempotency-Key": "order-17"})
