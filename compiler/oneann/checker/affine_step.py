"""The checker's own step of a program and its monitor on zonotopes, many at a time.

Every exact step from a point of a row lies in one of the rows that it gives. A row's symbols are
first those of the parameters, then those of the ranged inputs from the latest step back, and then
others. How it trades tightness for time is part of the format: saved sets may hold for no looser
step.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from oneann.checker.branches import Branches
from oneann.checker.end_arithmetic import Array
from oneann.checker.float_forms import (
    FloatStrips,
    Sums,
    direction_forms,
    in_floats,
    letters_of,
    may_meet,
    range_ends,
)
from oneann.checker.secants import Secant
from oneann.checker.zonotopes import (
    EPSILON,
    NOISE,
    Zonotopes,
    above,
    between,
    boxes,
    enclosed,
    multiplied,
    narrowed,
    on_line,
    side_by_side,
    with_symbols,
    without_symbols,
)
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.programs.linear import Linear
from oneann.support.errors import LimitError
from oneann.support.limits import Budget
from oneann.support.requirements import require

_MAY_BREAK = "a run from the sets may break the claim"
_MOST_NUMBERS = 1 << 27
"""For the atoms of one row, under all letters."""
_OTHERS_A_VARIABLE = 40
_WORTH_NARROWING = 0.7
"""A strip that keeps more of a direction than this only confines that direction's interval."""
_STEPS_A_CALL, _NUMBERS_A_STEP = 6, 3000


class Rows(NamedTuple):
    variables: Zonotopes
    named: int
    """How many of the symbols are those of the parameters and the inputs."""
    states: Array

    def some(self, which: Array | slice) -> "Rows":
        return Rows(self.variables.rows(which), self.named, self.states[which])


class _AtomLayer(NamedTuple):
    secant: Secant | None
    atoms: Array
    operands: list[Sums]
    is_shared: bool
    """Whether one of its atoms is read twice, so that the errors deserve symbols."""


class _FloatBranch(NamedTuple):
    strips: FloatStrips
    sums: Sums
    """The next values."""
    blends: tuple[list[int], list[Sums]]
    """The variables that become a + share·(b − a), as behind a gate, and the share, a and b."""
    conditions: dict[int, list[FloatStrips]]


class AffineStep:
    def __init__(self, step: Branches, monitor: Monitor, budget: Budget) -> None:
        self._monitor, self._budget, self.size = monitor, budget, step.size
        ends = range_ends(step.ranges)
        self.start, self._inputs = np.split(ends, [len(step.variables)], axis=1)
        self._grains = np.array(step.grains[: step.size])[:, None]
        self._letters, self._classes = letters_of(step, monitor)
        self._layers = list(_layers(step))
        self._atoms = len(step.grains) + len(step.nonlinear) + 1
        self._errors = sum(len(layer.atoms) for layer in self._layers if layer.is_shared)
        self._directions = Sums(direction_forms(step))
        self._branches = [
            _FloatBranch(
                in_floats(strips),
                Sums(afters),
                _blends(step, afters),
                {bit: list(map(in_floats, cases)) for bit, cases in conditions.items()}
                | {ALWAYS: [{}]},
            )
            for strips, afters, conditions in step.branches
        ]

    def numbers_a_row(self, symbols: int) -> int:
        """In the largest array of a step."""
        symbols += len(self._inputs[0]) + self.size + self._errors
        return (self._atoms + 32) * len(self._classes) * (symbols + 8)

    def after(self, rows: Rows, parameters: Array) -> Rows:
        """`parameters` has their lower and upper ends. Raises InvalidProofError on a break."""
        rows = _with_fewer_others(rows, _OTHERS_A_VARIABLE * self.size)
        if (numbers := self.numbers_a_row(rows.variables.symbols)) > _MOST_NUMBERS:
            raise LimitError("the sets have too many columns")
        calls = 2 + len(self._layers) + len(self._branches) // 8
        self._budget.spend(_STEPS_A_CALL * calls + numbers * len(rows.states) // _NUMBERS_A_STEP)
        sources, letters = np.indices((len(rows.states), len(self._classes))).reshape(2, -1)
        atoms = self._evaluated(rows.variables.rows(sources), letters, parameters)
        places = rows.states[sources] * self._monitor.classes + self._classes[letters]
        directions = self._directions.of(atoms)
        moves = [x for each in self._branches for x in self._moves(each, atoms, directions, places)]
        if not moves:
            return rows.some(slice(0))
        variables = side_by_side([each for each, _ in moves])
        variables = without_symbols(variables, atoms.symbols - self._errors, atoms.symbols)
        states = np.concatenate([targets for _, targets in moves])
        return Rows(self._on_grains(variables), rows.named + self._inputs.shape[1], states)

    def _evaluated(self, before: Zonotopes, letters: Array, parameters: Array) -> Zonotopes:
        """Every atom. The last symbols are the errors of the shared layers."""
        given = boxes(*np.concatenate([parameters, self._inputs], axis=1)[..., None])
        before = with_symbols(before, parameters.shape[1], self._inputs.shape[1])
        wide = np.flatnonzero((before.rest > NOISE * before.size).any(axis=1))
        used = before.symbols + len(wide)
        centre, *others = np.zeros((5, self._atoms, len(letters)))
        atoms = Zonotopes(centre, np.zeros((*centre.shape, used + self._errors)), *others)
        first_level = self.size + len(given.rest)
        _put(atoms, slice(self.size), before)
        _put(atoms, slice(self.size, first_level), given)
        _name_rests(atoms, np.arange(self.size, first_level), 0)
        _name_rests(atoms, wide, before.symbols)
        for field in atoms.centre, atoms.low, atoms.high:
            field[first_level : first_level + len(self._letters)] = self._letters[:, letters]
            field[-1] = 1
        for secant, made, operands, is_shared in self._layers:
            x, *y = (each.of(atoms._replace(terms=atoms.terms[..., :used])) for each in operands)
            _put(atoms, made, on_line(x, *secant(x.low, x.high)) if secant else multiplied(x, *y))
            if is_shared:
                _name_rests(atoms, made, used)
                used += len(made)
        return atoms

    def _moves(
        self, branch: _FloatBranch, atoms: Zonotopes, directions: Zonotopes, places: Array
    ) -> Iterator[tuple[Zonotopes, Array]]:
        """The next values and the monitor's next states, for some rows that take a branch."""
        if not may_meet(directions.low, directions.high, [branch.strips]).any():
            return
        afters, (blended, operands) = branch.sums.of(atoms), branch.blends
        if blended:
            intervals = boxes(atoms.low, atoms.high)
            low, high = between(*(each.of(intervals) for each in operands))
            afters.low[blended] = np.fmax(afters.low[blended], low)
            afters.high[blended] = np.fmin(afters.high[blended], high)
        both = Zonotopes(*map(np.concatenate, zip(directions, afters, strict=True)))
        both, places = self._confined(both, places, branch.strips)
        monitor, edges = self._monitor, defaultdict(list)
        for place in set(places.tolist()):
            rows = np.flatnonzero(places == place)
            for edge in range(*monitor.first_edges[place : place + 2]):
                edges[monitor.conditions[edge]].append((rows, monitor.targets[edge]))
        self._budget.spend(_STEPS_A_CALL + sum(map(len, edges.values())) // 4)
        for condition, own in edges.items():
            cases = branch.conditions[condition]
            rows = np.concatenate([rows for rows, _ in own])
            targets = np.repeat([target for _, target in own], [len(rows) for rows, _ in own])
            if (may_take := may_meet(both.low, both.high, cases)[rows]).any():
                x, targets = self._confined(
                    both.rows(rows[may_take]), targets[may_take], _hull(cases)
                )
                goes_on = targets != BROKEN
                require(not may_meet(x.low, x.high, cases)[~goes_on].any(), _MAY_BREAK)
                yield x.rows(goes_on).values(slice(len(directions.rest), None)), targets[goes_on]

    def _confined(
        self, x: Zonotopes, labels: Array, strips: FloatStrips
    ) -> tuple[Zonotopes, Array]:
        """What is left of the rows within the strips, and the labels of those. It changes x."""
        if not (meets := may_meet(x.low, x.high, [strips])).all():
            x, labels = x.rows(meets), labels[meets]
        for at, (least, greatest) in strips.items():
            low = x.low[at] = np.maximum(x.low[at], nextafter(least, -inf))
            high = x.high[at] = np.minimum(x.high[at], nextafter(greatest, inf))
            is_worth = (high - low) / 2 + NOISE * abs(high) < _WORTH_NARROWING * x.radius[at]
            if (is_worth := is_worth & (low <= high)).any():
                self._budget.spend(2 * _STEPS_A_CALL + 8 * x.terms.size // _NUMBERS_A_STEP)
                x = narrowed(x, at, is_worth)
        is_left = (x.low <= x.high).all(axis=0) & may_meet(x.low, x.high, [strips])
        return (x, labels) if is_left.all() else (x.rows(is_left), labels[is_left])

    def _on_grains(self, x: Zonotopes) -> Zonotopes:
        """A multiple of 1/d in an interval that is much shorter than that is the nearest one."""
        if not self._grains.any():
            return x
        d = self._grains
        is_known = (d > 0) & (d * (x.high - x.low + EPSILON * abs(x.high)) < 0.25)
        value = np.rint(d * x.high) / d
        return enclosed(
            np.where(is_known, value, x.centre),
            np.where(is_known[..., None], 0, x.terms),
            np.where(is_known, EPSILON * abs(value), x.rest),
            x.low,
            x.high,
        )


def _layers(step: Branches) -> Iterator[_AtomLayer]:
    """The nonlinear atoms in groups of one kind, each after those that it reads."""
    first, depth, groups = len(step.grains), Counter[int](), defaultdict(list)
    reads = Counter(atom for form in step.branches[0].afters for atom in form.weights)
    for atom, (secant, operands) in enumerate(step.nonlinear, first):
        read = [other for form in operands for other in form.weights if other >= first]
        reads.update(read)
        depth[atom] = 1 + max(map(depth.__getitem__, read), default=0)
        groups[depth[atom], secant].append(atom)
    for (_, secant), atoms in sorted(groups.items(), key=lambda group: group[0][0]):
        forms = zip(*(step.nonlinear[atom - first].operands for atom in atoms), strict=True)
        is_shared = len(step.branches) > 1 or max(map(reads.__getitem__, atoms)) > 1
        yield _AtomLayer(secant, np.array(atoms), list(map(Sums, forms)), is_shared)


def _blends(step: Branches, afters: list[Linear]) -> tuple[list[int], list[Sums]]:
    """a + w·share·gap is a blend of a and a + w·gap. That is of use if the two partly cancel."""
    first, found = len(step.grains), {}
    for variable, form in enumerate(afters):
        for atom, weight in sorted(form.weights.items()):
            if atom >= first and not step.nonlinear[atom - first].secant:
                for share, gap in permutations(step.nonlinear[atom - first].operands):
                    if gap.weights.keys() & form.weights.keys():
                        a = form - Linear({atom: weight})
                        found[variable] = share, a, a + gap.scaled(weight)
    return list(found), list(map(Sums, zip(*found.values(), strict=True)))


def _put(atoms: Zonotopes, which: Array | slice, x: Zonotopes) -> None:
    for field, values in zip(atoms._replace(terms=atoms.terms[..., : x.symbols]), x, strict=True):
        field[which] = values


def _name_rests(atoms: Zonotopes, which: Array, first: int) -> None:
    """The rest of each of these atoms becomes the term of one symbol, from this one on."""
    atoms.terms[which, :, first + np.arange(len(which))] = atoms.rest[which]
    atoms.rest[which] = 0


def _hull(cases: list[FloatStrips]) -> FloatStrips:
    common = (d for d in cases[0] if all(d in strips for strips in cases))
    return {d: (min(x[d][0] for x in cases), max(x[d][1] for x in cases)) for d in common}


def _with_fewer_others(rows: Rows, most: int) -> Rows:
    """Each row gives up the unnamed symbols that are nearest to moving just one variable."""
    x, named, states = rows
    if (spare := x.symbols - named - most) <= 0:
        return rows
    own, others = np.split(x.terms, [named], axis=2)
    order = (abs(others).sum(axis=0) - abs(others).max(axis=0, initial=0)).argsort(axis=1)
    dropped, kept = np.split(np.take_along_axis(others, order[None], axis=2), [spare], axis=2)
    rest = above(x.rest + abs(dropped).sum(axis=2))
    return Rows(x._replace(terms=np.concatenate([own, kept], axis=2), rest=rest), named, states)
