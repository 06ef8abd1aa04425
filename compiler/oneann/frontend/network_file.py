"""The network file."""

from typing import Any

from msgspec import Struct

from oneann.frontend.documents import Document, entries, shaped, written_constants, written_number
from oneann.machines.network import Network
from oneann.numbers.printing import with_named_roots


class Shape(Struct):
    output: str
    inputs: dict[str, Any]
    weights: dict[str, Any]
    analog: str | None = None
    schedule: list[list[str]] | None = None
    active: list[str] = []
    constants: dict[str, Any] = {}


def read(document: Document) -> Network:
    file = shaped(document, Shape)
    return Network(
        inputs=entries("inputs", file.inputs, str),
        weights=entries("weights", file.weights, dict[str, Any]),
        output=file.output,
        analog=file.analog,
        schedule=file.schedule,
        active=file.active,
        constants=file.constants,
    )


def write(network: Network) -> Document:
    distinct = dict.fromkeys(network.all_weights())
    constants = with_named_roots(distinct, network.constants)
    texts = {weight: written_number(weight, constants) for weight in distinct}
    return {
        "output": network.output,
        **({"analog": network.analog} if network.analog else {}),
        "schedule": list(map(list, network.schedule)),
        "active": [name for name in network.weights if name in network.active],
        "inputs": dict(network.inputs),
        **written_constants(constants),
        "weights": {
            target: {source: texts[weight] for source, weight in row.items()}
            for target, row in network.weights.items()
        },
    }
