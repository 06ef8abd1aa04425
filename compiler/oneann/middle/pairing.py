"""The product of two register automata, while y₂ = ratio·y₁ + shift leaves one register."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from oneann.automata.product import Connective
from oneann.machines.register import Affine, Piece, RegisterAutomaton
from oneann.middle.combine import Move, crawl
from oneann.middle.grid import Grid
from oneann.numbers.intervals import BOTTOM, TOP, UNIT, Interval, point, saturate, saturation_zones
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.limits import Budget, Limits

_SHIFTS_A_PAIR = 8
_RESOLUTION = 16


class _Pair(NamedTuple):
    first: int
    second: int
    shift: Real
    is_start: bool = False


class _Zone(NamedTuple):
    guard: Interval
    piece: Piece
    saturated: bool


def paired(
    first: RegisterAutomaton,
    second: RegisterAutomaton,
    connective: Connective,
    ratio: Real,
    limits: Limits,
) -> tuple[RegisterAutomaton, bool]:
    """Where the relation may break, the product accepts from then on, and so accepts too much.

    The second result says that there is no such place.
    """
    pairing = _Pairing(first, second, connective, ratio, limits)
    empty = connective(first.accepts_empty, second.accepts_empty)
    start: _Pair | None = _Pair(0, 0, ZERO, is_start=True)
    return crawl(first.alphabet, start, empty, pairing.moves, limits), pairing.exact


class _Pairing:
    """The state None is the one after a break."""

    def __init__(
        self,
        first: RegisterAutomaton,
        second: RegisterAutomaton,
        connective: Connective,
        ratio: Real,
        limits: Limits,
    ) -> None:
        self.first, self.second, self.connective, self.ratio = first, second, connective, ratio
        self.ranges = _ranges(first, limits), _ranges(second, limits)
        self.known: set[_Pair] = set()
        self.shifts: Counter[tuple[int, int]] = Counter()
        self.exact = True

    def moves(self, pair: _Pair | None, letter: int) -> Iterator[Move[_Pair | None]]:
        if pair is None:
            self.exact = False
            yield UNIT, None, True, Affine(self.first.slope, ZERO)
            return
        ratio = ONE if self.second.ignores_register(pair.second) else self.ratio
        domain = point(ZERO) if pair.is_start else self.ranges[0][pair.first]
        domain = domain.meet(self.ranges[1][pair.second].pulled_back(ratio, pair.shift))
        zones = _zones(self.first, pair.first, letter), _zones(self.second, pair.second, letter)
        found = []
        for left, right in product(*zones):
            guard = domain.meet(left.guard).meet(right.guard.pulled_back(ratio, pair.shift))
            if not guard.is_empty:
                shift, offset = self._after(guard, left, right, ratio, pair.shift)
                target = self._admitted(left.piece, right.piece, shift)
                output = target is None or self.connective(left.piece.output, right.piece.output)
                found.append((guard, target, output, Affine(self.first.slope, offset)))
        found.sort(key=lambda move: move[0])
        # The outer guards stretch over the values that the relation rules out.
        guards = pairwise([BOTTOM, *(move[0].lower for move in found[1:]), TOP])
        for ends, move in zip(
            guards, found or [(UNIT, pair, False, Affine(self.first.slope, ZERO))], strict=True
        ):
            yield Interval(*ends), *move[1:]

    def _after(
        self, guard: Interval, left: _Zone, right: _Zone, ratio: Real, shift: Real
    ) -> tuple[Real | None, Real]:
        """The next shift, or None at a break, and the product's offset."""
        slope, offset = self.first.slope, left.piece.offset
        other_offset = self.second.slope * shift + right.piece.offset
        if self.second.ignores_register(right.piece.target):
            return ZERO, offset
        if (
            slope == self.second.slope
            and ratio == 1
            and self.first.ignores_register(left.piece.target)
        ):
            return ZERO, other_offset
        if guard.is_point or (left.saturated and right.saturated):
            y = guard.lower.point
            other = saturate(self.second.slope * ratio * y + other_offset)
            return other - ratio * saturate(slope * y + offset), offset
        if slope == self.second.slope and not (left.saturated or right.saturated):
            return other_offset - ratio * offset, offset
        return None, offset

    def _admitted(self, left: Piece, right: Piece, shift: Real | None) -> _Pair | None:
        if shift is None:
            return None
        pair = _Pair(left.target, right.target, shift)
        if pair not in self.known and self.shifts[pair[:2]] < _SHIFTS_A_PAIR:
            self.shifts[pair[:2]] += 1
            self.known.add(pair)
        return pair if pair in self.known else None


def _ranges(automaton: RegisterAutomaton, limits: Limits) -> list[Interval]:
    """At each control state, an interval that holds y wherever y matters."""
    grid = Grid(automaton, _RESOLUTION, Budget(limits, "bounding the analog values"))
    return [
        grid.span((cells & -cells).bit_length() - 1, cells.bit_length() - 1)
        if cells and not automaton.ignores_register(state)
        else UNIT
        for state, cells in enumerate(grid.reachable())
    ]


def _zones(automaton: RegisterAutomaton, state: int, letter: int) -> list[_Zone]:
    return [
        _Zone(part, piece, constant is not None)
        for piece in automaton.step(state, letter)
        for zone, constant in saturation_zones(automaton.slope, piece.offset)
        if not (part := zone.meet(piece.guard)).is_empty
    ]
