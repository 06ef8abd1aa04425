"""A step program as affine pieces, exactly.

Every value becomes a linear form over *atoms*: the variables, the inputs, and the results of
nonlinear operations. Each way through the comparisons is a *mode*, in which each compared form lies
in a strip. Terms cancel exactly, so `u == v` after `u = clip(v, -2, 2)` is no tie in floats, but
simply true in one mode. A step with too many modes is *relaxed*: its comparisons are atoms too.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, floor, gcd, lcm
from typing import NamedTuple

import numpy as np

from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.linear import FALSE, TRUE, Linear, constant, value_of
from oneann.machines.programs.operations.piecewise import Choice, Extreme, Sum, Test
from oneann.machines.programs.operations.rules import Curve, CurveBounds, Operation
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import Before, Lookup, Program, Range, Reader
from oneann.numbers.intervals import ABOVE, BELOW, Cut
from oneann.numbers.real import Real, rational
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_MOST_COMPARISONS, _MOST_MODES, _MOST_CASES = 20, 40, 400
"""Past any of these the step is relaxed. Three clips make 27 modes, and each that a set meets costs
as much as a whole relaxed step."""
_MOST_LETTERS = 256
"""Each multiplies the sets at every step."""
_WEIGHTS_A_STEP = 8
_HALF = constant(rational(1, 2))

Strips = Mapping[int, tuple[Cut | None, Cut | None]]
"""By direction, the lower and upper end of its values. None is no end."""


class Atom(NamedTuple):
    curve: Curve | None
    """None for a product."""
    operands: tuple[Linear, ...]


class Case(NamedTuple):
    """One way through the comparisons of a condition."""

    strips: Strips
    holds: bool


class Mode(NamedTuple):
    strips: Strips
    results: list[Linear]
    """The next value of each variable, then the signals."""
    cases: list[list[Case]]
    """By condition. Their strips leave out those that the mode has already."""


class Leaves(NamedTuple):
    """The first atoms, in this order."""

    variables: list[int]
    """Those of the program that change."""
    parameters: list[int]
    """Those that never do, as a constant with a range."""
    ranged: list[Reader]
    """Inputs that are taken as a whole range, even if they have levels."""
    levels: list[tuple[int, int]]
    """Each other input and level: 1 if the letter has it, and else 0."""


class Pieces(NamedTuple):
    leaves: Leaves
    atoms: list[Atom]
    """They are numbered after the leaves."""
    grains: list[int]
    """The denominator of each leaf and atom, or 0 if it is real."""
    directions: list[Linear]
    """The forms that are compared. The first weight of each is 1, and its constant is 0."""
    modes: list[Mode]
    is_relaxed: bool


def pieces_of(
    program: Program,
    conditions: Sequence[int],
    signals: Sequence[int],
    has_alphabet: bool,
    budget: Budget,
) -> Pieces:
    """With only what these nodes depend on. The letters of an alphabet are kept apart."""
    needed = needed_nodes(program, [*conditions, *signals])
    leaves, values, grains = _leaves(program, needed, has_alphabet)
    results = [*(program.variables[variable].after for variable in leaves.variables), *signals]
    comparisons = sum(isinstance(program.nodes[i], Test | Extreme) for i in needed)
    for is_relaxed in (False, True)[comparisons > _MOST_COMPARISONS :]:
        walk = _Walk(program, grains.copy(), is_relaxed, budget)
        if modes := walk.modes(values, results, _recalled(program, needed), conditions):
            return Pieces(leaves, walk.atoms, walk.grains, walk.directions, modes, is_relaxed)
    raise LimitError("the claim has too many conditions for affine forms")


def _recalled(program: Program, needed: list[int]) -> list[int]:
    """The choices that `prev` makes between the first step and the others. Each side is a mode, so
    that an assumption on a slew is one strip in it."""
    befores, nodes = set(program.befores), program.nodes
    return [
        i for i in needed if isinstance(nodes[i], Choice) and {*nodes[i].operands[:2]} <= befores
    ]


def _leaves(
    program: Program, needed: list[int], has_alphabet: bool
) -> tuple[Leaves, dict[int, Linear], list[int]]:
    """Also the form of each node that is a leaf, and the denominator of each leaf."""
    nodes, grain = program.nodes, denominators(program)
    befores = {i: node.variable for i in needed if isinstance(node := nodes[i], Before)}
    fixed = [i for i, variable in befores.items() if program.variables[variable].after == i]
    changing = sorted(befores.keys() - fixed, key=befores.__getitem__)
    readers = {i: node for i in needed if isinstance(node := nodes[i], Reader)}
    apart = {0} if has_alphabet else _inputs_kept_apart(program, needed, readers)
    if np.prod([float(len(program.inputs[x].domain)) for x in apart]) > _MOST_LETTERS:
        raise LimitError("the letters are too many for affine forms")
    ranged = [i for i, reader in readers.items() if reader.input not in apart]
    levels = [(x, level) for x in sorted(apart) for level in range(len(program.inputs[x].domain))]
    plain = [*changing, *fixed, *ranged]
    values = {node: value_of(atom) for atom, node in enumerate(plain)}
    atom_of = {level: len(plain) + i for i, level in enumerate(levels)}
    for i, reader in readers.items():
        if isinstance(reader, Lookup) and reader.input in apart:
            table = reader.table.items()
            values[i] = Linear({atom_of[reader.input, at]: x for at, x in table if x})
    leaves = Leaves(
        [befores[i] for i in changing],
        [befores[i] for i in fixed],
        [readers[i] for i in ranged],
        levels,
    )
    return leaves, values, [grain[i] for i in plain] + [1] * len(levels)


def _inputs_kept_apart(
    program: Program, needed: list[int], readers: Mapping[int, Reader]
) -> set[int]:
    """A range stands well for levels that are only added up, and saves branching on them."""
    operations = (node for i in needed if not isinstance(node := program.nodes[i], Sum))
    selecting = {operand for node in operations for operand in node.operands[:2]}
    apart, seen = set(), set()
    for i, reader in readers.items():
        domain = program.inputs[reader.input].domain
        is_selector = i in selecting and len(domain) <= 4
        if not isinstance(domain, Range) and (is_selector or reader.input in seen):
            apart.add(reader.input)
        seen.add(reader.input)
    return apart


class _ForkError(Exception):
    """A comparison can go either way. Its arguments are the strips of the two sides."""


class _Walk:
    """It gives the operations their `Pieces`, and follows each outcome of a comparison in turn."""

    def __init__(self, program: Program, grains: list[int], is_relaxed: bool, budget: Budget):
        self.atoms: list[Atom] = []
        self.grains = grains
        self.directions: list[Linear] = []
        self._nodes, self._is_relaxed, self._budget = program.nodes, is_relaxed, budget
        self._strips: Strips = {}
        self._node = 0
        self._atoms_of: dict[int, list[tuple[Atom, int]]] = {}
        """By node, the atoms that it has made in any mode."""

    def modes(
        self,
        leaves: Mapping[int, Linear],
        results: list[int],
        also: list[int],
        conditions: Sequence[int],
    ) -> list[Mode] | None:
        """The comparisons that the `results` and `also` need make the modes. None if too many."""
        modes, count = [], 0
        for strips, values in self._outcomes({}, dict(leaves), [*results, *also]):
            cases: list[list[Case]] = []
            for condition in conditions:
                cases.append([])
                for own, more in self._outcomes(strips, values.copy(), [condition], True):
                    added = {d: strip for d, strip in own.items() if strip != strips.get(d)}
                    cases[-1].append(Case(added, bool(more[condition].constant)))
                    if (count := count + 1) > _MOST_CASES:
                        return None
            modes.append(Mode(strips, [values[node] for node in results], cases))
            if len(modes) > _MOST_MODES:
                return None
        return modes

    def _outcomes(
        self, strips: Strips, values: dict[int, Linear], wanted: list[int], is_bit: bool = False
    ) -> Iterator[tuple[Strips, dict[int, Linear]]]:
        pending = [(strips, values)]
        while pending:
            self._strips, values = pending.pop()
            try:
                self._evaluate(values, wanted)
                if is_bit:
                    values[wanted[0]] = self._decided(values[wanted[0]] - _HALF, False)
            except _ForkError as fork:
                pending += [({**self._strips, **side}, values.copy()) for side in fork.args]
            else:
                yield self._strips, values

    def _evaluate(self, values: dict[int, Linear], wanted: Iterable[int]) -> None:
        """Only on demand, so that a comparison in a branch that is not taken makes no mode."""
        stack = list(wanted)
        while stack:
            if (i := stack[-1]) in values:
                stack.pop()
                continue
            node = self._nodes[i]
            assert isinstance(node, Operation), "the leaves have values"
            operands, taken = node.operands, None
            if isinstance(node, Choice):
                if (bit := values.get(operands[0])) is None:
                    operands = operands[:1]
                elif bit.is_constant or not self._is_relaxed:
                    taken = operands[1 if self._decided(bit - _HALF, False).constant else 2]
                    operands = (taken,)
            if missing := [operand for operand in operands if operand not in values]:
                stack += missing[::-1]
                continue
            forms, self._node = [values[operand] for operand in operands], i
            self._budget.spend(1 + sum(len(form.weights) for form in forms) // _WEIGHTS_A_STEP)
            values[i] = node.affine(self, forms) if taken is None else forms[0]

    def test(self, gap: Linear, strict: bool) -> Linear:
        if gap.is_constant or not self._is_relaxed:
            return self._decided(gap, strict)
        if grain := self._grain(gap):  # halfway between two values, floats meet no tie
            gap += constant(rational(-1 if strict else 1, 2 * lcm(grain, gap.constant.ratio[1])))
        return TRUE - self._atom(_AT_LEAST_0, -gap) if strict else self._atom(_AT_LEAST_0, gap)

    def relu(self, value: Linear) -> Linear:
        if value.is_constant or not self._is_relaxed:
            return value if self._decided(value, False).constant else FALSE
        return self._atom(_RELU, value)

    def times(self, left: Linear, right: Linear) -> Linear:
        if left.is_constant or right.is_constant:
            return right.scaled(left.constant) if left.is_constant else left.scaled(right.constant)
        return self._atom(None, left, right)

    def along(self, curve: Curve, value: Linear) -> Linear:
        return self._atom(curve, value)

    def _atom(self, curve: Curve | None, *operands: Linear) -> Linear:
        atom, made = Atom(curve, operands), self._atoms_of.setdefault(self._node, [])
        if (number := next((n for other, n in made if other == atom), None)) is None:
            made.append((atom, number := len(self.grains)))
            self.atoms.append(atom)
            self.grains.append(0)
        return value_of(number)

    def _grain(self, form: Linear) -> int:
        """Of its weighted atoms. It is 0 if that or the constant is real."""
        grain = 1 if form.constant.is_rational else 0
        for atom, weight in form.weights.items():
            if not (grain and self.grains[atom] and weight.is_rational):
                return 0
            p, q = weight.ratio
            grain = lcm(grain, q * self.grains[atom] // gcd(p, self.grains[atom]))
        return grain

    def _decided(self, gap: Linear, strict: bool) -> Linear:
        """Whether the gap is at least 0, or above it. Raises _ForkError if the strips leave that
        open."""
        if gap.is_constant:
            return TRUE if gap.constant.sign() >= strict else FALSE
        leading = gap.weights[min(gap.weights)]
        gap, rises = gap.scaled(leading.inverse()), leading.sign() > 0
        if (form := Linear(gap.weights)) not in self.directions:
            self.directions.append(form)
        direction = self.directions.index(form)
        below, above = _sides(-gap.constant, strict == rises, self._grain(form))
        low, high = self._strips.get(direction, (None, None))
        if low is not None and low >= above:
            return TRUE if rises else FALSE
        if high is not None and high <= below:
            return FALSE if rises else TRUE
        raise _ForkError({direction: (low, below)}, {direction: (above, high)})


def _sides(threshold: Real, ties_fall: bool, grain: int) -> tuple[Cut, Cut]:
    """Where the values under a threshold end, and where the others start."""
    if not grain:
        cut = Cut(threshold, ABOVE if ties_fall else BELOW)
        return cut, cut
    first = floor(threshold * grain) + 1 if ties_fall else ceil(threshold * grain)
    return Cut(rational(first - 1, grain), ABOVE), Cut(rational(first, grain), BELOW)


def _step_line(low: Array, high: Array) -> CurveBounds:
    least, most = 1.0 * (low >= 0), 1.0 - (high < 0)
    return CurveBounds(np.zeros_like(low), least, most, least, most)


def _relu_line(low: Array, high: Array) -> CurveBounds:
    """The secant. The gap is convex, so it is least at 0 and greatest at an end."""
    slope = np.where(low >= 0, 1.0, np.where(high <= 0, 0.0, high / (high - low)))
    most = np.maximum(-slope * low, (1 - slope) * high) * (1 + 2.0**-50)
    return CurveBounds(slope, np.zeros_like(low), most, np.maximum(low, 0), np.maximum(high, 0))


_AT_LEAST_0 = Curve(lambda x: 1.0 * (x >= 0), _step_line)
_RELU = Curve(lambda x: np.maximum(x, 0), _relu_line)
