"""The network file."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from frozendict import frozendict
from msgspec import Struct

from oneann.frontend.documents import Document
from oneann.frontend.drafts import Draft, Kind
from oneann.frontend.schemas import entries, shaped
from oneann.frontend.written_numbers import written_constants, written_number
from oneann.machines.models.constants import (
    converted,
    definition,
    is_range,
    looks_like_a_range,
    names_in,
    resolve,
    varying_names,
)
from oneann.machines.networks.network import Network
from oneann.machines.networks.ranged_network import RangedNetwork
from oneann.machines.networks.wiring import BIAS, AlwaysFiresError, Wiring
from oneann.numbers.lookalikes import SavedText, is_like_a_range
from oneann.numbers.printing import Constants, with_named_roots
from oneann.numbers.real import ZERO
from oneann.support.errors import InputError, located, quoted


class _NetworkFile(Struct):
    output: str
    inputs: dict[str, Any]
    weights: dict[str, Any]
    analog: str | list[str] | None = None
    schedule: list[list[str]] | None = None
    active: list[str] = []
    constants: dict[str, Any] = {}


class _NetworkDraft(Draft):
    """A name that a weight reads can be set, although the file may not define it."""

    def with_constants(self, constants: Mapping[str, Any]) -> Network | RangedNetwork:
        document = self._document_with(constants)
        with self._explaining_errors():
            return _read_format_1(document) if self.version == 1 else _read(document)

    def uses(self, names: Iterable[str]) -> set[str]:
        asked = set(names)
        return super().uses(asked) | self.reads(asked) | names_in([self.constants], asked)

    def reads(self, names: Collection[str]) -> set[str]:
        return names_in([self.document.get("weights")], names)


def _read(document: Document) -> Network | RangedNetwork:
    file = shaped(document, _NetworkFile)
    weights = entries("weights", file.weights, dict[str, Any])
    _refuse_ranges(weights)
    keys: dict[str, Any] = {
        "inputs": entries("inputs", file.inputs, str),
        "output": file.output,
        "analog": file.analog,
        "schedule": file.schedule,
        "active": file.active,
    }
    definitions = converted("constants", file.constants, definition)
    if not any(map(is_range, definitions.values())):
        return Network(**keys, weights=weights, constants=file.constants)
    constants = resolve(definitions)
    if clash := [
        n
        for n in (*constants.ranges, *constants.formulas)
        if n in (*weights, *file.inputs.values())
    ]:
        raise InputError(f"{quoted(clash[0])} names both a neuron and a constant with a range")
    formulas = {
        (target, source): weight
        for target, row in weights.items()
        for source, weight in row.items()
        if isinstance(weight, str) and varying_names(weight, constants)
    }
    for target, source in formulas:
        weights[target] = weights[target] | {source: 0}
    if not constants.ranges:  # each range holds one number
        return Network(**keys, weights=weights, constants=constants.fixed)
    wiring = Wiring(**keys, weights=weights, constants=constants.fixed)
    return RangedNetwork(wiring, frozendict(formulas), definitions)


def _refuse_ranges(weights: dict[str, dict[str, Any]]) -> None:
    for target, row in weights.items():
        for source, weight in row.items():
            if isinstance(weight, str) and (looks_like_a_range(weight) or is_like_a_range(weight)):
                with located(f"weights.{target}.{source}"):
                    raise InputError(
                        f"{quoted(weight)} looks like a range, which only a constant can have: "
                        "name it under [constants], or write a difference as a - (b)"
                    )


def _as_sums(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    texts = [key for key, value in table.items() if isinstance(value, str) and "+" in value]
    return table | {key: SavedText(re.sub(r"\+(?=[-−])", "+ ", table[key])) for key in texts}


def _read_format_1(document: Document) -> Network | RangedNetwork:
    """In format 1, `1+-2` is a sum, and a neuron that always fires need not say `bias = 0`."""
    file = shaped(document, _NetworkFile)
    weights = {target: _as_sums(row) for target, row in file.weights.items()}
    document = document | {"constants": _as_sums(file.constants), "weights": weights}
    try:
        return _read(document)
    except AlwaysFiresError as error:
        rows = {name: document["weights"][name] | {BIAS: 0} for name in error.neurons}
    return _read(document | {"weights": document["weights"] | rows})


def _write(network: Network | RangedNetwork) -> Document:
    if isinstance(network, Network):
        constants = with_named_roots(dict.fromkeys(network.all_weights()), network.constants)
        document = _written(network, constants, written_constants(constants))
        return document | {"format": 2 if len(network.analogs) > 1 else 1}
    definitions = {n: x if isinstance(x, str) else dict(x) for n, x in network.constants.items()}
    # As 0, a constant is no use in spelling a weight, but still hides a predefined name.
    document = _written(
        network.wiring, dict.fromkeys(definitions, ZERO), {"constants": definitions}
    )
    for (target, source), formula in network.formulas.items():
        document["weights"][target][source] = formula
    return document | {"format": 2}


def _written(network: Wiring, constants: Constants, their_table: Document) -> Document:
    texts = {weight: written_number(weight, constants) for weight in set(network.all_weights())}
    analog = list(network.analogs) if len(network.analogs) > 1 else network.analog
    return {
        "output": network.output,
        **({"analog": analog} if analog else {}),
        "schedule": list(map(list, network.schedule)),
        "active": [name for name in network.weights if name in network.active],
        "inputs": dict(network.inputs),
        **their_table,
        "weights": {
            target: {source: texts[weight] for source, weight in row.items()}
            for target, row in network.weights.items()
        },
    }


KIND = Kind((Network, RangedNetwork), _NetworkDraft, _write, with_ranges=("constants", "weights"))
