"""A FastAPI app that hosts a chat session for each user, in its own process. It leaves signing in to you.

ANTHROPIC_API_KEY=... uvicorn --app-dir examples chat_app:app
curl -X PUT localhost:8000/users/ann
curl localhost:8000/users/ann/messages -H 'Content-Type: application/json' -d '{"text": "Hello"}'
"""

from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Body, FastAPI, Header
from fastapi.responses import JSONResponse

import nullspace

BOT = {"name": "Bot", "directive": "Help the user.", "heartbeat": "never", "model": "anthropic/claude-haiku-5-5"}
CHAT = nullspace.build_scenario(until={"forever": True}, session={"compute": "$0.10", "wake_gap": 0}, entities=[BOT])


@asynccontextmanager
async def lifespan(app):
    async with nullspace.open_worker("chat.db", max_spend="$20") as app.state.worker:
        yield


def answer_with(status):
    return lambda request, error: JSONResponse({"detail": str(error)}, status)


STATUSES = {nullspace.BadInput: 400, nullspace.NoReply: 409, nullspace.CannotContinue: 503}
app = FastAPI(lifespan=lifespan, exception_handlers={error: answer_with(code) for error, code in STATUSES.items()})
app.add_exception_handler(nullspace.UnknownSession, lambda *_: JSONResponse({"detail": "no such user"}, 404))


@app.put("/users/{user}")
async def sign_up(user: str):
    await app.state.worker.create(CHAT, name=user, exist_ok=True)


@app.post("/users/{user}/messages")
async def chat(
    user: str, text: Annotated[str, Body(embed=True)], idempotency_key: Annotated[str | None, Header()] = None
):
    session = app.state.worker.session(user)
    sent = await session.say(text, to="Bot", sender=user, key=idempotency_key)
    return {"reply": (await session.reply_to(sent)).text}


@app.post("/users/{user}/stop")
async def stop(user: str):
    await app.state.worker.session(user).stop()


@app.post("/users/{user}/start")
async def start(user: str):
    await app.state.worker.session(user).start()


@app.delete("/users/{user}")
async def forget(user: str):
    await app.state.worker.session(user).delete()
