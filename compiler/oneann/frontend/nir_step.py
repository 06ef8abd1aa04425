"""A NIR graph as a model's step on vectors, by forward Euler."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from oneann.frontend.documents import Document
from oneann.frontend.nir_graph import NEURONS, READING, NirGraph, NirNode
from oneann.frontend.nir_order import update_order, upstream
from oneann.machines.models.model import MAX_MODEL_NAMES
from oneann.numbers.real import Real
from oneann.support.errors import InputError, quoted, too_large
from oneann.support.limits import MAX_NESTING
from oneann.support.progress import report

RESETS = ("value", "subtract", "late")

_TERMS_A_BRACKET = 100
"""Python's parser cannot nest a sum of thousands of terms."""


class Stepping(NamedTuple):
    """What NIR leaves open, and simulators do differently."""

    reset: str
    new_current: bool
    """Whether v is charged by this step's current. Forward Euler takes the old one."""
    current_jumps: bool
    """Whether the current gains w_in·x whole, and not dt/tau_syn of it."""
    delays: Mapping[str, list[int]]
    """For each `Delay` node, the steps by which each of its values is late."""


def model_document(graph: NirGraph, stepping: Stepping) -> Document:
    """The keys of a model, whose step reads the constant `dt`."""
    return _NirTranslation(graph, stepping).document()


def _neuron_step(node: NirNode, stepping: Stepping) -> str:
    """The step of a layer. Other fields than v, i, z and drive are NIR's parameters."""
    before: list[str] = []
    after: list[str] = []
    if "tau_syn" in node.parameters:
        change = "dt/{tau_mem}*({v_leak} - {v} + {r}*{i})"
        current = "{i} += dt/{tau_syn}*({w_in}*{drive} - {i})"
        if stepping.current_jumps:
            current = "{i} += {w_in}*{drive} - dt/{tau_syn}*{i}"
        (before if stepping.new_current else after).append(current)
    elif "tau" in node.parameters:
        change = "dt/{tau}*({v_leak} - {v} + {r}*{drive})"
    else:
        change = "dt*{r}*{drive}"
    if "v_threshold" in node.parameters:
        after.append("{z} = {v} > {v_threshold}")
        if stepping.reset == "late":  # the old v is above the threshold just if it spiked
            change += " - where({v} > {v_threshold}, {v_threshold}, 0)"
        else:
            lowered = "{v_reset}" if stepping.reset == "value" else "{v} - {v_threshold}"
            after.append("{v} = where({z}, " + lowered + ", {v})")
    if node.kind == "CubaLI" and not stepping.new_current:  # on a loop, the drive may be v itself
        return "{v}, {i} = {v} + " + change + ", " + current.replace("+=", "+")
    return "\n".join([*before, "{v} += " + change, *after])


def _sum(terms: list[str]) -> str:
    if len(terms) > _TERMS_A_BRACKET:
        starts = range(0, len(terms), _TERMS_A_BRACKET)
        return _sum([f"({_sum(terms[i : i + _TERMS_A_BRACKET])})" for i in starts])
    return " + ".join(terms)


def _labels(graph: NirGraph) -> dict[str, str]:
    """For each node, a part of a variable's name that no other node has."""
    keys: dict[str, str] = {}
    for key in graph:
        label = re.sub("[^0-9A-Za-z]", "_", key)
        while label in keys:
            label += "_"
        keys[label] = key
    return {key: label for label, key in keys.items()}


class _NirTranslation:
    """A node's output is the text of a vector, which can stand as a factor."""

    def __init__(self, graph: NirGraph, stepping: Stepping) -> None:
        self._graph, self._stepping, self._labels = graph, stepping, _labels(graph)
        self._delayed = {key for key, steps in stepping.delays.items() if all(steps)}
        """The nodes whose output comes wholly from earlier steps."""
        self._lines: list[str] = []
        self._state: dict[str, Any] = {}
        self._constants: dict[str, Any] = {}
        self._constant_names: dict[tuple[str, str], str] = {}
        self._inputs: dict[str, str] = {}
        self._updated: set[str] = set()
        self._computed: dict[str, str] = {}
        """The outputs of the nodes that have no voltage, until a layer of neurons changes."""
        self._voltages = {self._name("v", key) for key in graph}

    def document(self) -> Document:
        inputs: list[str] = []
        for key in self._of_kind("Input"):
            own = [f"x_{len(inputs) + i}" for i in range(self._graph[key].gives)]
            self._inputs[key] = f"[{', '.join(own)}]"
            inputs += own
        self._check_delays()
        for key in update_order(self._graph, self._delayed):
            self._update(key)
        ends, count = self._of_kind("Output"), 0
        if not inputs or not ends:
            raise InputError("the graph needs an Input node and an Output node")
        is_single = sum(self._graph[key].gives for key in ends) == 1
        is_one_spike = is_single and self._passes_on_spikes(ends[0])
        for key in ends:
            value, size = self._output(key), self._graph[key].gives
            test = " > 0" * (is_one_spike and not value.startswith("spike_"))  # a delay has numbers
            names = ", ".join(f"out_{count + i}" for i in range(size))
            self._lines.append(f"{names} = {value}{'[0]' * (size == 1)}{test}")
            count += size
        self._shift_delays()
        return {
            **({"output": "out_0"} if is_one_spike else {}),
            "step": "\n".join(self._lines) + "\n",
            "inputs": {name: [0, 1] for name in inputs},
            "state": self._state,
            "constants": self._constants,
        }

    def _of_kind(self, kind: str) -> list[str]:
        return [key for key, node in self._graph.items() if node.kind == kind]

    def _name(self, prefix: str, key: str) -> str:
        return f"{prefix}_{self._labels[key]}"

    def _constant(self, parameter: str, key: str) -> str:
        """The name of a node's vector or matrix. `steps` are those of a delay."""
        if (parameter, key) not in self._constant_names:
            name, node = self._name(parameter, key), self._graph[key]
            while name in self._constants or name in self._voltages:
                name += "_"
            self._constant_names[parameter, key] = name
            if parameter == "steps":
                self._constants[name] = self._stepping.delays[key]
            else:
                width = node.takes if parameter == "weight" else -1
                self._constants[name] = _array(node.parameters[parameter], width)
        return self._constant_names[parameter, key]

    def _check_delays(self) -> None:
        """A loop with no delay takes one step, and one node cannot be on both kinds of loop."""
        for key, steps in self._stepping.delays.items():
            if any(steps) and not all(steps) and key in upstream(self._graph, key, self._delayed):
                raise InputError(
                    f"{quoted(key)} is on a loop, and only some of its delays are 0: make each "
                    "at least dt"
                )

    def _passes_on_spikes(self, key: str) -> bool:
        for _ in self._graph:  # a longer chain is a loop
            node = self._graph[key]
            if node.kind not in ("Output", "Flatten", "Delay") or len(node.sources) != 1:
                break
            [key] = node.sources
        return node.kind == "Threshold" or "v_threshold" in node.parameters

    def _drive(self, key: str, path: tuple[str, ...] = ()) -> str:
        """What arrives at a node: the sum over its edges."""
        node = self._graph[key]
        arriving = [self._output(source, path) for source in node.sources]
        if len(arriving) > 1:
            return f"({_sum(arriving)})"
        return arriving[0] if arriving else str([0] * node.takes)

    def _update(self, key: str) -> None:
        report(READING, len(self._lines))
        node, step = self._graph[key], _neuron_step(self._graph[key], self._stepping)
        fields = {x: self._constant(x, key) for x in node.parameters if f"{{{x}}}" in step}
        fields |= {"drive": self._drive(key), "z": self._name("spike", key)}
        fields |= {"v": self._name("v", key), "i": self._name("i", key)}
        rests = node.parameters.get("v_leak")
        self._state[fields["v"]] = _array(rests) if rests and any(rests) else [0] * node.gives
        if "tau_syn" in node.parameters:
            self._state[fields["i"]] = [0] * node.gives
        self._lines.append(step.format(**fields))
        self._updated.add(key)
        self._computed.clear()

    def _shift_delays(self) -> None:
        """At the end of a step, `dK_…` takes what the node will give in K steps."""
        arriving = {key: self._drive(key) for key in self._stepping.delays}
        shifts: list[str] = []
        for key, steps in self._stepping.delays.items():
            if not any(steps):
                continue
            # One delay may read another, so all are read before any is shifted.
            self._lines.append(f"{(into := self._name('into', key))} = {arriving[key]}")
            line = [self._name(f"d{k + 1}", key) for k in range(max(steps))]
            if len(line) * len(steps) > MAX_MODEL_NAMES:
                raise too_large("the number of steps in all delays", MAX_MODEL_NAMES)
            self._state |= {name: [0] * len(steps) for name in line}
            for count, (name, later) in enumerate(pairwise([*line, "0"]), 1):
                if count in steps:
                    is_uniform = len(set(steps)) == 1
                    test = "" if is_uniform else f"{self._constant('steps', key)} == {count}"
                    later = f"where({test}, {into}, {later})" if test else into
                shifts.append(f"{name} = {later}")
        self._lines += shifts

    def _output(self, key: str, path: tuple[str, ...] = ()) -> str:
        """`path` has the nodes with no voltage that wait for this one."""
        node = self._graph[key]
        if node.kind == "Input":
            return self._inputs[key]
        if key in self._delayed:
            return self._name("d1", key)
        if node.kind in NEURONS:
            fires = "v_threshold" in node.parameters
            name = self._name("spike" if fires else "v", key)
            if fires and key not in self._updated:
                self._state[name] = [False] * node.gives
            return name
        if key in path:
            raise InputError(f"{quoted(key)} is on a loop that has no neuron, so it has no value")
        if len(path) >= MAX_NESTING:
            raise too_large("the number of weight layers in a row", MAX_NESTING)
        if key not in self._computed:
            self._computed[key] = self._applied(key, self._drive(key, (*path, key)))
        return self._computed[key]

    def _applied(self, key: str, drive: str) -> str:
        """The output of a node that has no voltage."""
        report(READING, len(self._lines))
        kind, prefix = self._graph[key].kind, "y"
        if kind == "Threshold":
            prefix, value = "spike", f"{drive} > {self._constant('threshold', key)}"
        elif kind == "Scale":
            value = f"{self._constant('scale', key)}*{drive}"
        elif kind in ("Linear", "Affine"):
            value = f"{self._constant('weight', key)} @ {drive}"
            value += f" + {self._constant('bias', key)}" if kind == "Affine" else ""
        elif kind == "Delay" and any(self._stepping.delays[key]):
            value = f"where({self._constant('steps', key)} > 0, {self._name('d1', key)}, {drive})"
        elif drive.startswith("("):  # a sum that is copied from node to node doubles at each fork
            prefix, value = "sum", drive[1:-1]
        else:
            return drive
        self._lines.append(f"{self._name(prefix, key)} = {value}")
        return self._name(prefix, key)


def _array(values: Sequence[Real], width: int = -1) -> Any:
    """As floats, unless one would be rounded, as a long double may be. A width makes a matrix."""
    shape = (-1, width) if width > 0 else (-1,)
    floats = [float(value) for value in values]
    if all(x.as_integer_ratio() == value.ratio for x, value in zip(floats, values, strict=True)):
        return np.reshape(floats, shape)
    return np.reshape(list(map(str, values)), shape).tolist()
