import copy

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from nullspace_actors.history.patches import difference, patched

KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.sampled_from([None, 0, 1, 1.0, True]) | KEYS,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner),
)
DOCUMENTS = st.dictionaries(KEYS, VALUES)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(DOCUMENTS, DOCUMENTS)
def test_a_stored_patch_leads_to_the_new_document_and_leaves_the_old_alone(old, new):
    before = copy.deepcopy(old)
    assert orjson.dumps(patched(old, orjson.loads(orjson.dumps(difference(old, new))))) == orjson.dumps(new)
    assert old == before


def test_a_small_change_is_a_small_patch():
    old = {"rows": ["a", "b", "c", "d"], "at": {"Ada": 1, "Bo": 2}, "gone": 1}
    new = {"rows": ["a", "B", "c", "d", "e"], "at": {"Ada": 1, "Bo": None}}
    patch = difference(old, new)
    assert patch == [[["gone"]], [["rows", 1], "B"], [["rows", 4], "e"], [["at", "Bo"], None]]
    assert patched(old, patch) == new
