"""What comes back from either web, and the text that an entity is shown for it."""

from collections.abc import Sequence

import attrs

from nullspace_actors.validation import setting

MAX_PAGE_CHARS = 20_000
MAX_HITS = 8
MAX_URL_CHARS = 2_000
SNIPPET_CHARS = 240
_TITLE_CHARS = 200


class Unavailable(Exception):
    """The page or search cannot be had. The message is for the entity, so it tells nothing of the host's network."""


@attrs.frozen
class WebPage:
    url: str = setting("Its address.")
    text: str = setting("What it says.")
    title: str = setting("Its title.", "")


def page_text(page: WebPage) -> str:
    rest = len(page.text) - MAX_PAGE_CHARS
    cut = f"\n[{rest:,} more characters are not shown]" if rest > 0 else ""
    return f"{_heading(page)}\n\n{page.text[:MAX_PAGE_CHARS]}{cut}"


def hits_text(hits: Sequence[WebPage]) -> str:
    entries = (f"{_heading(hit)}\n{_line(hit.text, SNIPPET_CHARS)}" for hit in hits[:MAX_HITS])
    return "\n\n".join(entries) or "No results."


def _heading(page: WebPage) -> str:
    return f"{_line(page.title, _TITLE_CHARS)} <{_line(page.url, MAX_URL_CHARS)}>".lstrip()


def _line(text: str, chars: int) -> str:
    return " ".join(text.split())[:chars]
