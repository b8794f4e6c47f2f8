"""What an HTTP error calls for. The protocols agree closely enough for one table.

| the server says                                   | then                                           |
|---------------------------------------------------|------------------------------------------------|
| it refuses the content                            | an answer: the turn is rejected, unbilled      |
| bad key, no such model, no quota, a redirect      | an outage: nothing helps but the operator      |
| it does not take the schema, or `max_tokens`      | drop that part, for this call and all the rest |
| rate limit, overload, its own fault               | try again: such answers are not billed         |
| a gateway gave up waiting                         | try again, and count it: it may be billed      |
| anything else                                     | fail                                           |
"""

import re
import time
from collections.abc import Set
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import attrs
import httpx2
import orjson

from nullspace.adapters.providers.dialect import Feature
from nullspace.adapters.providers.endpoint import Endpoint
from nullspace_actors.models.exchange import Completion, ProviderFailure, Usage

MAX_MESSAGE_CHARS = 300
LONGEST_PAUSE_S = 300

_NO_QUOTA = re.compile(r"insufficient_quota|billing_(error|hard_limit)|credit.balance|spend.limit|usage.limit", re.I)
_CONTENT_REFUSED = re.compile(r"content.(filter|policy|management)|invalid_prompt|moderation|flagged", re.I)
_NO_MODEL = re.compile(r"model_not_found|invalid model|not a valid model", re.I)
_BAD_PARAMETER = re.compile(r"unsupported_(parameter|value)|temperature|effort|max_(completion_)?tokens", re.I)
_TOO_LONG = re.compile(r"context|too long", re.I)
_FEATURES: dict[Feature, re.Pattern[str]] = {
    "schema": re.compile(r"response_format|schema|output_config(?!\.effort)|output.format|grammar|structured", re.I),
    "max_tokens": re.compile(r"(?=.*max_tokens)(?=.*(max_completion_tokens|unsupported|not supported))", re.I | re.S),
}


@attrs.frozen
class Drop:
    feature: Feature
    message: str


@attrs.frozen
class Pause:
    """The server asks for no calls for a while."""

    failure: ProviderFailure
    seconds: float


def judge(
    response: httpx2.Response, endpoint: Endpoint, without: Set[Feature]
) -> Completion | Drop | Pause | ProviderFailure:
    status, body = response.status_code, _gist(endpoint.redact_error(response.text))
    said = f"HTTP {status}: {body}"
    if status in (400, 403, 422) and _CONTENT_REFUSED.search(body):
        return Completion(said, "refused", Usage(0, 0))
    if outage := _outage(status, body, endpoint):
        return ProviderFailure(f"{outage[1]} ({said})", outage=outage[0])
    if status in (400, 422, 500, 501):
        for feature, mention in _FEATURES.items():
            if feature not in without and mention.search(body):
                return Drop(feature, said)
    if status in (400, 422) and _BAD_PARAMETER.search(body) and not _TOO_LONG.search(body):
        return ProviderFailure(f"the model does not take these options ({said})", outage="bad_options")
    if status in (504, 524):
        return ProviderFailure(f"a gateway gave up waiting for the model ({said})", maybe_billed=True)
    if status not in (408, 409, 429) and status < 500:
        return ProviderFailure(f"the request was refused ({said})", retry="never")
    after_s = _retry_after_s(response.headers)
    if after_s is not None and after_s > LONGEST_PAUSE_S:
        return ProviderFailure(f"the provider asks for a pause of {after_s:.0f} s ({said})", outage="rate_limited")
    if status == 429:
        failure = ProviderFailure(f"the rate limit was reached ({said})", retry="after_rate_limit")
    else:
        failure = ProviderFailure(f"the server failed ({said})")
    return Pause(failure, after_s) if after_s else failure


def _outage(status: int, body: str, endpoint: Endpoint) -> tuple[str, str] | None:
    if status == 402 or (status in (400, 403, 429) and _NO_QUOTA.search(body)):
        return "quota_exhausted", "the account's quota or credit is used up"
    if status == 404 or (status in (400, 403) and _NO_MODEL.search(body)):
        return "unknown_model", f"unknown model at {endpoint.address}"
    if status in (401, 403):
        return "bad_key", f"the key in {endpoint.key_variable} was refused"
    if 300 <= status < 400 or status == 405:
        return "unreachable", f"{endpoint.address} does not serve the API at that path"
    return None


def _gist(body: str) -> str:
    """The server's own sentence and codes, on one printable line. The rest may be an echo of the prompt."""
    codes: list[object] = []
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        error = orjson.loads(body)["error"]
        body = error if isinstance(error, str) else str(error["message"])
        codes = [error.get(key) for key in ("type", "code", "error_code", "param")]
    named = ", ".join(dict.fromkeys(code[:60] for code in codes if isinstance(code, str)))
    line = body[:MAX_MESSAGE_CHARS] + (f" [{named}]" if named else "")
    return " ".join("".join(c if c.isprintable() else " " for c in line).split())


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * unit_s)
    date = parsedate_tz(headers.get("retry-after", ""))
    return None if date is None else max(0.0, mktime_tz(date) - time.time())
