"""An error that names a command-line flag tells a Python program what to write instead."""

import inspect

import attrs
import pytest

import nullspace
from nullspace.research import fork, sweep
from nullspace_actors.flags import KEYWORDS


def test_the_note_gives_each_flags_keyword():
    with pytest.raises(nullspace.BadInput) as raised:
        nullspace.Settings(allow_addresses="10.0.0.0/8")
    assert raised.value.__notes__ == [
        "In Python, --search-url is search_url=; --allow-address is allow_addresses=; --allow-web is allow_web="
    ]


def test_each_keyword_exists():
    parameters = {name for each in (nullspace.ask, fork, sweep) for name in inspect.signature(each).parameters}
    assert set(KEYWORDS.values()) <= parameters | attrs.fields_dict(nullspace.Settings).keys()
