"""A network's neurons, weights and schedule as plain data, and the rules that they obey."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from frozendict import frozendict

from oneann.automata.languages.letters import check_distinct, make_alphabet
from oneann.numbers.printing import Constants
from oneann.numbers.real import ZERO, Real, common_field
from oneann.numbers.syntax import NumberLike, number, resolve_constants
from oneann.support.errors import InputError, listed, located, quoted, too_large, unknown
from oneann.support.limits import MAX_NEURONS, MAX_WEIGHTS

BIAS = "bias"

_REPEATED = (int, str)
"""Weights of these types are read once for each value. No float or bool may pass for its equal."""


class AlwaysFiresError(InputError):
    """Binary neurons look like analog ones: each has a self-loop between 0 and 1."""

    neurons: list[str]


@dataclass(frozen=True, init=False, repr=False)
class Wiring:
    inputs: Mapping[str, str]
    """The input neuron of each letter."""
    weights: Mapping[str, Mapping[str, Real]]
    """By target, then by source or `bias`."""
    output: str
    analogs: tuple[str, ...]
    """Every analog neuron."""
    schedule: tuple[tuple[str, ...], ...]
    """V_1 … V_d."""
    active: frozenset[str]
    constants: Constants = field(compare=False)
    alphabet: tuple[str, ...]

    def __init__(
        self,
        *,
        inputs: Mapping[Any, str],
        weights: Mapping[str, Mapping[str, NumberLike]],
        output: str,
        analog: str | Iterable[str] | None = None,
        schedule: Iterable[Iterable[str]] | None = None,
        active: Iterable[str] = (),
        constants: Mapping[str, NumberLike] = frozendict(),
    ) -> None:
        if len(inputs) + len(weights) > MAX_NEURONS:
            raise too_large("the number of neurons", MAX_NEURONS)
        if sum(map(len, weights.values())) > MAX_WEIGHTS:
            raise too_large("the number of weights", MAX_WEIGHTS)
        with located("inputs"):
            alphabet = make_alphabet(inputs)
            _check_names(list(inputs.values()))
        analog = () if analog is None else analog
        known = frozendict(resolve_constants(constants))
        vars(self).update(
            alphabet=alphabet,
            inputs=frozendict(zip(alphabet, inputs.values(), strict=True)),
            weights=_read_weights(weights, set(inputs.values()), known),
            output=output,
            analogs=(analog,) if isinstance(analog, str) else tuple(analog),
            schedule=tuple(map(_names, [weights] if schedule is None else schedule)),
            active=frozenset(active := _names(active)),
            constants=known,
        )
        self._check_roles(active)
        self._check_forgotten_analogs()

    def _check_forgotten_analogs(self) -> None:
        if names := [
            name
            for name, row in self.weights.items()
            if name in row and BIAS not in row and 0 < row[name] < 1 and name not in self.analogs
            if all(weight.sign() >= 0 for weight in row.values())
        ]:
            error = AlwaysFiresError(
                f"weights.{names[0]}: {quoted(names[0])} is binary, and with no bias and no "
                'negative weight it always fires: list it under "analog", or write bias = 0'
            )
            error.neurons = names
            raise error

    def _check_roles(self, active: Sequence[str]) -> None:
        with located("analog"):
            self._check_updated(self.analogs)
        analogs = set(self.analogs)
        for key, names in ("output", [self.output]), ("active", active):
            with located(key):
                self._check_updated(names)
                if wrong := analogs.intersection(names):
                    raise InputError(f"{quoted(min(wrong))} is analog, and this needs a binary one")
        with located("schedule"):
            scheduled: set[str] = set()
            for step in self.schedule:
                self._check_updated(step)
                if twice := [name for name in step if name in analogs and name in scheduled]:
                    raise InputError(
                        f"the analog neuron {quoted(twice[0])} must be in one step only"
                    )
                scheduled.update(step)
            if idle := [name for name in self.weights if name not in scheduled]:
                raise InputError(f"{quoted(idle[0])} is never updated")

    def _check_updated(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.weights:
                if name in self.inputs.values():
                    raise InputError(f"{quoted(name)} is an input neuron")
                error = unknown("neuron", name, self.weights)
                raise InputError(f"{error}: it has no row in weights")
        check_distinct(names, "neuron")

    @property
    def analog(self) -> str | None:
        """The one analog neuron, or None in a binary network. With several, see `analogs`."""
        if len(self.analogs) > 1:
            raise InputError(f"this needs one analog neuron, and there are {listed(self.analogs)}")
        return self.analogs[0] if self.analogs else None

    @property
    def neurons(self) -> tuple[str, ...]:
        """The inputs, the output, the other binary neurons, and last the analog ones."""
        placed = {self.output, *self.analogs}
        hidden = (name for name in self.weights if name not in placed)
        return (*self.inputs.values(), self.output, *hidden, *self.analogs)

    @property
    def slope(self) -> Real:
        """The self-loop weight w of the analog neuron."""
        return ZERO if self.analog is None else self.weights[self.analog].get(self.analog, ZERO)

    @property
    def contracts(self) -> bool:
        """The paper's condition, 0 < |w| < 1."""
        return bool(self.slope) and abs(self.slope) < 1

    @property
    def accepts_empty(self) -> bool:
        return self.output in self.active

    def all_weights(self) -> Iterator[Real]:
        return (weight for row in self.weights.values() for weight in row.values())


def _names(names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise InputError(f"expected a list of neurons, not the text {quoted(names)}")
    return tuple(names)


def _check_names(names: Sequence[str]) -> None:
    for name in names:
        if not isinstance(name, str) or not name.strip() or not name.isprintable() or name == BIAS:
            raise InputError(f"{quoted(name)} cannot name a neuron")
    check_distinct(names, "neuron")


def _read_weights(
    rows: Mapping[str, Mapping[str, NumberLike]], inputs: set[str], constants: Constants
) -> Mapping[str, Mapping[str, Real]]:
    with located("weights"):
        _check_names(list(rows))
        if clash := inputs.intersection(rows):
            raise InputError(f"the input neuron {quoted(min(clash))} cannot have weights")
    sources = {BIAS, *inputs, *rows}
    seen: dict[Any, Real] = {}

    def read(target: str, source: str, value: NumberLike) -> Real:
        if type(value) is Real:
            return value
        with located(f"weights.{target}.{source}"):
            weight = number(value, constants)
        if type(value) in _REPEATED:
            seen[value] = weight
        return weight

    table = {}
    for target, row in rows.items():
        if not sources.issuperset(row):
            with located(f"weights.{target}"):
                raise unknown("source", next(s for s in row if s not in sources), sorted(sources))
        table[target] = frozendict(
            {
                source: seen[x] if type(x) in _REPEATED and x in seen else read(target, source, x)
                for source, x in row.items()
            }
        )
    with located("weights"):
        common_field(chain.from_iterable(row.values() for row in table.values()))
    return frozendict(table)
