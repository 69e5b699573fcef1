from hypothesis import given, settings
from hypothesis import strategies as st

from varstack.engine.module.ordering import components

GRAPHS = st.fixed_dictionaries({vertex: st.lists(st.integers(0, 7), max_size=3) for vertex in range(8)})


def reachable(edges, start):
    seen, pending = {start}, [start]
    while pending:
        new = set(edges[pending.pop()]) - seen
        seen |= new
        pending += new
    return seen


@settings(derandomize=True, deadline=None)
@given(GRAPHS)
def test_a_component_is_what_reaches_itself_and_follows_all_else_that_it_reaches(edges):
    earlier = []
    for component in components(edges):
        onward = reachable(edges, component[0])
        assert set(component) == {vertex for vertex in onward if component[0] in reachable(edges, vertex)}
        earlier += component
        assert onward <= set(earlier)
    assert sorted(earlier) == sorted(edges)


def test_independent_vertices_keep_their_order():
    assert list(components({"b": [], "a": [], "c": []})) == [["b"], ["a"], ["c"]]
