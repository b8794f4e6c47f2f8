"""Keeps credentials out of what a server says, in whichever encoding it echoes them."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

_BLANK = "[redacted]"
_SHORTEST_IN_REPLY = 8
"""Shorter keys are placeholders such as "none", and blanking them would damage what a model wrote."""
_SHORTEST_TOKEN_IN_PATH = 20
_CREDENTIAL_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}|\b(?:Basic|Bearer)(?: |%20|\+)(?![a-z]+\b(?![=\\%]))[^\s\"',<]{4,}")


class Secrets:
    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {form for secret in secrets if secret for form in (secret, _base64(secret))}
        self._long = _any_of(form for form in forms if len(form) >= _SHORTEST_IN_REPLY)
        self._short = _any_of((form for form in forms if len(form) < _SHORTEST_IN_REPLY), r"(?<!\w)(?:{})(?!\w)")

    def redact(self, text: str) -> str:
        return self._long.sub(_BLANK, text) if self._long else text

    def redact_error(self, text: str) -> str:
        """Also blanks short secrets, and parts of one: servers quote the two ends of a key that they refuse."""
        text = _CREDENTIAL_SHAPE.sub(_BLANK, self.redact(text))
        return self._short.sub(_BLANK, text) if self._short else text


def user_and_password(url: str) -> str | None:
    """The credentials of an address, as `Authorization: Basic` joins them."""
    parts = urlsplit(url)
    if not (parts.username or parts.password):
        return None
    return f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"


def secrets_in_url(url: str) -> list[str]:
    parts = urlsplit(url)
    found = [user_and_password(url) or "", unquote(parts.password or parts.username or "")]
    found += [value for name, value in parse_qsl(parts.query) if "version" not in name]
    return found + [unquote(step) for step in parts.path.split("/") if len(step) >= _SHORTEST_TOKEN_IN_PATH]


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode().rstrip("=")


def _any_of(forms: Iterable[str], frame: str = "{}") -> re.Pattern[str] | None:
    patterns = ["".join(map(_spellings, form)) for form in sorted(forms, key=len, reverse=True)]
    return re.compile(frame.format("|".join(patterns))) if patterns else None


def _spellings(char: str) -> str:
    """Matches a character as it is, and as URLs, JSON, HTML and the URL-safe base64 write it."""
    if char.isascii() and char.isalnum():
        return char
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode())
    escaped = rf"{percent}|\\+u{ord(char):04x}|&#0*{ord(char)};|&#x0*{ord(char):x};|&[a-z]{{2,6}};"
    substitute = {" ": r"|\+", "+": "|-", "/": "|_"}.get(char, "")
    return rf"(?:(?i:{escaped})|\\*{re.escape(char)}{substitute})"
