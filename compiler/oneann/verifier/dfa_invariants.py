"""The proof of a DFA that was read off a graph of boxes or of listed states.

Pair each box with every state of the DFA that some word leads to along with it. A step from a pair
leads to pairs, and has the DFA's output, so the pairs are an invariant of the equivalence.
"""

from collections import deque

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.reachable import trimmed
from oneann.domains.boxes.reaching import Reached
from oneann.domains.finite.state_graph import CELLS_AT_ONCE, StateGraph
from oneann.machines.claims.monitor import no_claim
from oneann.machines.system import System
from oneann.support.kernels import Array
from oneann.support.progress import report
from oneann.support.spreading import spread
from oneann.verifier.state_listing import as_boxes


def beside_its_dfa(model: System, graph: Reached | StateGraph, dfa: Dfa) -> Reached:
    """The graph's letters are the model's own alphabet."""
    dfa, width = trimmed(dfa).over(model.alphabet), len(model.alphabet)  # a monitor's numbering
    if isinstance(graph, StateGraph):
        targets = graph.targets[: len(graph)].ravel()
        letters = np.tile(np.arange(width, dtype=np.int32), len(graph))
        points, states = _pairs(np.arange(len(graph) + 1) * width, letters, targets, 1, dfa)
        return as_boxes(model.program, no_claim(), graph, points, states)
    sources, groups, targets, _ = graph.edges.columns
    first_edges = sources.searchsorted(np.arange(len(graph.ends) + 1))
    boxes, states = _pairs(first_edges, graph.letters.classes[groups], targets, graph.starts, dfa)
    # At this fineness no two letters share a group, whatever classes the DFA gives them.
    return graph._replace(ends=graph.ends[boxes], states=states, fineness=width)


def _pairs(
    first_edges: Array, letters: Array, targets: Array, starts: int, dfa: Dfa
) -> tuple[Array, Array]:
    """The nodes and the states of the reachable product. The first nodes are the starts."""
    seen = dict.fromkeys(node * len(dfa) + dfa.start for node in range(starts))
    waiting, at_once = deque(seen), 1 + CELLS_AT_ONCE // len(dfa.alphabet)
    while waiting:
        batch = [waiting.popleft() for _ in range(min(at_once, len(waiting)))]
        nodes, states = np.divmod(batch, len(dfa))
        pair, edges = spread(first_edges[nodes], first_edges[nodes + 1])
        following = dfa.transitions[states[pair], letters[edges]]
        codes = np.unique(targets[edges].astype(np.int64) * len(dfa) + following)
        waiting += (new := [code for code in codes.tolist() if code not in seen])
        seen.update(dict.fromkeys(new))
        report("pairing the states", len(seen))
    return np.divmod(np.fromiter(seen, np.int64), len(dfa))
