"""One step of a program on a box, by interval arithmetic that rounds outwards.

A *frame* holds the lower and upper end of every node, at `at + 2·node` in a flat buffer. Where a
test could go either way the frame is copied, and each copy is cut to one outcome. A cut is carried
back to the operands (Benhamou et al.'s HC4, 1999). Every exact step from a point of the box lies
within one of the frames.

The same code runs on floats and on exact ends. A float that overflows becomes an infinity or NaN,
and `_below` turns NaN into "unbounded", so an overflow loses precision and nothing else. Some
floats stand for the fraction that they are nearest to, as `short_fractions` says.
"""

from math import ceil, floor, inf, isnan
from typing import Any

from oneann.domains.boxes.code import (
    ABOVE_0,
    AT_LEAST_0,
    CHOICE,
    FLOOR,
    GREATEST,
    INVERSE,
    LEAST,
    PRODUCT,
    SUM,
    TANH,
    Code,
)
from oneann.domains.boxes.short_fractions import MOST_MULTIPLE, nearest_short, short_product
from oneann.numbers.floats import SMALLEST
from oneann.support.kernels import Buffer, helper

WHOLE = 1 << 52
"""Below this, whole floats convert to integers and back with no loss."""


@helper
def _below(value: Any, size: Any, rounding: Any) -> Any:
    """A lower bound on a sum that was computed as `value` from terms of this total size."""
    if not rounding:
        return value
    value -= size * rounding
    if abs(value) >= SMALLEST:
        return value
    if value >= 0:
        return 0.0
    return -SMALLEST if value < 0 else -inf


@helper
def _seems_short(code: Code, node: int, value: Any, size: Any) -> bool:
    """Whether a sum is the short fraction nearest to `value`, provided that its operands are short.

    The two are then under three errors apart, and both are multiples of the node's spacing.
    """
    error = size * code.rounding
    return bool(
        4 * error < code.spacings[node] and abs(nearest_short(code.scale, value) - value) <= error
    )


@helper
def _is_short(code: Code, end: Any) -> bool:
    return bool(nearest_short(code.scale, end) == end)


@helper
def _outwards(low: Any, high: Any, rounding: Any) -> tuple[Any, Any]:
    if not rounding:
        return low, high
    return _below(low, abs(low), rounding), -_below(-high, abs(high), rounding)


@helper
def to_multiples(code: Code, node: int, low: Any, high: Any) -> tuple[Any, Any]:
    """Round inwards to the values that the node can take."""
    denominator = code.denominators[node]
    if denominator == 0 or low == high:
        return low, high
    least, most = low, high
    if denominator > 1:
        least, most = _outwards(low * denominator, high * denominator, code.rounding)
    low = code.one * ceil(least) if -WHOLE < least < WHOLE else least
    high = code.one * floor(most) if -WHOLE < most < WHOLE else most
    if denominator == 1:
        return low, high
    low, high = low / denominator, high / denominator
    if not code.rounding:
        return low, high
    are_short = code.scale % denominator == 0 and max(-low, high) * code.scale < MOST_MULTIPLE
    return (low, high) if are_short else _outwards(low, high, code.rounding)


@helper
def _sum(code: Code, frames: Buffer, at: int, node: int, without: int) -> tuple[Any, Any]:
    """The ends of a sum, less the operand at one position."""
    low = high = code.constants[node]
    low_size = high_size = abs(low) if code.rounding else low
    for i in range(code.first_operands[node], code.first_operands[node + 1]):
        if i != without:
            weight, operand = code.weights[i], at + 2 * code.operands[i]
            falls = int(weight < 0)
            least, most = weight * frames[operand + falls], weight * frames[operand + 1 - falls]
            low, high = low + least, high + most
            if code.rounding:
                low_size, high_size = low_size + abs(least), high_size + abs(most)
    below, above = _below(low, low_size, code.rounding), -_below(-high, high_size, code.rounding)
    if code.spacings[node]:
        if _seems_short(code, node, low, low_size) and _has_short_terms(
            code, frames, at, node, without, 0
        ):
            below = nearest_short(code.scale, low)
        if _seems_short(code, node, high, high_size) and _has_short_terms(
            code, frames, at, node, without, 1
        ):
            above = nearest_short(code.scale, high)
    return below, above


@helper
def _has_short_terms(
    code: Code, frames: Buffer, at: int, node: int, without: int, side: int
) -> bool:
    """Those of a sum's lower end if `side` is 0, or else of its upper end."""
    for i in range(code.first_operands[node], code.first_operands[node + 1]):
        end = frames[at + 2 * code.operands[i] + (side ^ int(code.weights[i] < 0))]
        if i != without and not _is_short(code, end):
            return False
    return True


@helper
def _difference_below(code: Code, node: int, left: Any, right: Any) -> Any:
    """Of two ends that come from a sum."""
    if not code.rounding:
        return left - right
    value, size = left - right, abs(left) + abs(right)
    if _seems_short(code, node, value, size) and _is_short(code, left) and _is_short(code, right):
        return nearest_short(code.scale, value)
    return _below(value, size, code.rounding)


@helper
def _times(left: Any, right: Any) -> Any:
    """An infinite end stands for large numbers, so 0 times it is 0."""
    return left if left == 0 else right if right == 0 else left * right


@helper
def _product(code: Code, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """[a, b]·[c, d]"""
    ac, ad, bc, bd = _times(a, c), _times(a, d), _times(b, c), _times(b, d)
    return _outwards(min(ac, ad, bc, bd), max(ac, ad, bc, bd), code.rounding)


@helper
def _inverse(code: Code, low: Any, high: Any) -> tuple[Any, Any]:
    if low <= 0 <= high:
        return -inf, inf
    return _outwards(code.one / high, code.one / low, code.rounding)


@helper
def _corner(code: Code, left: Any, right: Any) -> tuple[Any, Any]:
    """Around the product of two floats."""
    short, value = short_product(code.scale, left, right), _times(left, right)
    return _outwards(value, value, code.rounding) if isnan(short) else (short, short)


@helper(inline=False)
def _tight_product(code: Code, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """One factor is mostly a single number. The ends are then ac and bd, and may stay short."""
    if not code.rounding or (a < b and c < d):
        return _product(code, a, b, c, d)
    first, second = _corner(code, a, c), _corner(code, b, d)
    return min(first[0], second[0]), max(first[1], second[1])


@helper
def _tight_inverse(code: Code, low: Any, high: Any) -> tuple[Any, Any]:
    if code.rounding and low == high != 0:
        short = nearest_short(code.scale, 1 / low)
        if short_product(code.scale, low, short) == 1:
            return short, short
    return _inverse(code, low, high)


@helper
def _floor(code: Code, end: Any, unbounded: float) -> Any:
    """A float and the short fraction that it stands for lie between the same whole numbers."""
    return code.one * floor(end) if -WHOLE < end < WHOLE else unbounded


@helper
def _evaluated(code: Code, frames: Buffer, at: int, node: int) -> tuple[Any, Any]:
    """The ends of any operation but a test."""
    kind, first = code.kinds[node], code.first_operands[node]
    if kind == SUM:
        return _sum(code, frames, at, node, -1)
    left = at + 2 * code.operands[first]
    if kind == INVERSE:
        return _tight_inverse(code, frames[left], frames[left + 1])
    if kind == FLOOR:
        return _floor(code, frames[left], -inf), _floor(code, frames[left + 1], inf)
    if kind == TANH:  # only its sign and its limits: affine forms follow it closely
        zero = code.one * 0
        return zero if frames[left] >= 0 else -code.one, code.one if frames[left + 1] > 0 else zero
    right = at + 2 * code.operands[first + 1]
    if kind == LEAST:
        return min(frames[left], frames[right]), min(frames[left + 1], frames[right + 1])
    if kind == GREATEST:
        return max(frames[left], frames[right]), max(frames[left + 1], frames[right + 1])
    if kind == PRODUCT:
        a, b, c, d = frames[left], frames[left + 1], frames[right], frames[right + 1]
        return _tight_product(code, a, b, c, d)
    assert kind == CHOICE
    otherwise = at + 2 * code.operands[first + 2]
    then = right if frames[left + 1] >= 1 else otherwise
    otherwise = otherwise if frames[left] <= 0 else right
    return min(frames[then], frames[otherwise]), max(frames[then + 1], frames[otherwise + 1])


@helper(inline=False)
def confine(
    code: Code, frames: Buffer, at: int, cut: Buffer, node: int, low: Any, high: Any
) -> bool:
    """Meet a node with an interval, and mark it in `cut` if it shrank. False if nothing is left."""
    own = at + 2 * node
    if low > frames[own] or high < frames[own + 1]:
        low, high = max(frames[own], low), min(frames[own + 1], high)
        frames[own], frames[own + 1] = to_multiples(code, node, low, high)
        cut[node] = True
    return bool(frames[own] <= frames[own + 1])


@helper
def _allowed(code: Code, frames: Buffer, at: int, node: int, i: int) -> tuple[Any, Any]:
    """What the ends of a node, and of its other operands, allow the operand at position i."""
    kind, first = code.kinds[node], code.first_operands[node]
    low, high = frames[at + 2 * node], frames[at + 2 * node + 1]
    if kind == SUM:
        least, most = _sum(code, frames, at, node, i)
        low = _difference_below(code, node, low, most)
        high = -_difference_below(code, node, least, high)
        if code.spacings[node] and abs(code.weights[i]) == 1:  # with a spacing, it is exactly so
            return (low, high) if code.weights[i] > 0 else (-high, -low)
        inverse = code.one / code.weights[i]
        return _product(code, low, high, inverse, inverse)
    if kind == CHOICE:
        bit = at + 2 * code.operands[first]
        is_taken = frames[bit] >= 1 if i == first + 1 else i > first and frames[bit + 1] <= 0
        return (low, high) if is_taken else (-inf, inf)
    if kind in (LEAST, GREATEST, PRODUCT):
        other = at + 2 * code.operands[2 * first + 1 - i]
        if kind == LEAST:
            return low, high if frames[other] > high else inf
        if kind == GREATEST:
            return low if frames[other + 1] < low else -inf, high
        if frames[other] > 0 or frames[other + 1] < 0:
            least, most = _inverse(code, frames[other], frames[other + 1])
            return _product(code, low, high, least, most)
    return -inf, inf


@helper(inline=False)
def carry_back(code: Code, frames: Buffer, at: int, cut: Buffer, last: int) -> bool:
    """Confine the operands of each marked node up to `last`. False if nothing is left.

    It clears the marks either way. Those of the given nodes are never read.
    """
    is_possible = True
    for node in range(last, code.given - 1, -1):
        if cut[node]:
            cut[node] = False
            for i in range(code.first_operands[node], code.first_operands[node + 1]):
                own = at + 2 * code.operands[i]
                # A point cannot shrink. But exact ends must rule it out wherever floats did, in
                # which it may have been no point.
                if is_possible and (frames[own] < frames[own + 1] or not code.rounding):
                    low, high = _allowed(code, frames, at, node, i)
                    is_possible = confine(code, frames, at, cut, code.operands[i], low, high)
    return is_possible


@helper
def _assume(code: Code, frames: Buffer, at: int, cut: Buffer, test: int, holds: bool) -> bool:
    operand, gap = code.operands[code.first_operands[test]], code.constants[test]
    zero, is_strict = code.one * 0, code.kinds[test] == ABOVE_0
    frames[at + 2 * test] = frames[at + 2 * test + 1] = code.one if holds else zero
    low = (gap if is_strict else zero) if holds else -inf
    high = inf if holds else (zero if is_strict else -gap)
    is_possible = confine(code, frames, at, cut, operand, low, high)
    return carry_back(code, frames, at, cut, operand) and is_possible


@helper
def copy(source: Buffer, start: int, target: Buffer, at: int, count: int) -> None:
    for i in range(count):
        target[at + i] = source[start + i]


@helper
def step(code: Code, frames: Buffer, resume: Buffer, cut: Buffer) -> int:
    """Fill frames from the given nodes of the first. Returns how many, or −1 if there is no room.

    `resume` has the node at which each frame goes on, and in the end −1 if it turned out empty.
    """
    width, count, frame = 2 * len(code.kinds), 1, 0
    resume[0] = code.given
    while frame < count:
        at, node = frame * width, resume[frame]
        while 0 <= node < len(code.kinds):
            own, kind = at + 2 * node, code.kinds[node]
            if kind in (AT_LEAST_0, ABOVE_0):
                operand = at + 2 * code.operands[code.first_operands[node]]
                low, high = frames[operand], frames[operand + 1]
                may_hold = high > 0 if kind == ABOVE_0 else high >= 0
                may_fail = low <= 0 if kind == ABOVE_0 else low < 0
                frames[own] = frames[own + 1] = code.one * int(may_hold)
                if may_hold and may_fail:
                    if (count + 1) * width > len(frames):
                        return -1
                    copy(frames, at, frames, count * width, 2 * node)
                    if _assume(code, frames, count * width, cut, node, True):
                        resume[count] = node + 1
                        count += 1
                    if not _assume(code, frames, at, cut, node, False):
                        node = -2
            else:
                low, high = _evaluated(code, frames, at, node)
                if kind in (SUM, PRODUCT):
                    low, high = to_multiples(code, node, low, high)
                frames[own], frames[own + 1] = low, high
                if low > high:
                    node = -2
            node += 1
        resume[frame] = node
        frame += 1
    return count
