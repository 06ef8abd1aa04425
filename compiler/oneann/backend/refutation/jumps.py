"""The search for a proof that a register that contracts has no DFA.

Find windows that their own images cover. Pull a jump of the residual language back into them,
until it escapes. Then reach the places where windows meet, which makes the values dense. Each
round allows shorter windows, and the last one looks for a fine cover instead.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from oneann.backend.refutation.fine_covers import find_cover_proof
from oneann.backend.refutation.jump_points import Jump, breaks, escaping_jump, jump_at
from oneann.backend.refutation.sample_search import SampleSearch
from oneann.backend.refutation.windows import covering_windows, reachable_outline
from oneann.checker.proofs import FineCoverProof, JumpProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import Window, by_state, check_samples, escape_digits, targets
from oneann.middle.enclosures import Sample
from oneann.numbers.intervals import UNIT, closed
from oneann.numbers.real import Real, rational
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import InvalidProofError

_RESOLUTIONS = (64, 256)
"""A round allows windows as short as 1/resolution. Their proofs are short enough to read, and reach
what a fine cover cannot: images that only touch, and the slowest leaks. Of 258 random networks
that either refutes, 15 have only windows, and 4 only a fine cover."""
_CORE_CELLS = 1 << 14
"""Cells at each control state in the search for a fine cover. Four times as many take up to twice
the steps, and find no more proofs."""
_SLOW_LEAK, _SLOW_CELLS = rational(127, 128), 512
"""Past this |w| the core has only so many cells: finer ones take thousands of letters."""
_WIDEST_RADIUS = rational(1, 8)
"""Around a jump. If the part to search is wider than this, all of [0,1] is as quick."""
_FINEST_BOXES = 512
"""The search for a separating word is in two dimensions, so its boxes stop shrinking here."""


def find_jump_proof(
    automaton: RegisterAutomaton, limits: Limits
) -> Iterator[JumpProof | FineCoverProof | None]:
    budget = Budget(limits, "the search for a proof that there is no DFA")
    points = breaks(automaton)
    known = cache(partial(jump_at, automaton, budget))

    def roots(fineness: int) -> Iterator[Jump]:  # lazily, for the first usually serves
        return filter(None, (known(state, value, fineness) for state, value in points))

    for resolution in _RESOLUTIONS:
        jumps = partial(roots, resolution)
        proofs = (
            _proof(automaton, windows, jumps(), resolution, budget)
            for windows in _candidates(automaton, jumps, resolution, budget)
            if windows
        )
        yield next(filter(None, proofs), None)
    cells = _SLOW_CELLS if abs(automaton.slope) > _SLOW_LEAK else _CORE_CELLS
    yield find_cover_proof(automaton, roots(_FINEST_BOXES), cells, budget)
    raise LimitError("no escaping jump was found in an interval where the values are dense")


def _candidates(
    automaton: RegisterAutomaton,
    jumps: Callable[[], Iterable[Jump]],
    resolution: int,
    budget: Budget,
) -> Iterator[list[Window]]:
    """Windows in all of [0,1]. A slow leak erodes that in too many rounds, so then windows within
    a few steps of each jump, which take few rounds whatever the leak."""
    outline = reachable_outline(automaton, resolution, budget)
    yield covering_windows(automaton, outline, rational(1, resolution), UNIT, budget)
    radius = (1 - abs(automaton.slope)) * (resolution // 8)
    if radius < _WIDEST_RADIUS:
        for point in dict.fromkeys(jump.point for jump in jumps()):
            near = UNIT.meet(closed(point - radius, point + radius))
            yield covering_windows(automaton, outline, 2 * radius / resolution, near, budget)


def _proof(
    automaton: RegisterAutomaton,
    windows: list[Window],
    roots: Iterable[Jump],
    resolution: int,
    budget: Budget,
) -> JumpProof | None:
    grouped = by_state(windows)

    def is_dense(state: int, value: Real) -> bool:
        return any(window.low < value < window.high for window in grouped[state])

    jump = escaping_jump(automaton, roots, is_dense, escape_digits(automaton, windows), budget)
    if jump is None or (samples := _density(automaton, windows, resolution, budget)) is None:
        return None
    return JumpProof(automaton.alphabet, tuple(windows), samples, *jump)


def _density(
    automaton: RegisterAutomaton, windows: list[Window], resolution: int, budget: Budget
) -> tuple[Sample, ...] | None:
    """A reachable value in each interval where the checker asks for one."""
    wanted = list(dict.fromkeys(targets(automaton.slope, windows, budget)))
    samples = SampleSearch(automaton, wanted, resolution, budget)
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
