import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tacitly.trials.compare import differences
from tacitly.trials.runtime.snapshot import snapshot

keys = st.text(max_size=5) | st.integers() | st.tuples(st.integers(), st.none())
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.binary(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4) | st.frozensets(keys, max_size=3)
    ),
    max_leaves=12,
)


def seen(value):
    return json.loads(json.dumps({"outcome": "passes", "shared": {}, "result": snapshot(value)}))


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(values)
def test_a_copy_is_equal_and_any_addition_is_seen(value):
    assert differences(seen(value), seen(copy.deepcopy(value))) == []
    [difference] = differences(seen([value]), seen([value, 0]))
    assert str(difference) == "result[1]: expected <absent>, got 0"


def test_large_integers_are_exact_and_long_texts_show_where_they_part():
    assert len(differences(seen(10**9), seen(10**9 + 1))) == 1
    [difference] = differences(seen("a" * 900 + "left"), seen("a" * 900 + "right"))
    assert difference.expected.endswith("aleft'")
    assert difference.actual.endswith("aright'")
    assert len(differences(seen("a" * 9000 + "b"), seen("a" * 9000 + "c"))) == 1


def test_a_snapshot_runs_none_of_the_value_s_code():
    class Touchy:
        __slots__ = ("kept", "unset")

        def __getattr__(self, name):
            raise SystemExit

        __repr__ = __iter__ = __len__ = __getattr__

    value = Touchy()
    value.kept = 1
    assert snapshot(value) == {"": "Touchy", ".kept": 1}


def test_where_the_budget_ends_is_no_difference():
    rows = [[n] for n in range(9)]
    few, many = ({**seen(None), "result": snapshot(value, 8)} for value in ({"b": rows}, {"a": [[0]], "b": rows}))
    assert [difference.place for difference in differences(few, many)] == ["result['a']"]
