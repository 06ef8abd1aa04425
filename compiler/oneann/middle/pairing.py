"""The product of two register automata, while y₂ = ratio·y₁ + shift leaves one register.

The product's register is y₁, for as long as that matters. Its control state is the two control
states and the relation, which is the invariant: it holds after every word that leads there, for as
long as y₂ matters. A step keeps such a relation where it moves both sides at the same rate, and
only the shift changes. Anywhere else the relation *breaks*.

Both registers start at 0, so the first shift is 0. From a single point any step keeps a relation,
so an automaton that holds its starting value in its control gets its shift on the first letter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from oneann.automata.product import Connective
from oneann.machines.registers.pieces import Affine, Piece, Step
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.combine import Branch, crawl
from oneann.middle.moves import zones
from oneann.middle.register_grid import RegisterGrid
from oneann.numbers.intervals import BOTTOM, TOP, UNIT, Interval, point
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_RELATIONS_A_PAIR = 8
"""Two control states with more relations than this count as a break. A shift that drifts takes a
new value on every letter, and this keeps the product finite."""
_RESOLUTION = 16
"""Cells in the grid that bounds each register. A few show that it does not saturate."""
_SAMPLES = 200
"""Pairs of configurations that vote on the ratio: all the words of up to six binary letters."""
_RATIOS = 2
"""Each guess costs a product and a search, so only those with the most votes are kept."""

_EQUAL = Affine(ONE, ZERO)


class _Pair(NamedTuple):
    """A control state of the product."""

    first: int
    second: int
    relation: Affine
    """y₂ as a function of the product's register. Its slope is never 0."""
    is_start: bool = False


class _Zone(NamedTuple):
    """A part of a piece's guard on which σ(update) is affine."""

    guard: Interval
    piece: Piece
    motion: Affine
    """The piece's update, or the constant at which it saturates."""


def likely_ratios(first: RegisterAutomaton, second: RegisterAutomaton) -> list[Real]:
    """Guesses for `paired`, best first, from short words that reach the same two control states."""
    if first.slopes.isdisjoint(second.slopes):
        return []
    runs = Numbering((first.initial_state(), second.initial_state()))
    latest: dict[tuple[int, int], tuple[Real, Real]] = {}
    votes: Counter[Real] = Counter()
    for a, b in runs:
        earlier_a, earlier_b = latest.get((a.control, b.control), (a.value, b.value))
        if a.value != earlier_a and b.value != earlier_b:
            votes[(b.value - earlier_b) / (a.value - earlier_a)] += 1
        latest[a.control, b.control] = a.value, b.value
        for letter in first.alphabet if len(runs) < _SAMPLES else ():
            runs((first.next_state(a, letter), second.next_state(b, letter)))
    return list(dict.fromkeys([*(ratio for ratio, _ in votes.most_common(_RATIOS)), ONE]))


def paired(
    first: RegisterAutomaton,
    second: RegisterAutomaton,
    connective: Connective,
    ratio: Real,
    limits: Limits,
) -> tuple[RegisterAutomaton, bool]:
    """The product, which may have several slopes, and whether it is exact.

    Where the relation may break, the product accepts from then on, and so accepts too much.
    """
    pairing = _Pairing(first, second, connective, limits)
    empty = connective(first.accepts_empty, second.accepts_empty)
    start: _Pair | None = _Pair(0, 0, Affine(ratio, ZERO), is_start=True)
    return crawl(first.alphabet, start, empty, pairing.branches, limits), pairing.exact


class _Pairing:
    """The control state None is the one after a break."""

    def __init__(
        self,
        first: RegisterAutomaton,
        second: RegisterAutomaton,
        connective: Connective,
        limits: Limits,
    ) -> None:
        self.first, self.second, self.connective = first, second, connective
        self.first_ranges, self.second_ranges = _ranges(first, limits), _ranges(second, limits)
        self.zones = cache(_zones)
        self.idle = Affine(min(first.slopes, default=ZERO), ZERO)
        self.relations: dict[tuple[int, int], set[Affine]] = defaultdict(set)
        self.exact = True

    def branches(self, pair: _Pair | None, letter: int) -> Iterator[Branch[_Pair | None]]:
        if pair is None:
            self.exact = False
            yield UNIT, None, True, self.idle
            return
        overlaps = sorted(self._overlaps(pair, letter))
        if not overlaps:  # no value satisfies the relation, so this state is never reached
            yield UNIT, pair, False, self.idle
            return
        # The outer guards stretch over the values that the relation rules out.
        guards = pairwise([BOTTOM, *(values.lower for values, _, _ in overlaps[1:]), TOP])
        for ends, (values, left, right) in zip(guards, overlaps, strict=True):
            relation, update = self._after(values, pair.relation, left, right)
            target = self._admitted(left.piece.target, right.piece.target, relation)
            output = target is None or self.connective(left.piece.output, right.piece.output)
            yield Interval(*ends), target, output, update

    def _overlaps(self, pair: _Pair, letter: int) -> Iterator[tuple[Interval, _Zone, _Zone]]:
        """Each two zones that the registers can be in together, after the values that do it."""
        possible = point(ZERO) if pair.is_start else self.first_ranges[pair.first]
        possible = possible.meet(self.second_ranges[pair.second].pulled_back(*pair.relation))
        rights = [
            (possible.meet(zone.guard.pulled_back(*pair.relation)), zone)
            for zone in self.zones(self.second.step(pair.second, letter))
        ]
        lefts = self.zones(self.first.step(pair.first, letter))
        for left, (allowed, right) in product(lefts, rights):
            if not (values := allowed.meet(left.guard)).is_empty:
                yield values, left, right

    def _after(
        self, values: Interval, relation: Affine, left: _Zone, right: _Zone
    ) -> tuple[Affine | None, Affine]:
        """The next relation, or None at a break, and the update of the product's register."""
        if self.second.ignores_register(right.piece.target):
            return _EQUAL, left.piece.update
        if self.first.ignores_register(left.piece.target):  # so the register is free to hold y₂
            return _EQUAL, _composed(right.piece.update, relation)
        if values.is_point or left.motion.slope == right.motion.slope:
            ratio, y = relation.slope, values.lower.point
            shift = _at(right.motion, _at(relation, y)) - ratio * _at(left.motion, y)
            return Affine(ratio, shift), left.piece.update
        return None, left.piece.update

    def _admitted(self, first: int, second: int, relation: Affine | None) -> _Pair | None:
        if relation is None:
            return None
        known = self.relations[first, second]
        if len(known) < _RELATIONS_A_PAIR:
            known.add(relation)
        return _Pair(first, second, relation) if relation in known else None


def _zones(step: Step) -> list[_Zone]:
    return [
        _Zone(part, piece, piece.update if constant is None else Affine(ZERO, constant))
        for piece in step
        for part, constant in zones(piece)
    ]


def _ranges(automaton: RegisterAutomaton, limits: Limits) -> list[Interval]:
    """At each control state, an interval that holds y wherever y matters."""
    grid = RegisterGrid(automaton, _RESOLUTION, Budget(limits, "bounding the analog values"))
    return [
        grid.hull(cells) if cells and not automaton.ignores_register(state) else UNIT
        for state, cells in enumerate(grid.reachable())
    ]


def _at(function: Affine, value: Real) -> Real:
    return function.slope * value + function.offset


def _composed(outer: Affine, inner: Affine) -> Affine:
    return Affine(outer.slope * inner.slope, _at(outer, inner.offset))
