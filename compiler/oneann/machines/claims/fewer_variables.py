"""A step in fewer variables, each a weighted sum of the old ones (Kalman 1963; Karr 1976).

Only the sums that a claim depends on are kept: two positions that drift off together become their
difference. Of those, a sum that no run changes is a constant, as a running total less its terms is.
Nonlinear nodes are left as they are, and count as free inputs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from flint import fmpq, fmpq_mat, nmod_mat

from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.linear import Linear, constant, total, value_of
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import (
    Before,
    Node,
    Program,
    Range,
    Variable,
    with_operands,
)
from oneann.numbers.real import ONE, ZERO, Real, weighted_sum
from oneann.support.limits import Budget
from oneann.support.numbering import Numbering

_MOST_VARIABLES = 64
"""The exact powers of a larger matrix take seconds."""
_MOST_EXCHANGED = 6
"""In more variables, one of them makes little difference."""
_ENTRIES_A_STEP = 8
_PRIME = 2**61 - 1

Row = list[fmpq]


class VariableSum(NamedTuple):
    name: str
    weights: list[Real]
    """By variable of the program."""
    is_fixed: bool


class Changed(NamedTuple):
    variables: list[VariableSum]
    program: Program
    """Its variables are those that are not fixed."""
    numbers: dict[int, int]
    """The new node of each that was wanted."""


class Linearised(NamedTuple):
    """The part of a program that some nodes need, with its sums written out."""

    program: Program
    wanted: Sequence[int]
    variables: list[int]
    forms: Mapping[int, Linear]
    """By node, over the nodes that are no sums."""

    def row(self, form: Linear) -> Row:
        befores = self.program.befores
        return [fmpq(*form.weights.get(befores[v], ZERO).ratio) for v in self.variables]

    def following(self, row: Row) -> Linear:
        """The next value of a weighted sum of the variables."""
        afters = (self.forms[self.program.variables[v].after] for v in self.variables)
        return total(form.scaled(Real(w)) for form, w in zip(afters, row, strict=True) if w)

    def matrix(self, rows: Sequence[Row]) -> fmpq_mat:
        return fmpq_mat(len(rows), len(self.variables), [x for row in rows for x in row])

    @property
    def units(self) -> list[Row]:
        return _identity(len(self.variables))

    @property
    def step(self) -> fmpq_mat:
        return self.matrix([self.row(self.following(unit)) for unit in self.units])

    def read_by(self, forms: Sequence[Linear]) -> list[int]:
        """The inputs and nonlinear nodes that these read within one step, in their order."""
        nodes = self.program.nodes
        read = Numbering(*(i for form in forms for i in form.weights))
        for i in read:
            for operand in nodes[i].operands:
                for j in self.forms[operand].weights:
                    read(j)
        return sorted(i for i in read if not isinstance(nodes[i], Before))


def linearised(program: Program, wanted: Sequence[int], budget: Budget) -> Linearised | None:
    """None if it has too many variables, or an irrational number."""
    needed, forms = needed_nodes(program, wanted), dict[int, Linear]()
    variables = [node.variable for i in needed if isinstance(node := program.nodes[i], Before)]
    starts = (program.variables[v].start for v in variables)
    if len(variables) > _MOST_VARIABLES or not all(_lowest(x).is_rational for x in starts):
        return None
    for i in needed:
        if isinstance(node := program.nodes[i], Sum):
            if not all(x.is_rational for x in (node.constant, *node.weights)):
                return None
            forms[i] = node.combined([forms[j] for j in node.operands])
            budget.spend(1 + len(forms[i].weights))
        else:
            forms[i] = value_of(i)
    return Linearised(program, wanted, variables, forms)


def with_fewer_variables(linear: Linearised, budget: Budget) -> Changed | None:
    """None if the variables that it has are the best."""
    kept, driving = _observed(linear, step := linear.step, budget)
    fixed = _conserved(linear, step, kept, driving, budget)
    if len(kept) == len(linear.variables) and not fixed:
        along = _along_the_claim(linear) if len(kept) <= _MOST_EXCHANGED else kept
        return None if along == kept else in_variables(linear, along, [])
    dropped = set(map(_pivot, fixed))
    return in_variables(linear, [row for row in kept if _pivot(row) not in dropped], fixed)


def _observed(linear: Linearised, step: fmpq_mat, budget: Budget) -> tuple[list[Row], list[int]]:
    """The sums that the wanted nodes depend on, and the other nodes that move those. A variable
    that starts in a range stays itself, so that a witness can name its value."""
    program, forms = linear.program, [linear.forms[i] for i in linear.wanted]
    starts = (program.variables[v].start for v in linear.variables)
    uncertain = [i for i, start in enumerate(starts) if isinstance(start, Range)]
    kept: list[Row] = []
    while True:
        read = linear.read_by([*forms, *map(linear.following, kept)])
        operands = (linear.forms[j] for i in read for j in program.nodes[i].operands)
        rows = [*kept, *map(linear.row, [*forms, *operands])]
        rows += [linear.units[i] for i in uncertain if any(row[i] for row in kept)]
        if len(more := _closure(linear.matrix(rows), step, budget)) == len(kept):
            return kept, read
        kept = more


def _conserved(
    linear: Linearised, step: fmpq_mat, kept: list[Row], driving: list[int], budget: Budget
) -> list[Row]:
    """The sums of the kept ones that are 0 on every direction in which a run can move."""
    afters = list(map(linear.following, linear.units))
    starts = [linear.program.variables[v].start for v in linear.variables]
    start = linear.matrix([[fmpq(*_lowest(each).ratio) for each in starts]])
    drift = start * step.transpose() - start
    moves = [[fmpq(*form.weights.get(i, ZERO).ratio) for form in afters] for i in driving]
    moves.append([drift[0, i] + fmpq(*form.constant.ratio) for i, form in enumerate(afters)])
    moves += [unit for unit, x in zip(linear.units, starts, strict=True) if isinstance(x, Range)]
    basis = linear.matrix(kept)
    moved = linear.matrix(_closure(linear.matrix(moves), step.transpose(), budget))
    kernel, count = (moved * basis.transpose()).numer_denom()[0].nullspace()
    sums = (fmpq_mat(kernel.transpose()) * basis).tolist()[:count]
    return _echelon(linear.matrix(sums))


def _along_the_claim(linear: Linearised) -> list[Row]:
    """The variables, with one exchanged for a sum of several that is compared after each step.

    The states of a loop that tracks its target lie in a thin band, which no box follows unless the
    error is a variable. One that is clipped, copied or counted stays itself.
    """
    program, rows = linear.program, linear.units
    afters, grains = list(map(linear.following, rows)), denominators(program)
    old = [program.variables[v] for v in linear.variables]
    for i in linear.read_by([linear.forms[i] for i in linear.wanted]):
        for compared in (linear.forms[j] for j in program.nodes[i].operands):
            forms = [*afters, compared]
            nodes = sorted({node for form in forms for node in form.weights})
            equations = [[fmpq(*f.weights.get(node, ZERO).ratio) for f in forms] for node in nodes]
            solved = {_pivot(row): row[-1] for row in _echelon(fmpq_mat(equations)) if any(row)}
            read = [v for v, weight in solved.items() if weight]
            if len(old) in read or len(read) < 2 or any(type(old[v].start) is Range for v in read):
                continue
            for v in reversed(read):
                if len(afters[v].weights) > 1 and not grains[old[v].after]:
                    rows[v] = [solved.get(w, fmpq()) / solved[read[0]] for w in range(len(old))]
                    return rows
    return rows


def _closure(rows: fmpq_mat, step: fmpq_mat, budget: Budget) -> list[Row]:
    """The least space that has these rows and is closed under the step. Each round doubles the
    powers, and only the last is reduced, for the echelon form of a part has very long numbers."""
    size, found = step.nrows(), _echelon(rows)
    rank = size if found and _fills_the_space(fmpq_mat(found), step) else len(found)
    while 0 < rank < size:
        budget.spend(1 + (size + len(found)) * size * (1 + len(found) // 4) // _ENTRIES_A_STEP)
        more = [*found, *(fmpq_mat(found) * step).tolist()]
        if (grown := fmpq_mat(more).rank()) == rank:
            return _echelon(fmpq_mat(found))
        found, rank, step = more, grown, step * step
    return _identity(rank)


def _fills_the_space(rows: fmpq_mat, step: fmpq_mat) -> bool:
    """Whether the closure is all of it modulo a prime, as a dense plant's is. A rank there is never
    above the true one, and needs no long numbers."""
    found, power = (nmod_mat(each.numer_denom()[0], _PRIME) for each in (rows, step))
    rank = 0
    while rank < (rank := found.rank()) < step.nrows():
        both = [*found.entries(), *(found * power).entries()]
        found, power = nmod_mat(2 * found.nrows(), step.nrows(), both, _PRIME), power * power
    return bool(rank == step.nrows())


def _identity(size: int) -> list[Row]:
    return [[fmpq(i == j) for j in range(size)] for i in range(size)]


def _echelon(rows: fmpq_mat) -> list[Row]:
    reduced, rank = rows.rref()
    return reduced.tolist()[:rank]


def _pivot(row: Row) -> int:
    return next(i for i, weight in enumerate(row) if weight)


def _lowest(start: Real | Range) -> Real:
    return start.low if isinstance(start, Range) else start


def in_variables(linear: Linearised, moving: list[Row], fixed: list[Row]) -> Changed:
    """The rows are independent, and every sum that matters lies in their span."""
    program, rows = linear.program, [*moving, *fixed]
    old = [program.variables[v] for v in linear.variables]
    names, starts = zip(*(_named(old, row) for row in rows), strict=True) if rows else ((), ())
    nodes: Numbering[Node] = Numbering(*map(Before, range(len(moving))))
    values = [*map(value_of, range(len(moving))), *map(constant, starts[len(moving) :])]
    # On the span of the rows, this inverts them.
    basis = linear.matrix(rows)
    inverse = (basis * basis.transpose()).solve(basis).transpose().tolist()
    substitutes = {
        program.befores[v]: total(map(Linear.scaled, values, map(Real, row)))
        for v, row in zip(linear.variables, inverse, strict=True)
    }

    def node_of(form: Linear) -> int:
        terms = (substitutes[i].scaled(weight) for i, weight in form.weights.items())
        new = total([constant(form.constant), *terms])
        operands = tuple(sorted(new.weights))
        weights = tuple(new.weights[i] for i in operands)
        is_plain = weights == (ONE,) and not new.constant
        return operands[0] if is_plain else nodes(Sum(operands, weights, new.constant))

    afters, wanted = list(map(linear.following, moving)), [linear.forms[i] for i in linear.wanted]
    for i in linear.read_by([*afters, *wanted]):
        node = with_operands(program.nodes[i], lambda j: node_of(linear.forms[j]))
        substitutes[i] = value_of(nodes(node))
    variables = tuple(map(Variable, names, starts, map(node_of, afters)))
    numbers = dict(zip(linear.wanted, map(node_of, wanted), strict=True))
    listed = []
    for position, (name, row) in enumerate(zip(names, rows, strict=True)):
        weights = dict(zip(linear.variables, map(Real, row), strict=True))
        dense = [weights.get(v, ZERO) for v in range(len(program.variables))]
        listed.append(VariableSum(name, dense, position >= len(moving)))
    bare = replace(program, signals={}, output=None, faults=(), assumed=None)  # they name old nodes
    changed = replace(bare, variables=variables, nodes=tuple(nodes))
    return Changed(listed, changed, numbers)


def composed(first: list[VariableSum], second: list[VariableSum]) -> list[VariableSum]:
    """The second change, which is of the variables that the first leaves moving, as one."""
    columns = list(zip(*(each.weights for each in first if not each.is_fixed), strict=True))
    moving = [
        x._replace(weights=[weighted_sum(ZERO, x.weights, c) for c in columns]) for x in second
    ]
    return [*moving, *(each for each in first if each.is_fixed)]


def _named(old: Sequence[Variable], row: Row) -> tuple[str, Real | Range]:
    """The name and the start of a weighted sum."""
    terms = [(each, Real(weight)) for each, weight in zip(old, row, strict=True) if weight]
    if len(terms) == 1 and terms[0][1] == ONE:
        return terms[0][0].name, terms[0][0].start
    starts = [each.start for each, _ in terms if isinstance(each.start, Real)]
    assert len(starts) == len(terms), "a variable with a range stays itself"
    name = f"a sum of {', '.join(each.name for each, _ in terms)}"
    return name, weighted_sum(ZERO, [weight for _, weight in terms], starts)
