"""A NIR graph as one flat graph of checked nodes, each with its size and exact parameters."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from oneann.numbers.real import Real, binary_value
from oneann.support.errors import InputError, counted, located, quoted, too_large
from oneann.support.progress import report

MAX_NIR_NUMBERS = 50_000

READING = "the reading of a NIR graph"

_FIRING = ("v_threshold", "v_reset")
_LEAKY = ("tau", "r", "v_leak")
_CURRENT_BASED = ("tau_syn", "tau_mem", "r", "v_leak", "w_in")
NEURONS = {
    "I": ("r",),
    "IF": ("r", *_FIRING),
    "LI": _LEAKY,
    "LIF": _LEAKY + _FIRING,
    "CubaLI": _CURRENT_BASED,
    "CubaLIF": _CURRENT_BASED + _FIRING,
}
"""The kinds of layer that have a voltage, with their parameters."""
_PARAMETERS = {
    "Affine": ("weight", "bias"),
    "Linear": ("weight",),
    "Scale": ("scale",),
    "Threshold": ("threshold",),
    "Delay": ("delay",),
    "Flatten": (),
    **NEURONS,
}
_DEFAULTS = {"v_reset": 0, "w_in": 1}
"""Files of early releases of NIR lack these."""


class NirNode(NamedTuple):
    kind: str
    """NIR's name. The ends of an inner graph only pass values on, so they are `Flatten`."""
    parameters: Mapping[str, list[Real]]
    """Each is flat, in row-major order. All but `weight` have one value for each output."""
    sources: list[str]
    """What arrives is the sum of their outputs."""
    takes: int
    gives: int


NirGraph = Mapping[str, NirNode]
_Fields = Mapping[str, Any]
"""A node as the file has it."""


def flat_graph(top: _Fields) -> NirGraph:
    """The node `lif` of the inner graph `layer` is called `layer.lif`."""
    fields: dict[str, _Fields] = {}
    edges = list(_inline(top, "", fields))
    sources: dict[str, list[str]] = {key: [] for key in fields}
    for source, target in sorted(edges):
        if strangers := {end for end in (source, target) if end not in fields}:
            raise InputError(f"an edge has the end {quoted(min(strangers))}, which is no node")
        sources[target].append(source)
    parameters: dict[str, dict[str, list[Real]]] = {}
    stated = {}
    for key, node in fields.items():
        report(READING, len(parameters))
        with located(f"node {key}"):
            parameters[key] = {n: _values(node, n) for n in _PARAMETERS.get(node["type"], ())}
            if node["type"] == "Input" and sources[key]:
                raise InputError("an edge leads into this input")
            if size := _stated_sizes(node, parameters[key]):
                stated[key] = size
    sizes = _inferred_sizes(stated, sources, edges)
    if sum(sizes[source][1] for source, _ in edges) > MAX_NIR_NUMBERS:
        raise too_large("the number of values on all edges", MAX_NIR_NUMBERS)
    graph = {}
    for key in sorted(fields):
        takes, gives = sizes[key]
        with located(f"node {key}"):
            spread = {n: _spread(n, values, gives) for n, values in parameters[key].items()}
        graph[key] = NirNode(fields[key]["type"], spread, sources[key], takes, gives)
    return graph


def _inline(graph: _Fields, prefix: str, fields: dict[str, _Fields]) -> Iterator[tuple[str, str]]:
    """Yield the edges at every depth, and add the nodes to `fields`."""
    nodes = graph["nodes"]
    for name, node in nodes.items():
        key, kind = prefix + name, node["type"]
        if kind == "NIRGraph":
            yield from _inline(node, key + ".", fields)
        elif kind not in ("Input", "Output", *_PARAMETERS):
            raise InputError(
                f"the node {quoted(key)} is a {quoted(kind)}, and only these can be read: "
                + ", ".join(_PARAMETERS)
            )
        elif key in fields:
            raise InputError(f"two nodes are called {quoted(key)}: rename one")
        else:
            fields[key] = {"type": "Flatten"} if prefix and kind in ("Input", "Output") else node

    def end(name: str, kind: str) -> str:
        if name not in nodes or nodes[name]["type"] != "NIRGraph":
            return prefix + name
        ports = [port for port, node in nodes[name]["nodes"].items() if node["type"] == kind]
        if len(ports) != 1:
            raise InputError(
                f"the graph {quoted(prefix + name)} has {len(ports)} {kind} nodes, so an edge "
                f"must name its node, as in {quoted(name + '.NODE')}"
            )
        return f"{prefix}{name}.{ports[0]}"

    for source, target in graph["edges"]:
        yield end(source.decode(), "Output"), end(target.decode(), "Input")


def _values(node: _Fields, name: str) -> list[Real]:
    """Each float at its exact binary value."""
    with located(name):
        values = np.asarray(node.get(name, _DEFAULTS.get(name)))
        if values.dtype.kind not in "fiub" or not values.size:
            raise InputError("expected real numbers")
        if name.startswith("tau") and np.isposinf(values).any():
            raise InputError(
                "it is infinite, as snnTorch writes for a decay of 1. For a neuron that does not "
                "leak, use an IF node with r = 1/dt"
            )
        if name.startswith("tau") and not (values > 0).all():
            raise InputError("a time constant must be above 0")
        if name == "delay" and (values < 0).any():
            raise InputError("a delay cannot be negative")
        return [binary_value(value) for value in values.astype(np.longdouble).flat]


def _stated_sizes(node: _Fields, parameters: Mapping[str, list[Real]]) -> tuple[int, int] | None:
    """How many values it takes and gives. None if it fits any number, as with scalar parameters."""
    if "weight" in parameters:
        if np.ndim(node["weight"]) != 2:
            raise InputError("weight: expected a matrix")
        height, width = node["weight"].shape
        return width, height
    if node["type"] in ("Input", "Output"):
        shape = np.ravel(node["shape"])
        size = np.prod(shape, dtype=float) if shape.dtype.kind in "fiu" else 0
        if not 1 <= size <= MAX_NIR_NUMBERS:
            raise InputError(f"its size must be from 1 to {MAX_NIR_NUMBERS:,}")
        return (int(size), int(size)) if shape.size or node["type"] == "Input" else None
    size = max(map(len, parameters.values()), default=1)
    return (size, size) if size > 1 else None


def _inferred_sizes(
    stated: Mapping[str, tuple[int, int]],
    sources: Mapping[str, list[str]],
    edges: list[tuple[str, str]],
) -> dict[str, tuple[int, int]]:
    """A node that fits any size has that of its neighbours, or 1 if none has a size."""
    targets: dict[str, list[str]] = {key: [] for key in sources}
    for source, target in edges:
        targets[source].append(target)
    sizes = dict(stated)
    # Forwards first, so that a misfit is blamed on the node that it arrives at.
    for neighbours, side in (targets, 1), (sources, 0):
        pending = list(sizes)
        for key in pending:
            for other in neighbours[key]:
                if other not in sizes:
                    sizes[other] = sizes[key][side], sizes[key][side]
                    pending.append(other)
    sizes = dict.fromkeys(sources, (1, 1)) | sizes
    for source, target in edges:
        if (gives := sizes[source][1]) != (takes := sizes[target][0]):
            is_batch = not sources[source] and gives % takes == 0
            raise InputError(
                f"{quoted(source)} gives {counted(gives, 'value')}, and {quoted(target)} takes "
                f"{takes:,}" + is_batch * ": if that is a batch, export with a batch of 1"
            )
    return sizes


def _spread(name: str, values: list[Real], size: int) -> list[Real]:
    if name == "weight" or len(values) == size:
        return values
    if len(values) != 1:
        raise InputError(f"{name}: expected 1 value or {size:,}, and it has {len(values):,}")
    return values * size
