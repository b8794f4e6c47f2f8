"""A refresh token works once. The refresh is cancelled after the server has replaced it, and the new one is lost."""

import httpx2
import trio

from nullspace.testing import WireTransport, run_task

REPORT = "https://github.com/damianvtran/local-operator/pull/945"
FOUND_AS = "assertion"


class AuthServer:
    def __init__(self):
        self.token = "token-0"
        self.issued = 0

    def __call__(self, request):
        if request.content.decode() != self.token:
            return httpx2.Response(400, json={"error": "invalid_grant"})
        self.issued += 1
        self.token = f"token-{self.issued}"
        return httpx2.Response(200, json={"refresh_token": self.token})


class Login:
    def __init__(self, client):
        self.client = client
        self.token = "token-0"
        self.must_sign_in = False

    async def refresh(self):
        try:
            response = await self.client.post("http://auth.test/token", content=self.token)
        except httpx2.TransportError:
            self.must_sign_in = True  # the token may be spent, and a second use would revoke the grant
            raise
        await trio.sleep(0.01)  # a write to the key store
        self.token = response.json()["refresh_token"]


class FixedLogin(Login):
    async def refresh(self):
        with trio.move_on_after(30, shield=True):
            await super().refresh()


async def a_spent_token_is_never_trusted(make_login):
    server = AuthServer()
    async with httpx2.AsyncClient(transport=WireTransport(server)) as client:
        login = make_login(client)
        await run_task(login.refresh)
    assert login.must_sign_in or login.token == server.token


async def buggy():
    await a_spent_token_is_never_trusted(Login)


async def fixed():
    await a_spent_token_is_never_trusted(FixedLogin)
