"""Pictures of networks, DFAs and remainder graphs, laid out by Graphviz."""

from collections.abc import Iterable, Iterator

from oneann.expansions.expansions import Expansions
from oneann.frontend.dot import dot_string
from oneann.languages.dfa import Dfa
from oneann.machines.network import BIAS, Network
from oneann.numbers.printing import decimal, show
from oneann.render.layout import laid_out
from oneann.support.errors import InputError
from oneann.support.limits import MAX_DRAWN_EDGES, MAX_DRAWN_NODES

_ANALOG_COLOUR, _START_COLOUR = "#ffe2b3", "#d5e8f7"
_BAND = 'style="filled,rounded"; color=gray96; fontcolor=gray40; fontsize=10; labeljust=l;'
_UNSEEN = "shape=point, style=invis, width=0"
_LONGEST_LABEL = 40
_BEST_EFFORT_EDGES = 320


def check_readable(what: str, edges: int = 0, **nodes: int) -> None:
    sizes = [(kind, count, MAX_DRAWN_NODES) for kind, count in nodes.items()]
    for kind, count, limit in *sizes, ("edges", edges, MAX_DRAWN_EDGES):
        if count > limit:
            raise InputError(
                f"{what} is too large to read as a picture: it has {count:,} {kind}, "
                f"and the limit is {limit}"
            )


def _label(*lines: str) -> str:
    cut = (
        line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…" for line in lines
    )
    return 'label="' + "\\n".join(dot_string(line)[1:-1] for line in cut) + '"'


def _rendered(statements: Iterable[str], format_: str) -> bytes:
    lines = list(statements)
    hurry = "nslimit=1; nslimit1=1; mclimit=0.1;" * (
        sum("->" in line for line in lines) > _BEST_EFFORT_EDGES
    )
    font = 'fontname="Helvetica,Arial,DejaVu Sans,sans-serif"'
    header = f"graph [{font}, pad=0.2]; node [{font}]; edge [{font}];"
    size = 'dpi=144; size="40,40";' * (format_ == "png")
    return laid_out("\n".join(["digraph picture {", header, hurry, size, *lines, "}"]), format_)


def network_picture(network: Network, format_: str) -> bytes:
    """Inputs at the bottom, then one layer a step. Shaded neurons start at 1."""
    ids = {name: f"n{i}" for i, name in enumerate(network.neurons)}
    edges = [
        (s, t, w) for t, row in network.weights.items() for s, w in row.items() if w and s != BIAS
    ]
    check_readable("the network", len(edges), neurons=len(ids))
    layer = dict.fromkeys(network.inputs.values(), 0)
    for step, names in enumerate(network.schedule, 1):
        layer |= {name: step for name in names if name not in layer}
    letters = {neuron: letter for letter, neuron in network.inputs.items()}

    def node(name: str) -> str:
        if name in letters:
            label = _label(name, f"letter {letters[name]}")
            return f"{ids[name]} [shape=box, style=rounded, {label}];"
        bias = network.weights[name].get(BIAS)
        steps = [str(step) for step, names in enumerate(network.schedule, 1) if name in names]
        lines = [name, *([f"bias {show(bias, network.constants)}"] if bias else [])]
        lines += [f"steps {', '.join(steps)}"] * (len(steps) > 1)
        look = "shape=ellipse" + ", peripheries=2" * (name == network.output)
        look += f', style=filled, fillcolor="{_START_COLOUR}"' * (name in network.active)
        if name == network.analog:
            look, lines = (
                f'shape=box, style="filled,bold", fillcolor="{_ANALOG_COLOUR}"',
                [*lines, "analog"],
            )
        return f"{ids[name]} [{look}, {_label(*lines)}];"

    def statements() -> Iterator[str]:
        yield "rankdir=BT; nodesep=0.35; ranksep=0.15; newrank=true; edge [fontsize=12];"
        steps = sorted(set(layer.values()))
        for rank, step in enumerate(steps):
            members = [name for name in ids if layer[name] == step]
            title = _label(f"step {step}" if step else "inputs")
            yield f"subgraph cluster{step} {{ {title}; {_BAND}"
            yield from map(node, members)
            yield "}"
            # An unseen point between two layers keeps all of one below all of the next.
            if rank:
                yield f"below{rank} [{_UNSEEN}];"
                yield from (
                    f"below{rank} -> {ids[name]} [style=invis, weight=0];" for name in members
                )
            if rank + 1 < len(steps):
                yield from (
                    f"{ids[name]} -> below{rank + 1} [style=invis, weight=0];" for name in members
                )
        for source, target, weight in edges:
            colour = ', color="#b2182b", fontcolor="#b2182b"' * (weight < 0)
            label = _label(f" {show(weight, network.constants)} ")
            if layer[source] > layer[target]:
                yield f"{ids[target]} -> {ids[source]} [dir=back, {label}{colour}];"
            else:
                yield f"{ids[source]} -> {ids[target]} [{label}{colour}];"

    return _rendered(statements(), format_)


def _automaton(
    nodes: Iterable[str], start: int, edges: dict[tuple[int, int], list[str]]
) -> Iterator[str]:
    yield f"rankdir=LR; start [shape=point, style=invis]; start -> {start};"
    yield from nodes
    yield from (f"{s} -> {t} [{_label(', '.join(labels))}];" for (s, t), labels in edges.items())


def dfa_picture(dfa: Dfa, format_: str) -> bytes:
    check_readable("the DFA", states=len(dfa))
    edges: dict[tuple[int, int], list[str]] = {}
    for state, row in enumerate(dfa.transitions.tolist()):
        for letter, target in zip(dfa.alphabet, row, strict=True):
            edges.setdefault((state, target), []).append(letter)
    check_readable("the DFA", len(edges))
    nodes = (f"{s} [shape={'double' * dfa.is_accepting(s)}circle];" for s in range(len(dfa)))
    return _rendered(_automaton(nodes, dfa.start, edges), format_)


def remainder_picture(expansions: Expansions, format_: str) -> bytes:
    count = expansions.remainders
    if not count:
        raise InputError(f"there is no finite remainder graph to draw: {expansions.reason}")
    check_readable("the remainder graph", remainders=count)
    graph = expansions.graph()
    ids = {value: i for i, value in enumerate(graph)}
    edges: dict[tuple[int, int], list[str]] = {}
    for source, target, digit in graph.edges(keys=True):
        edges.setdefault((ids[source], ids[target]), []).append(str(digit))
    check_readable("the remainder graph", len(edges))
    labels = (str(value) if len(str(value)) <= 24 else f"≈ {decimal(value, 5)}" for value in ids)
    nodes = (f"{i} [shape=box, style=rounded, {_label(label)}];" for i, label in enumerate(labels))
    return _rendered(_automaton(nodes, ids[expansions.number], edges), format_)
