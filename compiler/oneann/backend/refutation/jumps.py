"""The search for a proof that a register that contracts has no DFA.

Find windows that their own images cover. Pull a jump of the residual language back into them,
until it escapes. Then reach the places where windows meet, which makes the values dense. Each
round allows shorter windows, and the last one looks for a fine cover instead.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from oneann.backend.refutation.fine_covers import find_cover_proof
from oneann.backend.refutation.jump_points import Jump, breaks, earlier_jumps, jump_at
from oneann.backend.refutation.rough_covers import eroded, reachable_cover
from oneann.backend.refutation.samples import Samples
from oneann.backend.refutation.windows import Cover, covering_windows
from oneann.checker.proofs import CoverProof, JumpProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import Window, by_state, check_samples, escape_digits, targets
from oneann.middle.enclosures import Sample
from oneann.middle.expansions.escape import Numeration
from oneann.numbers.intervals import UNIT, closed
from oneann.numbers.real import rational
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import InvalidProofError

_RESOLUTIONS = (64, 256, 4096, 65536)
"""Windows may be as short as the inverse. Coarse ones give proofs that are short enough to read."""
_CORE_CELLS = 1 << 14
"""At each control state, for a cover that is too large for windows. Four times as many took up to
twice the steps, and found no more covers."""
_SLOW_LEAK, _SLOW_CELLS = rational(127, 128), 512
"""Past this |w| there are only so many, for to reach finer ones takes thousands of letters."""
_MANY_INTERVALS = 2000
"""Exact windows in so many would use up the default steps, so a fine cover is tried first."""
_FINEST_GRID = 256
"""Of the reachable values, in exact arithmetic. Finer rounds start from it, in floats."""
_WIDEST_RADIUS = rational(1, 8)
"""Around a threshold. For a wider part of [0,1], the search in all of it is as quick."""
_FINEST_SAMPLES = 1024
"""A target that is narrower than these buckets is reached by pulling it back."""
_FINEST_BOXES = 512
"""The search for a separating word is in two dimensions, so its boxes stop shrinking here."""
_FOLLOWED = 256
"""Pull-backs of one jump, side by side or in a row. An escape grows exponentially along a row."""
_ENTRIES = 4
"""Jumps in the windows that are followed so far. More help only if all these are periodic."""


def find_jump_proof(
    automaton: RegisterAutomaton, limits: Limits
) -> Iterator[JumpProof | CoverProof | None]:
    budget = Budget(limits, "the search for a proof that there is no DFA")
    points = breaks(automaton)
    known = cache(partial(jump_at, automaton, budget))

    def roots(fineness: int) -> Iterator[Jump]:  # lazily, for the first usually serves
        return filter(None, (known(state, value, fineness) for state, value in points))

    @cache
    def by_fine_cover() -> CoverProof | None:
        cells = _SLOW_CELLS if abs(automaton.slope) > _SLOW_LEAK else _CORE_CELLS
        return find_cover_proof(automaton, roots(_FINEST_BOXES), cells, budget)

    for resolution in _RESOLUTIONS:
        if resolution <= _FINEST_GRID:
            cover = reachable = reachable_cover(automaton, resolution, budget)
        else:
            cover = eroded(automaton, reachable, 1 / resolution, budget)
            if sum(map(len, cover)) > _MANY_INTERVALS:
                yield by_fine_cover()
        jumps = partial(roots, min(resolution, _FINEST_BOXES))
        proofs = (
            _proof(automaton, windows, jumps(), resolution, budget)
            for windows in _candidates(automaton, cover, jumps, resolution, budget)
            if windows
        )
        yield next(filter(None, proofs), None)
    yield by_fine_cover()
    raise LimitError("no escaping jump was found in an interval where the values are dense")


def _candidates(
    automaton: RegisterAutomaton,
    cover: Cover,
    jumps: Callable[[], Iterable[Jump]],
    resolution: int,
    budget: Budget,
) -> Iterator[list[Window]]:
    """Windows in all of [0,1]. A slow leak erodes that in too many rounds, so then windows within
    a few steps of each jump, which take few rounds whatever the leak."""
    yield covering_windows(automaton, cover, rational(1, resolution), UNIT, budget)
    radius = (1 - abs(automaton.slope)) * (resolution // 8)
    if resolution <= _FINEST_GRID and radius < _WIDEST_RADIUS:
        for point in dict.fromkeys(jump.point for jump in jumps()):
            near = UNIT.meet(closed(point - radius, point + radius))
            yield covering_windows(automaton, cover, 2 * radius / resolution, near, budget)


def _proof(
    automaton: RegisterAutomaton,
    windows: list[Window],
    roots: Iterable[Jump],
    resolution: int,
    budget: Budget,
) -> JumpProof | None:
    numeration = Numeration(1 / automaton.slope, escape_digits(automaton, windows))
    grouped = by_state(windows)
    for root in roots:
        for state, value, word in _pulled_into_windows(automaton, grouped, root, budget):
            if escape := numeration.escape(value):
                if (samples := _density(automaton, windows, resolution, budget)) is None:
                    return None
                letters = tuple(automaton.alphabet[letter] for letter in word)
                return JumpProof(
                    automaton.alphabet, samples, tuple(windows), state, escape, letters
                )
    return None


def _density(
    automaton: RegisterAutomaton, windows: list[Window], resolution: int, budget: Budget
) -> tuple[Sample, ...] | None:
    """A reachable value in each interval where the checker asks for one."""
    wanted = list(dict.fromkeys(targets(automaton.slope, windows, budget)))
    samples = Samples(automaton, wanted, min(resolution, _FINEST_SAMPLES), budget)
    grouped, nodes = by_state(windows), []
    for state, target in wanted:
        if (node := samples.reach(state, target, grouped)) is None:
            return None
        nodes.append(node)
    found = samples.leading_to(nodes)
    try:
        check_samples(automaton, found, wanted, budget)
    except InvalidProofError:  # the search rounds, and may misjudge a near tie
        return None
    return found


def _pulled_into_windows(
    automaton: RegisterAutomaton, windows: dict[int, list[Window]], root: Jump, budget: Budget
) -> Iterator[Jump]:
    """Pull-backs of a jump that lie in windows. The first few are followed far."""

    def window_at(jump: Jump) -> Window | None:
        return next((w for w in windows[jump.state] if w.low < jump.point < w.high), None)

    def followed(jump: Jump) -> Iterator[Jump]:
        for depth in range(1, _FOLLOWED + 1):
            if (window := window_at(jump)) is None:
                return
            if depth.bit_count() == 1:  # a test for an escape costs far more than a step
                yield jump
            budget.spend(2, jump.point.bits)
            jump = jump.pulled_back(window.source, window.letter, automaton.slope, window.offset)

    queue, seen, entries = [root], {(root.state, root.point)}, 0
    for jump in queue:
        if window_at(jump):
            entries += 1
            yield from followed(jump) if entries <= _ENTRIES else [jump]
        for earlier in earlier_jumps(automaton, jump, budget) if len(queue) < _FOLLOWED else ():
            if (earlier.state, earlier.point) not in seen:
                seen.add((earlier.state, earlier.point))
                queue.append(earlier)
