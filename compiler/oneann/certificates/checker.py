"""Checks a proof of non-regularity against the automaton, in exact arithmetic.

It searches for nothing and trusts none of the search's work. A failure is an internal error.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise, product

from oneann.certificates.proofs import CutProof, JumpProof, Proof, Window, beside, by_state
from oneann.expansions.escape import Escape, Numeration
from oneann.languages.cut_language import CutLanguage
from oneann.machines.register import RegisterAutomaton, piece_at
from oneann.numbers.conjugates import conjugate_moduli, pole_order
from oneann.numbers.intervals import ABOVE, AT, BELOW, Cut, Interval, closed, union
from oneann.numbers.real import ONE, ZERO, Real, common_field

_SETTLING_STEPS = 5000


class InvalidProofError(Exception):
    pass


def check(automaton: RegisterAutomaton, proof: Proof) -> None:
    _require(0 < abs(automaton.slope) < 1, "the register does not contract")
    if isinstance(proof, JumpProof):
        _check_density(automaton, proof)
        _check_jump(automaton, proof)
        _check_escape(1 / automaton.slope, escape_digits(automaton, proof.windows), proof.escape)
    else:
        _check_quotient(automaton, proof)
        _check_divergence(proof)


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise InvalidProofError(failure)


def seams(windows: Sequence[Window]) -> list[tuple[int, Real]]:
    """The points where windows touch without overlapping."""
    grouped = by_state(windows)
    touching = {(w.state, w.low) for w in windows} & {(w.state, w.high) for w in windows}
    return sorted(
        (state, y) for state, y in touching if not any(w.low < y < w.high for w in grouped[state])
    )


def cells_to_hit(slope: Real, windows: Sequence[Window]) -> list[tuple[int, Real, Real]]:
    """If each of these open intervals holds a reachable value, those are dense in the windows.

    Mark the windows' ends, and the first n pull-backs of each side of each seam, where |β|^n > 2.
    A gap holds no whole cell between marks. So it lies in one window and pulls back to a longer
    gap, or a seam splits it. Then its longer half ends at a mark, pulls back whole n times, and
    is longer than the gap was. Gaps cannot grow for ever.
    """
    grouped = by_state(windows)
    marks = {(w.state, end) for w in windows for end in (w.low, w.high)}
    for (state, value), side in product(seams(windows), (BELOW, ABOVE)):
        cut, shrink = beside(value, side), ONE
        while 2 * shrink >= 1:
            window = next(w for w in grouped[state] if Cut(w.low, AT) < cut < Cut(w.high, AT))
            state, cut = window.source, cut.pulled_back(slope, window.offset)
            marks.add((state, cut.point))
            shrink *= abs(slope)
    return [
        (state, low, high)
        for (state, low), (other, high) in pairwise(sorted(marks))
        if state == other and any(w.low <= low and high <= w.high for w in grouped[state])
    ]


def escape_digits(automaton: RegisterAutomaton, windows: Sequence[Window]) -> list[Real]:
    """What escapes these has pull-backs that never repeat and never fall on a seam."""
    return [*automaton.digits, *(value / automaton.slope for _, value in seams(windows))]


def _check_density(automaton: RegisterAutomaton, proof: JumpProof) -> None:
    covers = {
        state: union(closed(w.low, w.high) for w in windows)
        for state, windows in by_state(proof.windows).items()
    }
    for state, low, high, source, letter, offset in proof.windows:
        _require(0 <= low < high <= 1, "a window leaves [0,1]")
        pulled = Interval(Cut(low, ABOVE), Cut(high, BELOW)).pulled_back(automaton.slope, offset)
        met = (p for p in automaton.step(source, letter) if not p.guard.meet(pulled).is_empty)
        _require(all((p.target, p.offset) == (state, offset) for p in met), "a window is no image")
        covered = any(part.meet(pulled) == pulled for part in covers.get(source, ()))
        _require(covered, "a pull-back leaves the windows")
    runs = [automaton.initial_state()]
    for parent, letter in proof.samples:
        runs.append(automaton.next_state(runs[parent], automaton.alphabet[letter]))
    reached = sorted((state, y) for state, y, _ in runs)
    for state, low, high in cells_to_hit(automaton.slope, proof.windows):
        is_hit = bisect_right(reached, (state, low)) < bisect_left(reached, (state, high))
        _require(is_hit, "a cell has no reachable value")


def _check_jump(automaton: RegisterAutomaton, proof: JumpProof) -> None:
    value = proof.escape.remainder
    windows = by_state(proof.windows)[proof.state]
    _require(any(w.low < value < w.high for w in windows), "the point is in no window")
    outputs = set()
    for side in BELOW, ABOVE:
        state, y, output = proof.state, beside(value, side), None
        for letter in automaton.letter_numbers(proof.word):
            _, state, output, update = piece_at(automaton.step(state, letter), y)
            y = sorted([Cut(ZERO, AT), y.mapped(*update), Cut(ONE, AT)])[1]
        outputs.add(output)
    _require(outputs == {False, True}, "the word does not tell the two sides apart")


def _check_escape(base: Real, digits: Sequence[Real], escape: Escape) -> None:
    value = escape.remainder
    if escape.prime is not None:
        others = max(pole_order(x, escape.prime) for x in (value, *digits))
        _require(pole_order(base * value, escape.prime) > others, "no escape at the prime")
    else:
        field, which = common_field([base, *digits, value]), escape.conjugate or 0
        growth, size, *sizes = (conjugate_moduli(x, field)[which] for x in (base, value, *digits))
        _require(all(growth * size - digit > size for digit in sizes), "no escape in the embedding")


def _check_quotient(automaton: RegisterAutomaton, proof: CutProof) -> None:
    """After prefix·x, y is its value after the prefix plus that of x reversed, and decides."""
    language, slope = proof.language, automaton.slope
    configuration = automaton.initial_state()
    for letter in proof.prefix:
        configuration = automaton.next_state(configuration, letter)
    first, start, _ = configuration
    offsets = [slope * language.digits[x] + (1 - slope) * start for x in automaton.alphabet]
    low, high = (start + end for end in language.value_range)
    _require(language.base * slope == 1 and 0 <= low <= start <= high <= 1, "the range is wrong")
    _require(
        all(low <= slope * y + o <= high for y in (low, high) for o in offsets), "y may saturate"
    )
    values, cut = closed(low, high), language.cut.mapped(ONE, start)
    sides = {False: Interval(values.lower, cut), True: Interval(cut, values.upper)}
    states = [first]
    for state in states:
        for offset, step in zip(offsets, automaton.steps[state], strict=True):
            _require(all(piece.offset == offset for piece in step), "an offset is not the digit's")
            states += {piece.target for piece in step}.difference(states)
        for upper, side in sides.items():
            outputs = _outputs(automaton, state, side, automaton.letter_numbers(proof.suffix))
            _require(outputs <= {upper == language.keeps_upper_side}, "the cut does not decide")


def _outputs(
    automaton: RegisterAutomaton, state: int, values: Interval, word: list[int]
) -> set[bool]:
    outputs = set()
    for guard, target, output, update in automaton.step(state, word[0]):
        if not (part := guard.meet(values)).is_empty:
            image = part.image(*update)
            outputs |= _outputs(automaton, target, image, word[1:]) if word[1:] else {output}
    return outputs


def theorem_2_covers(language: CutLanguage) -> bool:
    """It speaks of < and >. For ≤ and ≥, the words of value c must be a regular language: they are,
    if finitely many remainders come before those that escape, which never reach 0."""
    if language.comparison in ("below", "above"):
        return True
    numeration = Numeration(language.base, sorted(set(language.digits.values())))
    settled = numeration.settled_remainders(
        language.threshold, *language.value_range, _SETTLING_STEPS
    )
    return settled is not None


def _check_divergence(proof: CutProof) -> None:
    language, divergence = proof.language, proof.divergence
    digits, remainder = sorted(set(language.digits.values())), language.threshold
    for digit in divergence.prefix:
        _require(digit in digits, "the prefix has a foreign digit")
        remainder = language.base * remainder - digit
    _require(remainder == divergence.escape.remainder, "the prefix leads elsewhere")
    _check_escape(language.base, digits, divergence.escape)
    covered = divergence.covered
    images = union(covered.pulled_back(language.base, -digit) for digit in digits)
    _require(any(image.meet(covered) == covered for image in images), "the interval is not covered")
    _require(covered.holds(remainder), "the remainder may have no infinite expansion")
    _require(theorem_2_covers(language), "Theorem 2 does not cover this comparison")
