"""A NIR file (neuroir.org) as a model, with the settings that the file lacks.

The graph becomes the text of a step, so it is run, verified and saved as any model is.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from oneann.automata.languages.language import Language
from oneann.frontend.documents import Document
from oneann.frontend.drafts import Draft
from oneann.frontend.model_file import ModelDraft
from oneann.frontend.nir_graph import MAX_NIR_NUMBERS, NEURONS, READING, NirGraph, flat_graph
from oneann.frontend.nir_step import RESETS, Stepping, model_document
from oneann.machines.models.constants import parse_constant
from oneann.machines.models.model import MAX_MODEL_NAMES
from oneann.machines.programs.program import Range
from oneann.numbers.real import Real, rational
from oneann.support.errors import InputError, located, quoted, too_large
from oneann.support.progress import report

_ROUNDING = rational(1, 2**21)
"""How far, relatively, a time in a file may be from the one meant: a few roundings to float32."""
_USUAL_STEPS = (
    "snnTorch's export needs dt=1e-4. Norse's to_nir multiplies each time constant by its own dt "
    "argument, so with Norse's defaults it needs dt=1e-6"
)


@dataclass(frozen=True)
class _NirDraft(Draft):
    """The step depends on the settings, so there is no document until they are given."""

    graph: NirGraph = field(default_factory=dict)

    @property
    def constants(self) -> Document:
        """The names of the settings. The file has no values for them."""
        currents = ("new_current", "current_jumps") if _has(self.graph, "tau_syn") else ()
        return dict.fromkeys(("dt", "reset", *currents))

    def reads(self, names: Collection[str]) -> set[str]:
        return set(self.constants)

    def with_constants(self, constants: Mapping[str, Any]) -> Language:
        dt, reset = _time_step(self.graph, constants), _reset(self.graph, constants)
        jumps = _current_jumps(self.graph, constants)
        # Only snnTorch resets late, only Norse's current jumps, and both charge v by the new one.
        new_current = _switch(constants, "new_current", default=jumps or reset == "late")
        stepping = Stepping(reset, new_current, jumps, _delays(self.graph, dt))
        draft = ModelDraft(model_document(self.graph, stepping))
        return draft.with_constants({"dt": constants["dt"]} if "dt" in constants else {})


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
            # Not nir.read, which refuses a scalar parameter beside a vector.
            fields = nir.serialization.hdf2dict(file["node"])
            return _NirDraft({}, graph=flat_graph(fields))
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"not a valid NIR file: {quoted(error)}") from None


def _check_contents(file: Any, h5py: Any) -> None:
    """Before anything is unpacked: HDF5 compresses, and can point at other files."""
    paths: list[str] = []
    file.visit_links(paths.append)
    numbers, groups = 0, set()
    for path in paths:
        report(READING, numbers)
        item = file[path] if isinstance(file.get(path, getlink=True), h5py.HardLink) else None
        if isinstance(item, h5py.Group) and item not in groups:
            groups.add(item)
            continue
        if not isinstance(item, h5py.Dataset) or item.external or item.is_virtual:
            raise InputError(f"{quoted(path)} is a link, and a NIR file holds its data itself")
        numbers += item.nbytes // min(item.dtype.itemsize, 8)
        if numbers > MAX_NIR_NUMBERS:
            raise too_large("the number of parameters", MAX_NIR_NUMBERS)


def _has(graph: NirGraph, parameter: str) -> bool:
    return any(parameter in node.parameters for node in graph.values())


def _time_step(graph: NirGraph, constants: Mapping[str, Any]) -> Real | Range:
    if "dt" not in constants:
        if not any(node.kind in (*NEURONS, "Delay") for node in graph.values()):
            return rational(1)  # nothing reads it
        also = _has(graph, "v_threshold") and "reset" not in constants
        raise InputError(
            f"a NIR graph has no time step: give one, as in --set dt=1e-4. {_USUAL_STEPS}"
            + (f". Also, {_reset_advice(graph)}" if also else "")
        )
    with located("dt"):
        dt = parse_constant(constants["dt"])
        low, high = (dt.low, dt.high) if isinstance(dt, Range) else (dt, dt)
        if low <= 0:
            raise InputError("the time step must be above 0")
        for key, node in graph.items():
            for name, values in node.parameters.items():
                if name.startswith("tau") and high > min(values) * (1 + _ROUNDING):
                    raise InputError(
                        f"it is above {name} = {float(min(values)):.6g} of the node {quoted(key)}, "
                        f"so a step would leak more than there is. {_USUAL_STEPS}"
                    )
    return dt


def _reset_advice(graph: NirGraph) -> str:
    norse = " --set current_jumps=1" if _has(graph, "tau_syn") else ""
    return (
        "a NIR file does not say how its neurons reset: give --set reset=late for snnTorch's "
        "default (v loses the threshold in the next step), --set reset=subtract (it does so at "
        "once), or --set reset=value (v becomes v_reset, as NIR defines). Norse's default needs "
        f"--set reset=value{norse}"
    )


def _reset(graph: NirGraph, constants: Mapping[str, Any]) -> str:
    if "reset" not in constants and _has(graph, "v_threshold"):
        raise InputError(_reset_advice(graph))
    if (reset := str(constants.get("reset", "value")).strip().lower()) not in RESETS:
        raise InputError(f"reset: expected value, subtract or late, and it is {quoted(reset)}")
    return reset


def _current_jumps(graph: NirGraph, constants: Mapping[str, Any]) -> bool:
    """Norse writes a w_in and an r of 1, and means by them another neuron than NIR does."""
    currents = (node.parameters for node in graph.values() if "tau_syn" in node.parameters)
    if "current_jumps" not in constants and any({*x["w_in"], *x["r"]} == {1} for x in currents):
        raise InputError(
            "with w_in = 1 and r = 1, this may be Norse's LIFCell, whose current gains its input "
            "whole: give --set current_jumps=1 for that, or current_jumps=0 for NIR's own neuron"
        )
    return _switch(constants, "current_jumps", default=False)


def _switch(constants: Mapping[str, Any], name: str, default: bool) -> bool:
    with located(name):
        value = constants.get(name, default)
        if not isinstance(value, bool) and (value := parse_constant(value)) not in (0, 1):
            raise InputError("expected 0 or 1")
    return bool(value)


def _delays(graph: NirGraph, dt: Real | Range) -> dict[str, list[int]]:
    """For each `Delay` node, its delays in steps."""
    delays: dict[str, list[int]] = {}
    total = 0
    for key, node in graph.items():
        for delay in node.parameters.get("delay", ()):
            with located(f"node {key}"):
                if isinstance(dt, Range):
                    raise InputError("a delay needs a dt with one value")
                if total + delay / dt > MAX_MODEL_NAMES:
                    raise too_large("the number of steps in all delays", MAX_MODEL_NAMES)
                steps = round(float(delay / dt))
                if abs(delay - steps * dt) > delay * _ROUNDING:
                    raise InputError(
                        f"the delay {float(delay):.7g} is {float(delay / dt):.7g} steps: give a dt "
                        "that divides it"
                    )
            delays.setdefault(key, []).append(steps)
            total += steps
    return delays
