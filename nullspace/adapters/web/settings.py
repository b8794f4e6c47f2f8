"""The operator's permission to reach the real web. No scenario can give it."""

import attrs

from nullspace.adapters.web.guard import address_range, is_http_url
from nullspace.extras import require_extra
from nullspace_actors.errors import BadInput


@attrs.frozen(kw_only=True)
class WebAccess:
    search_url: str | None = None
    """A SearXNG server. Searches may go there even if it is private; `browse` gains nothing by it."""
    allow: tuple[str, ...] = ()
    """Addresses or ranges that `browse` may reach although they are not public."""
    max_bytes: int = 2_000_000
    max_redirects: int = 5
    timeout_s: float = 15

    def __attrs_post_init__(self) -> None:
        require_extra("web", "the real web", "httpx2", "trafilatura")
        for text in self.allow:
            address_range(text)
        if self.search_url is not None and not is_http_url(self.search_url):
            raise BadInput("the search server's address must be an http:// or https:// URL")
