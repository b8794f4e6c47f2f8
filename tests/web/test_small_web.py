import pytest

from nullspace_actors.errors import BadInput
from nullspace_actors.web.results import MAX_HITS, MAX_PAGE_CHARS, Unavailable, WebPage, hits_text, page_text
from nullspace_actors.web.small import SmallWeb

WEB = SmallWeb(
    (
        WebPage("https://town.example/", "The town has a ferry and a bridge.", "Town"),
        WebPage("https://town.example/Café", "Filler about the town. " * 40 + "The ferry leaves at nine.", "Café"),
        WebPage("https://town.example/zh", "渡轮九点出发"),
    )
)


@pytest.mark.parametrize("url", ["town.example", "HTTP://Town.Example/", " https://town.example#top"])
def test_an_address_is_read_as_a_browser_would(url):
    assert WEB.browse(url).title == "Town"


def test_escapes_are_read_and_a_path_keeps_its_case():
    assert WEB.browse("town.example/Caf%C3%A9").title == "Café"
    with pytest.raises(Unavailable, match="no page"):
        WEB.browse("town.example/café")


def test_search_ranks_by_rare_words_and_shows_the_passage():
    hits = WEB.search("When does the FERRY leave, at nine?")
    assert [hit.title for hit in hits] == ["Café", "Town"]
    assert hits[0].text == "The ferry leaves at nine."


def test_search_finds_words_inside_chinese_text():
    assert [hit.url for hit in WEB.search("渡轮")] == ["https://town.example/zh"]


def test_nothing_found_says_so():
    assert hits_text(WEB.search("zeppelin")) == hits_text(SmallWeb().search("?")) == "No results."


def test_results_are_bounded_and_ties_keep_their_order():
    web = SmallWeb(tuple(WebPage(f"p{number}", "same") for number in range(50)))
    assert [hit.url for hit in web.search("same")] == [f"p{number}" for number in range(MAX_HITS)]
    assert page_text(WebPage("p", "x" * (MAX_PAGE_CHARS + 7))).endswith("x\n[7 more characters are not shown]")


def test_two_pages_cannot_share_an_address():
    with pytest.raises(BadInput, match=r"2 pages have the address 'a\.example'"):
        SmallWeb((WebPage("http://a.example", "one"), WebPage("https://a.example/", "two")))
