"""The search for an escaping jump in dense windows, which proves that there is no DFA."""

from collections.abc import Iterator
from functools import cache
from math import floor

from oneann.certificates.checker import cells_to_hit, escape_digits, seams
from oneann.certificates.proofs import JumpProof, Window, beside, by_state
from oneann.expansions.escape import Numeration
from oneann.machines.register import RegisterAutomaton, piece_at
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut
from oneann.numbers.real import ONE, ZERO, Real
from oneann.refutation.samples import Samples
from oneann.refutation.windows import covering_windows
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits

_RESOLUTIONS = (64, 256, 1024, 4096, 16384, 65536)
_FOLLOWED = 256
_EMPTY, _FULL = Cut(ZERO, AT), Cut(ONE, AT)

_Jump = tuple[int, Real, tuple[int, ...]]
"""A control state, a point, and a word that tells its two sides apart."""


def find_jump_proof(automaton: RegisterAutomaton, limits: Limits) -> Iterator[JumpProof | None]:
    budget = Budget(limits, "the search for a proof that there is no DFA")
    roots = cache(lambda fineness: list(_first_jumps(automaton, fineness, budget)))
    for resolution in _RESOLUTIONS:
        windows = covering_windows(automaton, resolution, budget)
        yield (
            _proof(automaton, windows, roots(min(resolution, 512)), resolution, budget)
            if windows
            else None
        )
    raise LimitError(
        f"no escaping jump was found in dense windows as short as 1/{_RESOLUTIONS[-1]}"
    )


def _proof(
    automaton: RegisterAutomaton,
    windows: list[Window],
    roots: list[_Jump],
    resolution: int,
    budget: Budget,
) -> JumpProof | None:
    numeration = Numeration(1 / automaton.slope, escape_digits(automaton, windows))
    grouped = by_state(windows)
    jumps = (
        jump for root in roots for jump in _pulled_into_windows(automaton, grouped, root, budget)
    )
    for state, value, word in jumps:
        if escape := numeration.escape(value):
            doubling = floor(1 / (1 - abs(automaton.slope)))
            budget.spend(2 * len(seams(windows)) * doubling, doubling * automaton.slope.bits)
            samples = Samples(automaton, 2 * max(resolution, doubling), budget)
            if not samples.hit_each(cells_to_hit(automaton.slope, windows), grouped):
                return None
            letters = tuple(automaton.alphabet[letter] for letter in word)
            return JumpProof(
                automaton.alphabet, tuple(samples.moves), tuple(windows), state, escape, letters
            )
    return None


def _first_jumps(automaton: RegisterAutomaton, fineness: int, budget: Budget) -> Iterator[_Jump]:
    """Every jump is pulled back from the end of a guard, or from where saturation starts."""
    points: dict[tuple[int, Real], None] = {}
    for state, _, piece in automaton.pieces():
        saturating = [(end - piece.offset) / automaton.slope for end in (ZERO, ONE)]
        for value in [piece.guard.lower.point, *filter(piece.guard.holds, saturating)]:
            if 0 < value < 1:
                points[state, value] = None
    for state, value in points:
        if word := _separating_word(automaton, state, value, fineness, budget):
            yield state, value, word


def _separating_word(
    automaton: RegisterAutomaton, state: int, value: Real, fineness: int, budget: Budget
) -> tuple[int, ...] | None:
    """Breadth-first on both sides at once, going on from one pair in each small box."""
    start = [(state, beside(value, side)) for side in (BELOW, ABOVE)]
    queue: list[tuple[list[tuple[int, Cut]], tuple[int, ...]]] = [(start, ())]
    seen = set()
    for sides, word in queue:
        if len(queue) > 8 * fineness:
            break
        for letter in range(len(automaton.alphabet)):
            budget.spend(2, sides[0][1].point.bits)
            pieces = [piece_at(automaton.step(q, letter), y) for q, y in sides]
            if pieces[0].output != pieces[1].output:
                return (*word, letter)
            moved = [
                (p.target, min(max(y.mapped(automaton.slope, p.offset), _EMPTY), _FULL))
                for p, (_, y) in zip(pieces, sides, strict=True)
            ]
            box = tuple((q, floor(y.point * fineness)) for q, y in moved)
            if moved[0] != moved[1] and box not in seen:
                seen.add(box)
                queue.append((moved, (*word, letter)))
    return None


def _pulled_into_windows(
    automaton: RegisterAutomaton, windows: dict[int, list[Window]], root: _Jump, budget: Budget
) -> Iterator[_Jump]:
    """Pull-backs of a jump that lie in windows. The first few are followed far."""

    def window_at(jump: _Jump) -> Window | None:
        return next((w for w in windows[jump[0]] if w.low < jump[1] < w.high), None)

    def pulled(jump: _Jump, source: int, letter: int, offset: Real) -> _Jump:
        budget.spend(2, jump[1].bits)
        return source, (jump[1] - offset) / automaton.slope, (letter, *jump[2])

    def followed(jump: _Jump) -> Iterator[_Jump]:
        for depth in range(1, _FOLLOWED + 1):
            if (window := window_at(jump)) is None:
                return
            if depth.bit_count() == 1:
                yield jump
            jump = pulled(jump, window.source, window.letter, window.offset)

    queue, seen, entries = [root], {root[:2]}, 0
    for jump in queue:
        if window_at(jump):
            entries += 1
            yield from followed(jump) if entries <= 4 else [jump]
        for source, letter, piece in automaton.incoming[jump[0]] if len(queue) < _FOLLOWED else ():
            earlier = pulled(jump, source, letter, piece.offset)
            if (
                piece.guard.lower.point < earlier[1] < piece.guard.upper.point
                and earlier[:2] not in seen
            ):
                seen.add(earlier[:2])
                queue.append(earlier)
