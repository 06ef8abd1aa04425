"""The affine pieces of a program and its monitor, as matrices of floats."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, permutations, product
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.forms import Forms, of_box
from oneann.domains.affine.invariant import LeafNames
from oneann.domains.affine.modes import Case, Pieces, Strips, pieces_of
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.linear import Linear
from oneann.machines.programs.operations.rules import Curve
from oneann.machines.programs.program import Program, Range, Variable
from oneann.numbers.floats import approximation, enclosure
from oneann.numbers.intervals import ABOVE
from oneann.numbers.real import ONE, Real
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.support.spreading import spread


class Matrix(NamedTuple):
    """Linear forms. Atom 0 is the number 1, so those of `Pieces` are one further on."""

    atoms: Array
    """Those that it reads."""
    weights: Array
    copies: Array
    originals: Array
    """The forms that are just one atom, and the position of that in `atoms`."""


class Layer(NamedTuple):
    """Atoms of one kind, none of which reads another."""

    curve: Curve | None
    operands: list[Matrix]
    atoms: Array
    has_symbols: bool
    """Whether their errors need symbols, because they reach some value by two ways."""


class Blends(NamedTuple):
    """Results of the form a + share·(b − a), as a GRU's are. The product alone forgets that such a
    value stays between a and b, and so lets a box that a slow gate holds grow for ever."""

    results: Array
    operands: list[Matrix]
    """The share, a and b."""


class Regions(NamedTuple):
    """By direction and region, the ends of a strip."""

    low: Array
    high: Array


class Plan(NamedTuple):
    program: Program
    monitor: Monitor
    """Its conditions are positions in the `cases` of a mode. The last stands for ALWAYS."""
    pieces: Pieces
    layers: list[Layer]
    directions: Matrix
    results: list[Matrix]
    blends: list[Blends | None]
    """By mode, as the results are."""
    modes: Regions
    cases: list[Regions]
    holding: list[Array]
    """By mode: 1 for each condition, and each of the cases in which it holds."""
    hulls: list[Regions]
    """By mode, for each condition: strips that hold wherever it does."""
    letters: Array
    """By level of `Leaves` and letter, 1 or 0."""
    classes: Array
    """The monitor's class of each letter."""
    inputs: Forms
    """The box of the ranged inputs."""
    start: Array
    """The lower ends of the variables and parameters, and their upper ends."""
    names_rests: bool = True
    """Whether a variable's rest becomes a symbol, once it is more than rounding errors."""

    @property
    def size(self) -> int:
        """The variables that change."""
        return len(self.pieces.leaves.variables)

    @property
    def atoms(self) -> int:
        return 1 + len(self.pieces.grains)

    @property
    def variables(self) -> list[Variable]:
        """The variables that change, then the parameters."""
        leaves = self.pieces.leaves
        return [self.program.variables[v] for v in (*leaves.variables, *leaves.parameters)]

    @property
    def layout(self) -> LeafNames:
        leaves, labels, inputs = self.pieces.leaves, self.program.labels, self.program.inputs
        return LeafNames(
            [labels[variable] for variable in leaves.variables],
            [labels[variable] for variable in leaves.parameters],
            [inputs[reader.input].name for reader in leaves.ranged],
            [inputs[input_].name for input_, level in leaves.levels if not level],
            self.pieces.is_relaxed,
        )

    def name(self, variable: int) -> str:
        return self.variables[variable].name

    def moves(self, states: Array, letters: Array) -> tuple[Array, Array]:
        """Each row and edge of the monitor that its state has for its letter."""
        at = states * self.monitor.classes + self.classes[letters]
        return spread(self.monitor.first_edges[at], self.monitor.first_edges[at + 1])


def plan_of(
    program: Program, monitor: Monitor, budget: Budget, signals: Sequence[int] = ()
) -> Plan:
    """The `signals` are further nodes whose values each step gives."""
    conditions = monitor.bits
    pieces = pieces_of(program, conditions, signals, len(monitor.letter_classes) > 0, budget)
    leaves, count = pieces.leaves, len(pieces.directions)
    cases = [[case for own in mode.cases for case in own] for mode in pieces.modes]
    regions = [_regions([case.strips for case in own], count) for own in cases]
    holding = [_holding(mode.cases) for mode in pieces.modes]
    by_input = [list(levels) for _, levels in groupby(leaves.levels, lambda level: level[0])]
    letters = [[level in letter for level in leaves.levels] for letter in product(*by_input)]
    starts = (program.variables[each].start for each in (*leaves.variables, *leaves.parameters))
    return Plan(
        program,
        monitor.renumbered({node: i for i, node in enumerate(conditions)}),
        pieces,
        _layers(pieces),
        matrix_of(pieces.directions),
        [matrix_of(mode.results) for mode in pieces.modes],
        [_blends(pieces, mode.results) for mode in pieces.modes],
        _regions([mode.strips for mode in pieces.modes], count),
        regions,
        holding,
        list(map(_hulls, regions, holding)),
        np.array(letters, float).T,
        np.array(monitor.letter_classes.tolist() or [0] * len(letters)),
        of_box(*_ends(program.range_of(reader) for reader in leaves.ranged)[:, :, None]),
        _ends(start if isinstance(start, Range) else (start, start) for start in starts),
    )


def _ends(ranges: Iterable[tuple[Real, Real]]) -> Array:
    return np.array([(enclosure(a)[0], enclosure(b)[1]) for a, b in ranges]).reshape(-1, 2).T


def matrix_of(forms: Sequence[Linear]) -> Matrix:
    atoms = sorted(set().union(*(form.weights for form in forms)))
    column = {atom: i for i, atom in enumerate(atoms, 1)}
    weights = np.zeros((len(forms), 1 + len(atoms)))
    for row, form in zip(weights, forms, strict=True):
        row[0] = _weight(form.constant)
        row[[column[atom] for atom in form.weights]] = [*map(_weight, form.weights.values())]
    copies = [
        (row, column[atom])
        for row, form in enumerate(forms)
        if len(form.weights) == 1 and not form.constant
        for atom, weight in form.weights.items()
        if weight == ONE
    ]
    return Matrix(np.array([-1, *atoms]) + 1, weights, *np.array(copies, int).reshape(-1, 2).T)


def _weight(number: Real) -> float:
    """It is off by at most one rounding of its size plus TINY. A stiff plant has tiny weights."""
    try:
        return approximation(number)
    except LimitError:
        if abs(number) > ONE:
            raise
        return float(number)


def _layers(pieces: Pieces) -> list[Layer]:
    first = len(pieces.grains) - len(pieces.atoms)
    depths, uses = [0] * first, Counter[int]()
    groups: dict[tuple[int, Curve | None], list[int]] = {}
    for number, (curve, operands) in enumerate(pieces.atoms, first):
        read = [atom for form in operands for atom in form.weights if atom >= first]
        uses.update(read)
        depths.append(1 + max(map(depths.__getitem__, read), default=0))
        groups.setdefault((depths[-1], curve), []).append(number)
    for form in pieces.modes[0].results:
        uses.update(form.weights.keys())
    layers = []
    for (_, curve), members in sorted(groups.items(), key=lambda group: group[0][0]):
        columns = zip(*(pieces.atoms[atom - first].operands for atom in members), strict=True)
        has_symbols = len(pieces.modes) > 1 or any(uses[atom] > 1 for atom in members)
        layers.append(Layer(curve, [*map(matrix_of, columns)], np.array(members) + 1, has_symbols))
    return layers


def _blends(pieces: Pieces, results: Sequence[Linear]) -> Blends | None:
    first, found = len(pieces.grains) - len(pieces.atoms), {}
    products = {i: each.operands for i, each in enumerate(pieces.atoms, first) if not each.curve}
    for position, form in enumerate(results):
        for atom in sorted(form.weights.keys() & products.keys()):
            weight = form.weights[atom]
            for share, gap in permutations(products[atom]):
                if not gap.weights.keys().isdisjoint(form.weights):
                    a = form - Linear({atom: weight})
                    found[position] = share, a, a + gap.scaled(weight)
    operands = [*map(matrix_of, zip(*found.values(), strict=True))]
    return Blends(np.array([*found]), operands) if found else None


def _regions(regions: Sequence[Strips], directions: int) -> Regions:
    """An open end that is a float moves to the next one. No float of a point is lost that way, and
    the ends of a set have more than that to spare."""
    low, high = np.full((2, directions, len(regions)), [[[-inf]], [[inf]]])
    for region, strips in enumerate(regions):
        for direction, (lower, upper) in strips.items():
            if lower is not None:
                end, other = enclosure(lower.point)
                is_open = lower.side == ABOVE and end == other
                low[direction, region] = nextafter(end, inf) if is_open else end
            if upper is not None:
                other, end = enclosure(upper.point)
                is_open = upper.side != ABOVE and end == other
                high[direction, region] = nextafter(end, -inf) if is_open else end
    return Regions(low, high)


def _holding(cases: list[list[Case]]) -> Array:
    holding = np.zeros((len(cases) + 1, sum(map(len, cases))))
    listed = ((condition, case) for condition, own in enumerate(cases) for case in own)
    for column, (condition, case) in enumerate(listed):
        holding[condition, column] = case.holds
    return holding


def _hulls(cases: Regions, holding: Array) -> Regions:
    low = np.where(holding > 0, cases.low[:, None], inf).min(axis=2, initial=inf)
    high = np.where(holding > 0, cases.high[:, None], -inf).max(axis=2, initial=-inf)
    low[:, -1], high[:, -1] = -inf, inf
    return Regions(low, high)
