"""What a server's error calls for. The protocols agree closely enough for one table.

| the server says                                   | then                                           |
|---------------------------------------------------|------------------------------------------------|
| it refuses the content                            | an answer: the turn is rejected, unbilled      |
| bad key, no such model, no quota, a redirect      | an outage: nothing helps but the operator      |
| it does not take a part that a call can go without| a difference, for this call and all the rest   |
| rate limit, overload, its own fault               | try again: such answers are not billed         |
| a gateway gave up waiting                         | try again, and count it: it may be billed      |
| anything else                                     | fail                                           |
"""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import attrs
import orjson

from nullspace.adapters.providers.catalog import ServerDifference
from nullspace.adapters.providers.connections import HttpResponse
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace_actors.models.exchange import Completion, ProviderFailure, Usage

MAX_MESSAGE_CHARS = 300
LONGEST_PAUSE_S = 300


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_NO_QUOTA = _words(
    r"insufficient.(quota|balance)|billing_(error|hard_limit)|credit.balance|(spend(ing)?|usage).limit|\bcredits\b"
)
_DAILY_QUOTA = _words(r"per.?(day|month)|(daily|monthly).(quota|limit)")
_BAD_KEY = _words(r"api.key.(is )?(not.valid|invalid|expired)|(incorrect|invalid|valid).api.key")
_CONTENT_REFUSED = _words(r"content.(filter|policy|management|exists.risk)|invalid_prompt|moderation|flagged")
_NO_MODEL = _words(r"model.not.(found|exist)|invalid.model|not a valid model|unexpected model name")
_TOO_LONG = _words(r"context|too long|input.? tokens \+")
_RATE_LIMIT = _words(r"rate.limit|too many requests")
_PASSING = _words(r"try again|temporar|timed? ?out|overloaded")
_BAD_OPTION = _words(
    r"unsupported_(parameter|value)|temperature|effort|top_p|\bstop|seed|max_(completion_)?tokens"
    r"|extra.(inputs|forbidden)|(unknown|unrecognized|unexpected) (name|field|param|request argument|keyword)"
)
_NOT_TAKEN = _words(
    r"unsupported|not support|unknown|unrecognized|unexpected|extra.(inputs|forbidden)|not (permitted|allowed|enabled)"
    r"|both|at the same time|failed to parse|conversion failed|not implemented"
)
_SCHEMA = _words(r"response.format|schema|output_config(?!\.effort)|output.format|grammar|structured|json mode")
_SYSTEM_ROLE = _words(
    r"system.{0,20}(role|message|prompt|instruction)|role.{0,60}system|developer instruction|roles must alternate"
)
_LENGTH_FIELD = re.compile(r"max_(completion_)?tokens")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')


@attrs.frozen
class Differs:
    """The server does not take a part of the request."""

    difference: ServerDifference
    message: str


@attrs.frozen
class Overload:
    """The server asks for fewer calls at once, and perhaps for none for a while."""

    failure: ProviderFailure
    pause_s: float
    is_refusal: bool = True  # and not a time-out or a lack of sockets, which no healthy server brings about


Verdict = Completion | Differs | Overload | ProviderFailure


def error_in(body: Any) -> Any:
    """The error in a body, if it holds one. Gemini wraps it in a list."""
    body = body[0] if isinstance(body, list) and body else body
    return body.get("error") if isinstance(body, dict) else None


def judge(response: HttpResponse, endpoint: Endpoint, sent: Mapping[str, Any]) -> Verdict:
    """`sent` is the body of the request."""
    text = response.body.decode(errors="replace")
    error = _error_fields(text)
    status = response.status
    if status < 300:  # OpenRouter, for one, reports some errors inside a 200
        status = code if type(code := error.get("code")) is int and 400 <= code < 600 else 502
    gist = _gist(error, endpoint)
    said = f"HTTP {response.status}: {gist}"
    if isinstance(generated := error.get("failed_generation"), str):  # Groq's model wrote what the schema forbids
        return Completion(generated, "complete", None, differences=("schema_not_enforced",))
    if status in (400, 403, 422) and _CONTENT_REFUSED.search(gist):
        return Completion(said, "refused", Usage(0, 0))
    after_s = _retry_after_s(response.headers)
    ends_soon = after_s is not None and after_s <= LONGEST_PAUSE_S
    if status == 429 and _DAILY_QUOTA.search(f"{gist} {error.get('details')}") and not ends_soon:
        return ProviderFailure(f"the account's quota is used up for now ({said})", outage="quota_exhausted")
    if outage := _outage(status, gist, endpoint):
        return ProviderFailure(f"{outage[1]} ({said})", outage=outage[0])
    if status == 400 and _RATE_LIMIT.search(gist):  # as Anthropic reports too many new schemas
        status = 429
    is_passing = bool(_PASSING.search(gist)) and not _NOT_TAKEN.search(gist)
    if not is_passing and (difference := _difference(status, gist, sent)):
        return Differs(difference, said)
    if status in (400, 422) and _BAD_OPTION.search(gist) and not _TOO_LONG.search(gist):
        return ProviderFailure(f"the model does not take these options ({said})", outage="bad_options")
    if status in (504, 524):
        return ProviderFailure(f"a gateway gave up waiting for the model ({said})", maybe_billed=True)
    if status not in (408, 409, 429) and status < 500 and not is_passing:
        return ProviderFailure(f"the request was refused ({said})", retry="never")
    if after_s is None and (delay := _RETRY_DELAY.search(text)):
        after_s = float(delay[1])
    if after_s is not None and after_s > LONGEST_PAUSE_S:
        return ProviderFailure(f"the provider asks for a pause of {after_s:.0f} s ({said})", outage="rate_limited")
    if status == 429:
        return Overload(ProviderFailure(f"the rate limit was reached ({said})", retry="after_rate_limit"), after_s or 0)
    failure = ProviderFailure(f"the server failed ({said})")
    return Overload(failure, after_s or 0) if after_s or status in (503, 529) else failure


def _outage(status: int, gist: str, endpoint: Endpoint) -> tuple[str, str] | None:
    asks_to_slow_down = status == 429 and _RATE_LIMIT.search(gist) and "credits" in gist
    if status == 402 or (status in (400, 403, 429) and _NO_QUOTA.search(gist) and not asks_to_slow_down):
        return "quota_exhausted", "the account's quota or credit is used up"
    if status == 404 or (status in (400, 403) and _NO_MODEL.search(gist)):
        return "unknown_model", f"unknown model at {endpoint.address}"
    # Together answers 403 to a prompt that is too long, and Gemini and xAI answer 400 to a bad key.
    if status == 401 or (status == 403 and not _TOO_LONG.search(gist)) or (status == 400 and _BAD_KEY.search(gist)):
        return "bad_key", f"the key in {endpoint.key_variable} was refused"
    if 300 <= status < 400 or status == 405:
        return "unreachable", f"{endpoint.address} does not serve the API at that path"
    return None


def _difference(status: int, gist: str, sent: Mapping[str, Any]) -> ServerDifference | None:
    """A 500 counts only if it says outright that something is not taken, as llama.cpp's do."""
    is_not_taken = _NOT_TAKEN.search(gist)
    if status not in (400, 422, 501) and not (status == 500 and is_not_taken):
        return None
    if is_not_taken and (field := _LENGTH_FIELD.search(gist)) and field[0] in sent:
        return ServerDifference.NO_MAX_COMPLETION_TOKENS if field[1] else ServerDifference.NO_MAX_TOKENS
    if _SYSTEM_ROLE.search(gist) and not _TOO_LONG.search(gist):
        return ServerDifference.NO_SYSTEM_ROLE
    if is_not_taken and re.search(r"\bseed\b", gist) and "seed" in sent:
        return ServerDifference.NO_SEED
    return ServerDifference.NO_SCHEMA if _SCHEMA.search(gist) else None


def _error_fields(text: str) -> dict[str, Any]:
    """The error's fields, with its sentence under `message`, from any of the shapes that servers use."""
    try:
        body = orjson.loads(text)
    except ValueError:
        return {"message": text}
    error = error_in(body) or body
    if not isinstance(error, dict):
        return {"message": error if isinstance(error, str) else text}
    message: Any = error.get("message") or error.get("detail") or text
    if isinstance(message, dict):
        message = message.get("detail") or message
    with suppress(LookupError, TypeError):  # a list of fields that failed validation, each with an echo of its value
        message = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in message)
    with suppress(LookupError, TypeError):  # OpenRouter passes on the upstream provider's error
        raw = error["metadata"]["raw"]
        upstream = _error_fields(raw if isinstance(raw, str) else orjson.dumps(raw).decode())
        message = f"{message}: {upstream['message']}"
    return error | {"message": str(message)}


def _gist(error: Mapping[str, Any], endpoint: Endpoint) -> str:
    """The server's own sentence and codes, on one printable line. The rest may be an echo of the prompt."""
    redact = endpoint.secrets.redact_error
    codes = [error.get(key) for key in ("type", "code", "error_code", "status", "param")]
    named = ", ".join(dict.fromkeys(redact(code)[:60] for code in codes if isinstance(code, str)))
    line = redact(error["message"])[:MAX_MESSAGE_CHARS] + (f" [{named}]" if named else "")
    return " ".join("".join(c if c.isprintable() else " " for c in line).split())


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit_s)
    date = parsedate_tz(headers.get("retry-after", ""))
    return None if date is None else max(0.0, mktime_tz(date) - time.time())
