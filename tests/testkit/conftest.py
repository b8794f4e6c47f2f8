import pytest


@pytest.fixture
def plant(monkeypatch):
    """A decorator. The bug takes the name of what it replaces, and gets the original as its first argument."""

    def in_place_of(owner):
        def replace(bug):
            original = getattr(owner, bug.__name__)
            monkeypatch.setattr(owner, bug.__name__, lambda *a, **k: bug(original, *a, **k))

        return replace

    return in_place_of
