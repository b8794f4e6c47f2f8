"""Reading the web: the scenario's own if it defines one, and otherwise the real one, if the operator allows it."""

from typing import Literal

from attrs import frozen

from nullspace_actors.actions.base import Acting, Changes, OptionalAction, OutsideRequest, action
from nullspace_actors.history.outcomes import Outcome, Refusal
from nullspace_actors.history.web import Fetched
from nullspace_actors.validation import setting
from nullspace_actors.web.results import Unavailable, WebPage, hits_text, page_text
from nullspace_actors.web.small import SmallWeb


@frozen
class WebRequest(OutsideRequest):
    action: Literal["browse", "search"]
    request: str


@action
@frozen(kw_only=True)
class Browse(OptionalAction):
    """Read a web page. You see its text on your next turn."""

    kind = "browse"
    changes = Changes.OWN_VIEW
    url: str = setting("The page's address.", most=2_000)

    def perform(self, acting: Acting) -> Outcome | OutsideRequest:
        return _ask(acting, WebRequest("browse", self.url))


@action
@frozen(kw_only=True)
class Search(OptionalAction):
    """Search the web. You see the results on your next turn."""

    kind = "search"
    changes = Changes.OWN_VIEW
    query: str = setting("What to look for.", most=500)

    def perform(self, acting: Acting) -> Outcome | OutsideRequest:
        return _ask(acting, WebRequest("search", self.query))


def _ask(acting: Acting, request: WebRequest) -> Outcome | OutsideRequest:
    if not request.request.strip():
        return Refusal(f"there is nothing to {request.action}")
    return request if acting.scenario.web is None else (_from_scenario(acting.scenario.web, request),)


def _from_scenario(web: SmallWeb, request: WebRequest) -> Fetched:
    try:
        return web_answer(
            request, web.browse(request.request) if request.action == "browse" else web.search(request.request)
        )
    except Unavailable as cause:
        return web_answer(request, cause)


def web_answer(request: WebRequest, found: WebPage | list[WebPage] | Unavailable) -> Fetched:
    if isinstance(found, Unavailable):
        return Fetched(request.action, request.request, str(found), ok=False)
    return Fetched(
        request.action, request.request, page_text(found) if isinstance(found, WebPage) else hits_text(found)
    )
