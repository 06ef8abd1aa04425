"""A NIR graph as the text of a model's step, by forward Euler."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from oneann.frontend.documents import Document
from oneann.frontend.nir_graph import NEURONS, READING, Graph, Node
from oneann.frontend.nir_order import update_order, upstream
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


def model_document(graph: Graph, stepping: Stepping) -> Document:
    """The keys of a model, whose step reads the constant `dt`."""
    return _Translation(graph, stepping).document()


def _neuron_step(node: Node, stepping: Stepping) -> str:
    """The step of one neuron. Other fields than v, i, z and drive are NIR's parameters."""
    before: list[str] = []
    after: list[str] = []
    if "tau_syn" in node.parameters:
        change = "dt/{tau_mem}*({v_leak} - {v} + {r}*{i})"
        current = "{i} += dt/{tau_syn}*({w_in}*({drive}) - {i})"
        if stepping.current_jumps:
            current = "{i} += {w_in}*({drive}) - dt/{tau_syn}*{i}"
        (before if stepping.new_current else after).append(current)
    elif "tau" in node.parameters:
        change = "dt/{tau}*({v_leak} - {v} + {r}*({drive}))"
    else:
        change = "dt*{r}*({drive})"
    if "v_threshold" in node.parameters:
        after.append("{z} = {v} > {v_threshold}")
        if stepping.reset == "late":  # the old v is above the threshold just if it spiked
            change += " - ({v_threshold} if {v} > {v_threshold} else 0)"
        else:
            lowered = "{v_reset}" if stepping.reset == "value" else "{v} - {v_threshold}"
            after.append("{v} = " + lowered + " if {z} else {v}")
    if node.kind == "CubaLI" and not stepping.new_current:  # on a loop, the drive may be v itself
        return "{v}, {i} = {v} + " + change + ", " + current.replace("+=", "+")
    return "\n".join([*before, "{v} += " + change, *after])


def _sum(terms: list[str]) -> str:
    if len(terms) > _TERMS_A_BRACKET:
        starts = range(0, len(terms), _TERMS_A_BRACKET)
        return _sum([f"({_sum(terms[i : i + _TERMS_A_BRACKET])})" for i in starts])
    return " + ".join(terms).replace("+ -", "- ") or "0"


def _labels(graph: Graph) -> dict[str, str]:
    """For each node, a part of a variable's name that no other node has."""
    keys: dict[str, str] = {}
    for key in graph:
        label = re.sub("[^0-9A-Za-z]", "_", key)
        while label in keys:
            label += "_"
        keys[label] = key
    return {key: label for label, key in keys.items()}


class _Translation:
    def __init__(self, graph: Graph, stepping: Stepping) -> None:
        self._graph, self._stepping, self._labels = graph, stepping, _labels(graph)
        self._delayed = {key for key, steps in stepping.delays.items() if all(steps)}
        """The nodes whose output comes wholly from earlier steps."""
        self._lines: list[str] = []
        self._state: dict[str, str | int | bool] = {}
        self._inputs: dict[str, list[str]] = {}
        self._updated: set[str] = set()
        self._computed: dict[str, list[str]] = {}
        """The outputs of the nodes that have no voltage, until a layer of neurons changes."""

    def document(self) -> Document:
        inputs: list[str] = []
        for key in self._of_kind("Input"):
            self._inputs[key] = [f"x_{len(inputs) + i}" for i in range(self._graph[key].gives)]
            inputs += self._inputs[key]
        self._check_delays()
        for key in update_order(self._graph, self._delayed):
            self._update(key)
        ends = self._of_kind("Output")
        outputs = [value for key in ends for value in self._output(key)]
        if not inputs or not outputs:
            raise InputError("the graph needs an Input node and an Output node")
        is_one_spike = len(outputs) == 1 and self._passes_on_spikes(ends[0])
        if is_one_spike and not outputs[0].startswith("spike_"):
            outputs[0] += " > 0"  # a delay holds numbers
        self._lines += (f"out_{i} = {value}" for i, value in enumerate(outputs))
        self._shift_delays()
        return {
            **({"output": "out_0"} if is_one_spike else {}),
            "step": "\n".join(self._lines) + "\n",
            "inputs": {name: [0, 1] for name in inputs},
            "state": self._state,
        }

    def _of_kind(self, kind: str) -> list[str]:
        return [key for key, node in self._graph.items() if node.kind == kind]

    def _names(self, prefix: str, key: str, size: int | None = None) -> list[str]:
        """One for each output of the node, unless a size is given."""
        return [f"{prefix}_{self._labels[key]}_{i}" for i in range(size or self._graph[key].gives)]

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

    def _drive(self, key: str, path: tuple[str, ...] = ()) -> list[str]:
        """What arrives at a node: the sum over its edges."""
        node = self._graph[key]
        arriving = [self._output(source, path) for source in node.sources]
        return [_sum([values[i] for values in arriving]) for i in range(node.takes)]

    def _update(self, key: str) -> None:
        node = self._graph[key]
        fields = {
            name: [f"({x})" if "/" in x else x for x in map(str, values)]
            for name, values in node.parameters.items()
        }
        fields |= {"drive": self._drive(key), "z": self._names("spike", key)}
        fields |= {"v": self._names("v", key), "i": self._names("i", key)}
        rests = node.parameters.get("v_leak", [0] * node.gives)
        self._state |= dict(zip(fields["v"], map(str, rests), strict=True))
        if "tau_syn" in node.parameters:
            self._state |= dict.fromkeys(fields["i"], 0)
        step = _neuron_step(node, self._stepping)
        for i in range(node.gives):
            report(READING, len(self._lines))
            self._lines.append(step.format(**{name: texts[i] for name, texts in fields.items()}))
        self._updated.add(key)
        self._computed.clear()

    def _shift_delays(self) -> None:
        """At the end of a step, `dK_…` takes what the node will give in K steps."""
        arriving = {key: self._drive(key) for key in self._stepping.delays}
        shifts: list[str] = []
        for key, steps in self._stepping.delays.items():
            for name, value, count in zip(self._names("", key), arriving[key], steps, strict=True):
                if count:
                    # One delay may read another, so all are read before any is shifted.
                    self._lines.append(f"into{name} = {value}")
                    line = [f"d{k + 1}{name}" for k in range(count)]
                    self._state |= dict.fromkeys(line, 0)
                    shifts += map("{} = {}".format, line, [*line[1:], f"into{name}"])
        self._lines += shifts

    def _output(self, key: str, path: tuple[str, ...] = ()) -> list[str]:
        """`path` has the nodes with no voltage that wait for this one."""
        node = self._graph[key]
        if node.kind == "Input":
            return self._inputs[key]
        if key in self._delayed:
            return self._names("d1", key)
        if node.kind in NEURONS:
            fires = "v_threshold" in node.parameters
            names = self._names("spike" if fires else "v", key)
            if fires and key not in self._updated:
                self._state |= dict.fromkeys(names, False)
            return names
        if key in path:
            raise InputError(f"{quoted(key)} is on a loop that has no neuron, so it has no value")
        if len(path) >= MAX_NESTING:
            raise too_large("the number of weight layers in a row", MAX_NESTING)
        if key not in self._computed:
            self._computed[key] = self._applied(key, self._drive(key, (*path, key)))
        return self._computed[key]

    def _applied(self, key: str, drive: list[str]) -> list[str]:
        """The output of a node that has no voltage."""
        node = self._graph[key]
        if any(" " in value for value in drive):
            # Named once, for a sum that is copied from node to node doubles at each fork.
            sums, drive = drive, self._names("sum", key, node.takes)
            self._lines += map("{} = {}".format, drive, sums)
        if node.kind in ("Output", "Flatten"):
            return drive
        if node.kind == "Delay":
            choices = zip(self._names("d1", key), drive, self._stepping.delays[key], strict=True)
            return [old if steps else new for old, new, steps in choices]
        names = self._names("spike" if node.kind == "Threshold" else "y", key)
        for i, name in enumerate(names):
            report(READING, len(self._lines))
            self._lines.append(f"{name} = {_formula(node, i, drive)}")
        return names


def _formula(node: Node, i: int, drive: list[str]) -> str:
    """Output i of a `Threshold`, `Scale`, `Linear` or `Affine` node."""
    parameters = node.parameters
    if node.kind == "Threshold":
        return f"{drive[i]} > {parameters['threshold'][i]}"
    if node.kind == "Scale":
        return f"{parameters['scale'][i]}*{drive[i]}"
    row = parameters["weight"][i * node.takes : (i + 1) * node.takes]
    terms = [f"{weight}*{value}" for weight, value in zip(row, drive, strict=True) if weight]
    bias = parameters["bias"][i] if node.kind == "Affine" else 0
    return _sum([*terms, str(bias)] if bias else terms)
