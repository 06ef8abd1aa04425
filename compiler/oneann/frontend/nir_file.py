"""A NIR graph (neuroir.org) as a model, stepped by forward Euler.

The graph becomes the text of a step, so it is run, verified and saved as any model is. Layers of
neurons are updated in the order of the edges from the input. A layer that closes a loop has not
been updated when it is read, so it gives its output of the step before.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np

from oneann.automata.languages.language import Language
from oneann.frontend.documents import Document
from oneann.frontend.kinds import Draft
from oneann.machines.models.constants import parse_constant
from oneann.machines.programs.program import Range
from oneann.numbers.real import binary_value
from oneann.support.errors import InputError, counted, located, quoted, too_large
from oneann.support.limits import MAX_NESTING

MAX_NIR_NUMBERS = 50_000

_FIRING = ("{z} = {v} > {v_threshold}", "{v} = {v_reset} if {z} else {v}")
_LEAKY = ("{v} += dt/{tau}*({v_leak} - {v} + {r}*({drive}))",)
_CHARGE = "{v} + dt/{tau_mem}*({v_leak} - {v} + {r}*{i})"
_CURRENT = "{i} + dt/{tau_syn}*({w_in}*({drive}) - {i})"
_CURRENT_BASED = (
    "if new_current:",
    "    {i} = " + _CURRENT,
    "    {v} = " + _CHARGE,
    "else:",
    "    {v}, {i} = " + _CHARGE + ", " + _CURRENT,
)
"""Forward Euler takes both derivatives at the old values, so v is charged by the old current.
snnTorch charges it by the new one, and a file does not say which is meant."""
_NEURONS = {
    "IF": ("{v} += dt*{r}*({drive})", *_FIRING),
    "LI": _LEAKY,
    "LIF": _LEAKY + _FIRING,
    "CubaLI": _CURRENT_BASED,
    "CubaLIF": _CURRENT_BASED + _FIRING,
}
"""The step of one neuron. Other fields than v, i, z and drive are NIR's parameters."""
_KNOWN = ("Input", "Output", "Affine", "Linear", "Scale", *_NEURONS)
_TERMS_A_BRACKET = 100
"""Python's parser cannot nest a sum of thousands of terms."""


@dataclass(frozen=True)
class _NirDraft(Draft):
    def uses(self, names: Iterable[str]) -> set[str]:
        return {"dt", *self.constants}.intersection(names)

    def with_constants(self, constants: Mapping[str, Any]) -> Language:
        if "dt" not in constants:
            raise InputError("a NIR graph has no time step: give one, as in --set dt=1e-4")
        with located("dt"):
            dt = parse_constant(constants["dt"])
            if (dt.low if isinstance(dt, Range) else dt) <= 0:
                raise InputError("the time step must be above 0")
        return super().with_constants(constants)


def read(data: bytes) -> Draft:
    try:
        import h5py
        import nir
    except ImportError:
        raise InputError(
            'a .nir file needs the nir extra: pip install ".[nir]" in a clone'
        ) from None
    try:
        with h5py.File(BytesIO(data)) as file:
            _check_contents(file, h5py)
        graph = nir.read(BytesIO(data), type_check=False)
        nodes, edges = dict(graph.nodes), list(graph.edges)
    except InputError:
        raise
    except Exception as error:  # the two libraries raise errors of many kinds
        raise InputError(f"not a valid NIR file: {quoted(error)}") from None
    return _NirDraft("model", _Translation(nodes, edges).document())


def _check_contents(file: Any, h5py: Any) -> None:
    """Before anything is unpacked: HDF5 compresses, and can point at other files."""
    paths: list[str] = []
    file.visit_links(paths.append)
    numbers = 0
    for path in paths:
        is_inside = isinstance(file.get(path, getlink=True), h5py.HardLink)
        if is_inside and not isinstance(file[path], h5py.Dataset):
            continue
        if not is_inside or file[path].external or file[path].is_virtual:
            raise InputError(f"{quoted(path)} is a link, and a NIR file holds its data itself")
        numbers += file[path].nbytes // min(file[path].dtype.itemsize, 8)
        if numbers > MAX_NIR_NUMBERS:
            raise too_large("the number of parameters", MAX_NIR_NUMBERS)
    for name, node in file["node/nodes"].items():
        if (kind := node["type"][()].decode()) not in _KNOWN:
            raise InputError(
                f"the node {quoted(name)} is a {quoted(kind)}, and only these can be read: "
                + ", ".join(_KNOWN[2:])
            )


def _kind(node: Any) -> str:
    return type(node).__name__


def _texts(node: Any, parameter: str) -> list[str]:
    """Each float at its exact binary value."""
    with located(parameter):
        values = np.asarray(getattr(node, parameter))
        if values.dtype.kind not in "fiub":
            raise InputError("expected real numbers")
        if parameter.startswith("tau") and not (values > 0).all():
            raise InputError("a time constant must be above 0")
        return [str(binary_value(value)) for value in values.astype(np.longdouble).flat]


def _size(node: Any) -> int:
    """Of an input or an output."""
    shape = np.ravel(node.input_type["input"])
    size = np.prod(shape, dtype=float) if shape.dtype.kind in "fiu" else 0
    if not 1 <= size <= MAX_NIR_NUMBERS:
        raise InputError(f"its size must be from 1 to {MAX_NIR_NUMBERS:,}")
    return int(size)


def _sum(terms: list[str]) -> str:
    if len(terms) > _TERMS_A_BRACKET:
        starts = range(0, len(terms), _TERMS_A_BRACKET)
        return _sum([f"({_sum(terms[i : i + _TERMS_A_BRACKET])})" for i in starts])
    return " + ".join(terms).replace("+ -", "- ") or "0"


class _Translation:
    def __init__(self, nodes: Mapping[str, Any], edges: Iterable[tuple[str, str]]) -> None:
        self._nodes = dict(sorted(nodes.items()))
        self._sources: dict[str, list[str]] = defaultdict(list)
        self._targets: dict[str, list[str]] = defaultdict(list)
        for source, target in sorted(edges):
            if strangers := {source, target} - nodes.keys():
                raise InputError(f"an edge has the end {quoted(min(strangers))}, which is no node")
            self._sources[target].append(source)
            self._targets[source].append(target)
        self._labels: dict[str, str] = {}
        for key in self._nodes:
            label = re.sub("[^0-9A-Za-z]", "_", key)
            while label in self._labels.values():
                label += "_"
            self._labels[key] = label
        self._lines: list[str] = []
        self._state: dict[str, int | bool] = {}
        self._inputs: dict[str, list[str]] = {}
        self._updated: set[str] = set()
        self._computed: dict[str, list[str]] = {}
        """The outputs of weight layers, until a layer of neurons changes."""

    def _of_kind(self, *kinds: str) -> list[str]:
        return [key for key, node in self._nodes.items() if _kind(node) in kinds]

    def document(self) -> Document:
        inputs: list[str] = []
        for key in self._of_kind("Input"):
            with located(f"node {key}"):
                if self._sources[key]:
                    raise InputError("an edge leads into this input")
                self._inputs[key] = [f"x_{len(inputs) + i}" for i in range(_size(self._nodes[key]))]
            inputs += self._inputs[key]
        for key in self._in_order():
            if _kind(self._nodes[key]) in _NEURONS:
                self._update(key)
        ends = self._of_kind("Output")
        outputs = [value for key in ends for value in self._output(key)]
        if not inputs or not outputs:
            raise InputError("the graph needs an Input node and an Output node")
        self._lines += (f"out_{i} = {value}" for i, value in enumerate(outputs))
        is_one_spike = len(outputs) == 1 and re.fullmatch(r"spike_\w+", outputs[0])
        return {
            **({"output": "out_0"} if is_one_spike else {}),
            "step": "\n".join(self._lines) + "\n",
            "inputs": {name: [0, 1] for name in inputs},
            "state": self._state,
            "constants": {"new_current": 0} if self._of_kind("CubaLI", "CubaLIF") else {},
        }

    def _in_order(self) -> list[str]:
        """Reverse postorder of a depth-first search: only edges that close loops go back."""
        seen: set[str] = set()
        finished: list[str] = []
        roots = [*self._of_kind("Input"), *self._nodes]
        pending = [(key, False) for key in roots[::-1]]
        while pending:
            key, is_done = pending.pop()
            if is_done:
                finished.append(key)
            elif key not in seen:
                seen.add(key)
                pending += (key, True), *((target, False) for target in self._targets[key])
        return finished[::-1]

    def _names(self, prefix: str, key: str, size: int) -> list[str]:
        return [f"{prefix}_{self._labels[key]}_{i}" for i in range(size)]

    def _drive(self, key: str, size: int, path: tuple[str, ...] = ()) -> list[str]:
        """What arrives at a node: the sum over its edges."""
        arriving = [self._output(source, path) for source in self._sources[key]]
        for source, values in zip(self._sources[key], arriving, strict=True):
            if len(values) != size:
                raise InputError(
                    f"{quoted(source)} gives {counted(len(values), 'value')}, and {quoted(key)} "
                    f"takes {size:,}"
                )
        return [_sum([values[i] for values in arriving]) for i in range(size)]

    def _update(self, key: str) -> None:
        node = self._nodes[key]
        step, size = "\n".join(_NEURONS[_kind(node)]), np.size(node.r)
        fields = {"drive": self._drive(key, size), "z": self._names("spike", key, size)}
        for field in dict.fromkeys(re.findall(r"\{(\w+)\}", step)):
            if field in ("v", "i"):
                fields[field] = self._names(field, key, size)
                self._state |= dict.fromkeys(fields[field], 0)
            elif field not in fields:
                with located(f"node {key}"):
                    fields[field] = [f"({x})" if "/" in x else x for x in _texts(node, field)]
                    if len(fields[field]) != size:
                        raise InputError(f"{field} and r differ in size")
        self._lines += (step.format(**{f: xs[i] for f, xs in fields.items()}) for i in range(size))
        self._updated.add(key)
        self._computed.clear()

    def _output(self, key: str, path: tuple[str, ...] = ()) -> list[str]:
        """`path` has the weight layers that wait for this one."""
        node, kind = self._nodes[key], _kind(self._nodes[key])
        if kind == "Input":
            return self._inputs[key]
        if kind in _NEURONS:
            fires = kind.endswith("F")
            names = self._names("spike" if fires else "v", key, np.size(node.r))
            if fires and key not in self._updated:
                self._state |= dict.fromkeys(names, False)
            return names
        if key in path:
            raise InputError(f"{quoted(key)} is on a loop that has no neuron, so it has no value")
        if len(path) >= MAX_NESTING:
            raise too_large("the number of weight layers in a row", MAX_NESTING)
        if key not in self._computed:
            self._computed[key] = self._weighted(key, (*path, key))
        return self._computed[key]

    def _weighted(self, key: str, path: tuple[str, ...]) -> list[str]:
        node = self._nodes[key]
        with located(f"node {key}"):
            width, rows = (_size(node), []) if _kind(node) == "Output" else _matrix(node)
        drive = [f"({x})" if " " in x else x for x in self._drive(key, width, path)]
        if _kind(node) == "Output":
            return drive
        names = self._names("y", key, len(rows))
        for name, row in zip(names, rows, strict=True):
            terms = [w if j is None else f"{w}*{drive[j]}" for j, w in row.items() if w != "0"]
            self._lines.append(f"{name} = {_sum(terms)}")
        return names


def _matrix(node: Any) -> tuple[int, list[dict[int | None, str]]]:
    """The size of its input, and for each output the weights by input. None is the bias."""
    if _kind(node) == "Scale":
        scales = _texts(node, "scale")
        return len(scales), [{j: scale} for j, scale in enumerate(scales)]
    if np.ndim(node.weight) != 2:
        raise InputError("weight: expected a matrix")
    (height, width), weights = node.weight.shape, _texts(node, "weight")
    biases = _texts(node, "bias") if _kind(node) == "Affine" else ["0"] * height
    if len(biases) != height:
        raise InputError("bias: expected one for each row of weight")
    rows = (weights[i * width : (i + 1) * width] for i in range(height))
    return width, [{**dict(enumerate(row)), None: b} for row, b in zip(rows, biases, strict=True)]
