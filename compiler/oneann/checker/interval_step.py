"""The checker's own step of a program on boxes, many at a time, by interval arithmetic.

A *frame* has an interval for each node, and an array of frames is indexed by node, end and frame.
Where a test could go either way, the frame becomes two. Each is cut to one outcome, and the cut is
carried back to the operands. Every exact step from a point of a box lies within one of its frames.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from itertools import accumulate
from math import inf

import numpy as np

from oneann.checker.end_arithmetic import Array, Exact
from oneann.checker.nodes import unknown_operation
from oneann.machines.programs.operations.nonlinear import Floor, Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import Leaf, Node
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, Real, rational

_MOST_INTERVALS = 1 << 14
"""In one array of exact frames. Floats take less time and room, and have proportionally more."""


class IntervalStep:
    def __init__(
        self,
        nodes: list[Node],
        grains: list[int],
        arithmetic: Exact,
        count: Callable[[int], None],
    ) -> None:
        """The leaves come first. `count` is told of the operations that are done."""
        self.nodes, self.grains, self.arithmetic, self._count = nodes, grains, arithmetic, count
        self.leaves = sum(isinstance(node, Leaf) for node in nodes)
        self.most_frames = 1 + _MOST_INTERVALS * arithmetic.rows_an_operation // (1 + len(nodes))
        self._point = cache(lambda number: arithmetic.around(End(number), End(number))[:, None])

    def frames(self, leaves: Array) -> Iterator[tuple[Array, Array]]:
        """From the leaves' intervals: some frames at a time, with the position each came from."""
        frames: Array = np.empty((len(self.nodes), *leaves.shape[1:]), self.arithmetic.dtype)
        for i, x in enumerate(leaves):
            frames[i] = self._on_grain(i, x)
        alive = (frames[: self.leaves, 0] <= frames[: self.leaves, 1]).all(axis=0)
        pending = [(self.leaves, frames[..., alive], np.flatnonzero(alive))]
        while pending:
            first, frames, origins = pending.pop()
            for i in range(first, len(self.nodes)):
                if (half := len(origins) // 2) > self.most_frames:
                    pending.append((i, frames[..., half:], origins[half:]))
                    frames, origins = frames[..., :half], origins[:half]
                self._charge(i, frames)
                if isinstance(node := self.nodes[i], Test):
                    frames, kept = self._tested(i, node, frames)
                    origins = origins[kept]
                else:
                    frames[i] = self._on_grain(i, self._value(node, frames))
                    if self.grains[i] and not (alive := frames[i, 0] <= frames[i, 1]).all():
                        frames, origins = frames[..., alive], origins[alive]
            yield frames, origins

    def cut(self, frames: Array, bounds: Iterable[tuple[int, Array]], shrunk: set[int]) -> Array:
        """Confine nodes to bounds, and the operands of those that shrink or are in `shrunk` to what
        that allows. Returns whether each frame has anything left."""
        alive = np.ones(frames.shape[-1], bool)

        def confine(i: int, bound: Array) -> None:
            if ((bound[0] > frames[i, 0]) | (bound[1] < frames[i, 1])).any():
                low, high = np.maximum(frames[i, 0], bound[0]), np.minimum(frames[i, 1], bound[1])
                x = self._on_grain(i, np.array([low, high]))
                alive[x[0] > x[1]] = False
                frames[i] = np.where(alive, x, frames[i])  # no rule meets an empty interval
                shrunk.add(i)

        for i, bound in bounds:
            confine(i, bound)
        for i in range(max(shrunk, default=0), self.leaves - 1, -1):
            if i in shrunk:
                self._charge(i, frames, 3)
                for operand, bound in self._allowed(self.nodes[i], frames[i], frames):
                    confine(operand, bound)
        return alive

    def _tested(self, i: int, test: Test, frames: Array) -> tuple[Array, Array]:
        """The frames with the test decided, and which of the given ones each was."""
        (operand,), zero, one = test.operands, self.arithmetic.zero, self.arithmetic.one
        low, high = frames[operand]
        may_hold, may_fail = (high > 0, low <= 0) if test.strict else (high >= 0, low < 0)
        frames[i] = np.where(may_hold, one, zero)
        if not (is_open := may_hold & may_fail).any():
            return frames, np.arange(len(low))
        gap, grain = self.arithmetic.least_positive, self.grains[operand]
        gap = self._point(rational(1, 2 * grain))[0, 0] if grain else gap
        holding = one, [gap if test.strict else zero, inf]
        failing = zero, [-inf, zero if test.strict else -gap]
        parts, kept = [frames[..., ~is_open]], [np.flatnonzero(~is_open)]
        for bit, bound in holding, failing:
            part = frames[..., is_open]
            part[i] = bit
            alive = self.cut(part, [(operand, np.array(bound, frames.dtype)[:, None])], set())
            parts.append(part[..., alive])
            kept.append(np.flatnonzero(is_open)[alive])
        return np.concatenate(parts, axis=-1), np.concatenate(kept)

    def _value(self, node: Node, frames: Array) -> Array:
        operands = [frames[i] for i in node.operands]
        match node:
            case Sum(weights=weights, constant=constant):
                start = [self._point(constant)] * bool(constant or not weights)
                return reduce(self._plus, [*start, *map(self._scaled, operands, weights)])
            case Choice():
                bit, then, otherwise = operands
                x, y = np.where(bit[1] >= 1, then, otherwise), np.where(bit[0] > 0, then, otherwise)
                return np.array([np.minimum(x[0], y[0]), np.maximum(x[1], y[1])])
            case Least():
                return np.array(np.minimum(*operands))
            case Greatest():
                return np.array(np.maximum(*operands))
            case Product():
                return self._times(*operands)
            case Inverse():
                return self._inverse(*operands)
            case Floor():
                return self.arithmetic.floor(*operands)
            case Tanh():
                return self.arithmetic.tanh(*operands)
        raise unknown_operation(node)

    def _allowed(self, node: Node, own: Array, frames: Array) -> Iterator[tuple[int, Array]]:
        """What a node's interval, with those of its other operands, allows each operand. Saying
        nothing is always sound."""
        anything = np.array([[-inf], [inf]], frames.dtype)
        both_ways = node.operands, node.operands[::-1]
        match node:
            case Sum(operands=operands, weights=weights, constant=constant):
                # Each operand gets the sum, less the terms after it and the cut ones before it.
                terms = list(zip(operands, weights, strict=True))
                taken = (self._scaled(frames[i], -weight) for i, weight in terms[:0:-1])
                later = list(accumulate(taken, self._plus))
                rest = self._plus(own, self._point(-constant)) if constant else own
                for i, weight in terms:
                    x = self._plus(rest, later.pop()) if later else rest
                    yield i, self._scaled(x, 1 / weight) if weight else anything
                    rest = self._plus(rest, self._scaled(frames[i], -weight))
            case Choice(operands=(bit, then, otherwise)):
                yield then, np.where(frames[bit, 0] >= 1, own, anything)
                yield otherwise, np.where(frames[bit, 1] <= 0, own, anything)
            case Least():
                for i, other in both_ways:
                    yield i, np.array([own[0], np.where(frames[other, 0] > own[1], own[1], inf)])
            case Greatest():
                for i, other in both_ways:
                    yield i, np.array([np.where(frames[other, 1] < own[0], own[0], -inf), own[1]])
            case Product():
                for i, other in both_ways:
                    quotient = self._times(own, self._inverse(frames[other]))
                    yield i, np.where(_holds_0(frames[other]), anything, quotient)

    def _plus(self, x: Array, y: Array) -> Array:
        return self.arithmetic.outwards(x + y)

    def _scaled(self, x: Array, factor: Real) -> Array:
        if not factor:
            return np.full_like(x, self.arithmetic.zero)
        if factor.sign() < 0:
            x, factor = -x[::-1], -factor
        return x if factor == ONE else self.arithmetic.scaled(x, factor)

    def _times(self, x: Array, y: Array) -> Array:
        corners = np.array([self.arithmetic.times(a, b) for a in x for b in y])
        return self.arithmetic.outwards(np.array([corners.min(axis=0), corners.max(axis=0)]))

    def _inverse(self, x: Array) -> Array:
        holds_0, one = _holds_0(x), self.arithmetic.one
        inverse = np.full_like(x, one) / np.where(holds_0, one, x[::-1])
        return np.where(holds_0, [[-inf], [inf]], self.arithmetic.outwards(inverse))

    def _on_grain(self, i: int, x: Array) -> Array:
        """Round inwards to the values that the node can take."""
        if not (grain := self.grains[i]):
            return x
        low, high = self._scaled(x, rational(grain))
        whole = np.array([-self.arithmetic.floor(-low), self.arithmetic.floor(high)])
        return self._scaled(whole, rational(1, grain))

    def _charge(self, i: int, frames: Array, times: int = 1) -> None:
        rows = frames.shape[-1] // self.arithmetic.rows_an_operation
        self._count(times * (1 + len(self.nodes[i].operands)) * (1 + rows))


def _holds_0(x: Array) -> Array:
    holds: Array = (x[0] <= 0) & (x[1] >= 0)
    return holds
