"""A resident makes up a random idempotency key in its step. The step is taken again, and so is the refund."""

import json
import uuid

import httpx2

from nullspace.residents import Continue, Done, Found, NotFound, Wait
from nullspace.testing import WireTransport, run_resident

REPORT = "https://github.com/crewAIInc/crewAI/issues/5802"
FOUND_AS = "assertion"


class PaymentServer:
    def __init__(self):
        self.refunds = {}

    def __call__(self, request):
        if request.method == "POST":
            self.refunds.setdefault(request.headers["Idempotency-Key"], json.loads(request.content)["order"])
            return httpx2.Response(201)
        return httpx2.Response(200 if request.url.params["key"] in self.refunds else 404)


class Payments:
    def __init__(self, client):
        self.client = client

    async def send(self, publication):
        headers = {"Idempotency-Key": publication.key}
        await self.client.post("http://pay.test/refunds", json={"order": "lamp"}, headers=headers)
        return "refunded"

    async def look_up(self, publication):
        response = await self.client.get("http://pay.test/refunds", params={"key": publication.key})
        return Found("refunded") if response.status_code == 200 else NotFound()


class Refunder:
    async def decide(self, context):
        return Wait(reason="refunded") if context.agenda.get("refunded") else Continue("lamp")

    async def execute_step(self, context, order):
        await context.guard.publish({"order": order}, key=self.key_for(order), receiver="payments")
        return Done(agenda={"refunded": True})

    def key_for(self, order):
        return str(uuid.uuid4())


class FixedRefunder(Refunder):
    def key_for(self, order):
        return f"refund-{order}"


async def the_order_is_refunded_once(refunder):
    server = PaymentServer()
    async with httpx2.AsyncClient(transport=WireTransport(server)) as client:
        await run_resident(refunder, receivers={"payments": Payments(client)})
    assert list(server.refunds.values()) == ["lamp"]


async def buggy():
    await the_order_is_refunded_once(Refunder)


async def fixed():
    await the_order_is_refunded_once(FixedRefunder)
