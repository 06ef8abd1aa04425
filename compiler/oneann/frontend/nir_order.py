"""The order in which a NIR graph's layers of neurons are updated within one step.

A layer comes after the layers that it reads, except where it closes a loop: there it reads the step
before. A link closes a loop if every path from the input to its source passes through its target.
That is a back edge of a reducible flow graph, and depends on no name. A loop with no such link has
no order of its own, and is refused. A loop through a `Delay` needs none.
"""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from oneann.frontend.nir_graph import NEURONS, READING, NirGraph
from oneann.support.errors import InputError, listed
from oneann.support.progress import report

_Links = dict[str, list[str]]
"""For each layer, the other layers and the inputs that it reads."""


def upstream(graph: NirGraph, key: str, stops: Collection[str]) -> set[str]:
    """The nodes that have a path to this one, with no node of `stops` inside the path."""
    found: set[str] = set()
    pending = list(graph[key].sources)
    while pending:
        if (source := pending.pop()) not in found:
            found.add(source)
            pending += () if source in stops else graph[source].sources
    report(READING, len(found))
    return found


def update_order(graph: NirGraph, delayed: set[str]) -> list[str]:
    """`delayed` has the nodes whose output comes wholly from earlier steps."""
    layers = [key for key, node in graph.items() if node.kind in NEURONS]
    inputs = {key for key, node in graph.items() if node.kind == "Input"}
    ends = inputs.union(layers)

    def links(stops: set[str]) -> _Links:
        return {key: sorted(upstream(graph, key, stops) & ends - {key}) for key in layers}

    instant = links(ends | delayed)
    try:
        order = list(TopologicalSorter(instant).static_order())
    except CycleError:
        order = _order_with_loops(instant, links(ends), inputs)
    return [key for key in order if key not in inputs]


def _order_with_loops(instant: _Links, every: _Links, inputs: set[str]) -> list[str]:
    """`instant` has the links that no delay is on, and `every` has all."""
    import networkx as nx

    root = "/"  # stands for all inputs; HDF5 allows no slash in a node's name
    flow = nx.DiGraph(every | {root: []} | {key: [root] for key in inputs}).reverse()
    dominator = nx.immediate_dominators(flow, root)
    loops = nx.strongly_connected_components(nx.DiGraph(instant))
    loop_of = {key: number for number, loop in enumerate(loops) for key in loop}

    def closes_a_loop(source: str, target: str) -> bool:
        if loop_of[source] != loop_of[target]:
            return False
        while source != target and dominator.get(source, root) != root:
            source = dominator[source]
        return source == target

    sorter = TopologicalSorter[str]()
    for count, (target, sources) in enumerate(instant.items()):
        report(READING, count)
        sorter.add(target)
        for source in sources:
            # A layer is updated in place, so what reads its old output must come before it.
            sorter.add(*((source, target) if closes_a_loop(source, target) else (target, source)))
    try:
        return list(sorter.static_order())
    except CycleError as error:
        raise InputError(
            f"the layers {listed(sorted(set(error.args[1])))} feed each other, and the graph does "
            "not say which is updated first. Put a Delay node of one dt on each edge between them "
            "that carries the step before"
        ) from None
