"""Ordering a graph so that each vertex follows those that it depends on."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(edges: Mapping[Vertex, Iterable[Vertex]]) -> Iterator[list[Vertex]]:
    """The strongly connected components, dependencies first and otherwise in the order given.

    `graphlib` stops at the first cycle. This is the path-based algorithm: linear, and without recursion.
    """
    place: dict[Vertex, int] = {}
    done: set[Vertex] = set()
    unfinished: list[Vertex] = []
    boundaries: list[int] = []
    path: list[tuple[int, Iterator[Vertex]]] = [(-1, iter(edges))]
    while path:
        start, onward = path[-1]
        for vertex in onward:
            if vertex not in place:
                place[vertex] = len(unfinished)
                unfinished.append(vertex)
                boundaries.append(place[vertex])
                path.append((place[vertex], iter(edges[vertex])))
                break
            while vertex not in done and boundaries[-1] > place[vertex]:
                boundaries.pop()
        else:
            path.pop()
            if boundaries and boundaries[-1] == start:
                component = unfinished[boundaries.pop() :]
                del unfinished[start:]
                done.update(component)
                yield component
