"""The web that a scenario defines. Reading it is pure, so a study that uses it stays reproducible."""

import math
import re
import unicodedata
from collections import Counter
from functools import cached_property
from itertools import pairwise
from urllib.parse import unquote

import attrs

from nullspace_actors.errors import BadInput
from nullspace_actors.validation import setting
from nullspace_actors.web.results import MAX_HITS, SNIPPET_CHARS, Unavailable, WebPage

# Chinese and Japanese put no spaces between words, so each of their characters is a term.
_TERM = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+"
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b


@attrs.frozen
class SmallWeb:
    pages: tuple[WebPage, ...] = setting("All the pages that there are.", (), most=100_000)

    def __attrs_post_init__(self) -> None:
        for address, count in Counter(_address(page.url) for page in self.pages).items():
            if count > 1:
                raise BadInput(f"{count} pages have the address {address!r}")

    def browse(self, url: str) -> WebPage:
        if (page := self._by_address.get(_address(url))) is None:
            raise Unavailable("there is no page at that address")
        return page

    def search(self, query: str) -> list[WebPage]:
        """The best pages by BM25, each cut down to its best passage. Ties keep the scenario's order."""
        terms = dict.fromkeys(_terms(query))
        scores: dict[int, float] = {}
        for term in terms:
            weights = self._index.get(term, {})
            rarity = math.log(1 + (len(self.pages) - len(weights) + 0.5) / (len(weights) + 0.5))
            for number, weight in weights.items():
                scores[number] = scores.get(number, 0) + rarity * weight
        best = [self.pages[number] for number in sorted(scores, key=lambda n: (-scores[n], n))[:MAX_HITS]]
        return [attrs.evolve(page, text=_passage(page.text, set(terms))) for page in best]

    @cached_property
    def _by_address(self) -> dict[str, WebPage]:
        return {_address(page.url): page for page in self.pages}

    @cached_property
    def _index(self) -> dict[str, dict[int, float]]:
        documents = [_terms(f"{page.title} {page.text}") for page in self.pages]
        total = sum(map(len, documents))
        index: dict[str, dict[int, float]] = {}
        for number, terms in enumerate(documents):
            for term, count in Counter(terms).items():
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(terms) * len(documents) / total
                index.setdefault(term, {})[number] = count / (count + _SATURATION * length)
        return index


def _address(url: str) -> str:
    """As a browser's address bar reads it: the scheme, a fragment, a last slash and the host's case do not matter."""
    host, _, path = re.sub(r"(?i)^https?://", "", url.strip()).partition("#")[0].partition("/")
    return f"{host.lower()}/{unquote(path)}".rstrip("/")


def _terms(text: str) -> list[str]:
    return re.findall(_TERM, unicodedata.normalize("NFKC", text).casefold())


def _passage(text: str, terms: set[str]) -> str:
    if len(text) <= SNIPPET_CHARS:
        return text
    starts = [0, *(end.end() for end in re.finditer(r"[.!?]\s|[\n\u3002]", text)), len(text)]
    start, _ = max(pairwise(starts), key=lambda span: len(terms.intersection(_terms(text[span[0] : span[1]]))))
    return text[start : start + SNIPPET_CHARS]
