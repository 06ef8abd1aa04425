"""Networks, DFAs and remainder graphs as diagrams."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

from oneann.automata.languages.dfa import Dfa
from oneann.machines.networks.network import Network
from oneann.machines.networks.wiring import BIAS
from oneann.middle.expansions.expansions import Expansions
from oneann.middle.expansions.spelling import written
from oneann.numbers.real import Real
from oneann.render.diagram import Arrow, Diagram, Formula, LabelLine, Name, Vertex
from oneann.render.layout import laid_out
from oneann.render.picture import Picture
from oneann.render.short_names import exact_if_short, short_name, short_number
from oneann.render.tikz import tikz
from oneann.support.errors import InputError
from oneann.support.limits import MAX_DRAWN_EDGES, MAX_DRAWN_NODES

_ANALOG_COLOUR, _START_COLOUR, _NEGATIVE_COLOUR = "FFE2B3", "D5E8F7", "B2182B"
_MOST_LISTED = 6
"""Letters, or runs of them, on one edge. More would be wider than a slide can spare."""


def check_readable(what: str, edges: int = 0, **nodes: int) -> None:
    sizes = [(kind, count, MAX_DRAWN_NODES) for kind, count in nodes.items()]
    for kind, count, limit in *sizes, ("edges", edges, MAX_DRAWN_EDGES):
        if count > limit:
            raise InputError(
                f"{what} is too large to read as a picture: it has {count:,} {kind}, "
                f"and the limit is {limit}"
            )


def graph_picture(value: Network | Dfa | Expansions) -> Picture:
    match value:
        case Network():
            subject, diagram = "a network", _network_diagram(value)
        case Dfa():
            subject, diagram = "a DFA", _dfa_diagram(value)
        case Expansions():
            subject, diagram = "a remainder graph", _remainder_diagram(value)
    return Picture(subject, partial(_rendered, diagram))


def _rendered(diagram: Diagram, format_: str) -> bytes:
    return tikz(diagram).encode() if format_ == "tex" else laid_out(diagram, format_)


def _network_diagram(network: Network) -> Diagram:
    """The inputs, then one band for each step that is the first to update some neuron."""
    numbers = {name: i for i, name in enumerate(network.neurons)}
    links = [
        (numbers[source], numbers[target], weight)
        for target, row in network.weights.items()
        for source, weight in row.items()
        if weight and source != BIAS
    ]
    check_readable("the network", len(links), neurons=len(numbers))
    steps = defaultdict(list)
    for step, names in enumerate(network.schedule, 1):
        for name in names:
            steps[name].append(step)
    banded = [0, *sorted({own[0] for own in steps.values()})]
    letters = {neuron: letter for letter, neuron in network.inputs.items()}

    def node(name: str) -> Vertex:
        lines: list[LabelLine] = [(Name(short_name(name)),)]
        if name in letters:
            return Vertex((*lines, ("letter", Name(short_name(letters[name])))), "box", 0)
        if bias := network.weights[name].get(BIAS):
            lines.append(("bias", Formula(short_number(bias, network.constants))))
        if len(steps[name]) > 1:
            lines.append(("steps", short_name(", ".join(map(str, steps[name])))))
        layer = banded.index(steps[name][0])
        if name in network.analogs:
            return Vertex((*lines, ("analog",)), "box", layer, fill=_ANALOG_COLOUR)
        fill = _START_COLOUR if name in network.active else None
        return Vertex(tuple(lines), "rounded", layer, name == network.output, fill)

    edges = (
        Arrow(
            source,
            target,
            (Formula(short_number(weight, network.constants)),),
            _NEGATIVE_COLOUR if weight < 0 else None,
        )
        for source, target, weight in links
    )
    bands = tuple(f"step {step}" if step else "inputs" for step in banded)
    return Diagram(tuple(map(node, numbers)), tuple(edges), bands=bands)


def _dfa_diagram(dfa: Dfa) -> Diagram:
    check_readable("the DFA", states=len(dfa))
    moves = (
        (state, target, letter)
        for state, row in enumerate(dfa.transitions.tolist())
        for letter, target in enumerate(row)
    )
    edges = _joined("the DFA", moves, lambda letters: Name(_listed(letters, dfa.alphabet)))
    nodes = (
        Vertex(((str(state),),), "circle", layer, dfa.is_accepting(state))
        for state, layer in enumerate(_layers(len(dfa), edges, dfa.start))
    )
    return Diagram(tuple(nodes), edges, dfa.start)


def _remainder_diagram(expansions: Expansions) -> Diagram:
    if not (count := expansions.remainders):
        raise InputError(f"there is no finite remainder graph to draw: {expansions.reason}")
    check_readable("the remainder graph", remainders=count)
    graph = expansions.graph()
    numbers = {value: i for i, value in enumerate(graph)}
    digits = {digit: i for i, digit in enumerate(sorted(expansions.digits))}

    def in_beta(value: Real) -> str:
        return exact_if_short(value, written(value, expansions.constants))

    texts = list(map(in_beta, digits))
    moves = ((numbers[s], numbers[t], digits[digit]) for s, t, digit in graph.edges(keys=True))
    edges = _joined("the remainder graph", moves, lambda used: Formula(_listed(used, texts)))
    start = numbers[expansions.number]
    nodes = (
        Vertex(((Formula(in_beta(value)),),), "rounded", layer)
        for value, layer in zip(numbers, _layers(len(numbers), edges, start), strict=True)
    )
    return Diagram(tuple(nodes), edges, start)


def _joined(
    what: str, moves: Iterable[tuple[int, int, int]], label: Callable[[Sequence[int]], str]
) -> tuple[Arrow, ...]:
    """One edge for all the letters that lead from one node to another."""
    letters: dict[tuple[int, int], list[int]] = defaultdict(list)
    for source, target, letter in moves:
        letters[source, target].append(letter)
    check_readable(what, len(letters))
    return tuple(Arrow(*ends, (label(sorted(used)),)) for ends, used in letters.items())


def _listed(letters: Sequence[int], alphabet: Sequence[str]) -> str:
    """In a long list, neighbours in the alphabet are written `first … last`."""
    items = []
    for _, neighbours in groupby(enumerate(letters), lambda pair: pair[1] - pair[0]):
        run = [short_name(alphabet[letter]) for _, letter in neighbours]
        items += [f"{run[0]} … {run[-1]}"] if len(run) > 2 and len(letters) > _MOST_LISTED else run
    if len(items) > _MOST_LISTED:
        return f"{', '.join(items[: _MOST_LISTED - 1])}, … ({len(letters)} in all)"
    return ", ".join(items)


def _layers(count: int, edges: Sequence[Arrow], start: int) -> list[int]:
    """Each node's distance from the start. What cannot be reached stands beside the start."""
    layers = [0] * count
    seen, frontier, distance = {start}, {start}, 0
    while frontier := {edge.target for edge in edges if edge.source in frontier} - seen:
        distance += 1
        seen |= frontier
        for node in frontier:
            layers[node] = distance
    return layers
