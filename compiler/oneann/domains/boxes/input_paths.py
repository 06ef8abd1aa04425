"""A walk over the whole ranges of real inputs, which drops each path that no values take.

A box forgets that an input moved two variables together. But once the outcome of every test is
fixed, each value is an affine function of the inputs so far. A *form* holds its coefficients, with
each input scaled to [−1, 1], then its constant, and then a bound on its error (Comba and Stolfi's
affine arithmetic, 1993). Each test gives a form that is not negative. If a weighted sum of those is
negative on the whole cube, with all errors allowed for, no run takes the path (Farkas).
"""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.code import ABOVE_0, AT_LEAST_0, CHOICE, PRODUCT, SUM, Code
from oneann.domains.boxes.distances import Hulls, hull_within
from oneann.domains.boxes.guided import GOES_ON, TOP, WORK, Graph, Stack, Walks, turn
from oneann.domains.boxes.letter_groups import LetterBoxes
from oneann.domains.boxes.simplex import Tableau, maximise_least, new_tableau
from oneann.domains.boxes.stepping import copy
from oneann.domains.boxes.watched import Machine, stepped
from oneann.machines.claims.monitor import BROKEN
from oneann.machines.programs.program import Reading
from oneann.numbers.floats import SMALLEST
from oneann.support.errors import LimitError
from oneann.support.kernels import DONE, PAUSED, Array, Buffer, helper, kernel
from oneann.support.limits import Budget

_MOST_NUMBERS = 1 << 17
"""In the forms of one path. Solving cannot be paused, and then takes under a second."""
_ROUNDING = 2.0**-50
"""Above the relative error of one product and one addition, with those of a weight's float, of
what an end stands for, and of the bound itself."""
_FLOATS_AN_OPERATION = 8
"""Loops over forms do about so many in the time of one operation on intervals."""


class _Space(NamedTuple):
    symbols: Buffer
    """By node, its number among the real inputs, or −1."""
    forms: Buffer
    """By node."""
    conditions: Buffer
    """Forms that are not negative, and room for their weighted sum."""
    runs: Buffer
    counts: Buffer
    variables: Buffer
    """After each start of the path: its run of the stack, how many conditions its tests give, and
    the forms of the variables."""
    tableau: Tableau


def solved_words(
    walks: Walks, hulls: Hulls, length: int, budget: Budget
) -> Iterator[tuple[list[int], Array]]:
    """Each path that may break the claim, as its word and, by step and real input, a share of that
    input's range. The system has no `min` or `max` of real values."""
    system = walks.system
    encoding, nodes = system.encoding, len(system.machine.code.kinds)
    real = [i for i, node in enumerate(encoding.readers) if isinstance(node, Reading)]
    symbols = np.full(nodes, -1)
    symbols[len(encoding.variables) + np.array(real)] = range(len(real))
    size, most = length * len(real), length * len(encoding.tested) + len(system.start)
    if (nodes + length * len(encoding.variables) + most + size) * size > _MOST_NUMBERS:
        raise LimitError("a path has too many inputs and tests to solve for")
    space = _Space(
        symbols,
        forms=np.empty(nodes * (size + 2)),
        conditions=np.empty((most + 1) * (size + 2)),
        runs=np.empty(length + 1, np.int64),
        counts=np.zeros(length + 1, np.int64),
        variables=np.empty((length + 1) * len(encoding.variables) * (size + 2)),
        tableau=new_tableau(most, size),
    )
    for word in walks.words(hulls, system.start, length, budget, partial(_search, space)):
        shares = np.nan_to_num(space.tableau.point + 1).clip(0, 2) / 2
        yield word, shares.reshape(length, -1)


@helper
def _clear(forms: Buffer, at: int, width: int) -> None:
    for i in range(at, at + width):
        forms[i] = 0.0


@helper
def _set(forms: Buffer, at: int, width: int, low: float, high: float) -> None:
    """A form that says only that the value is in an interval."""
    _clear(forms, at, width)
    forms[at + width - 2] = (low + high) / 2
    forms[at + width - 1] = (high - low) / 2 + (abs(low) + abs(high)) * _ROUNDING


@helper(inline=False)
def _add(target: Buffer, at: int, weight: float, source: Buffer, start: int, width: int) -> None:
    """Add a multiple of one form to another. `SMALLEST` is above all that underflows."""
    error = target[at + width - 1] + abs(weight) * source[start + width - 1]
    size = error
    for i in range(width - 1):
        term = weight * source[start + i]
        size += abs(term) + abs(target[at + i])
        target[at + i] += term
    target[at + width - 1] = error + size * _ROUNDING + SMALLEST


@helper
def _reach(forms: Buffer, at: int, width: int) -> float:
    """How far the inputs can move a form, but for rounding."""
    total = 0.0
    for i in range(at, at + width - 2):
        total += abs(forms[i])
    return total


@helper
def _evaluate(code: Code, frames: Buffer, at: int, forms: Buffer, width: int, node: int) -> None:
    """The form of an operation, in the frame at `at`."""
    kind, first, own = code.kinds[node], code.first_operands[node], node * width
    bit = at + 2 * code.operands[first] if kind == CHOICE else at
    if kind == SUM:
        _set(forms, own, width, code.constants[node], code.constants[node])
        for i in range(first, code.first_operands[node + 1]):
            _add(forms, own, code.weights[i], forms, code.operands[i] * width, width)
    elif kind == CHOICE and frames[bit] == frames[bit + 1]:
        taken = code.operands[first + 1 if frames[bit] >= 1 else first + 2]
        copy(forms, taken * width, forms, own, width)
    elif kind == PRODUCT:  # the factor that the inputs do not move is its centre, and a rest
        factor, other = code.operands[first], code.operands[first + 1]
        if _reach(forms, factor * width, width) > 0:
            factor, other = other, factor
        low, high = frames[at + 2 * factor], frames[at + 2 * factor + 1]
        size = max(abs(frames[at + 2 * other]), abs(frames[at + 2 * other + 1]))
        rest = size * (high - low + (abs(low) + abs(high)) * _ROUNDING)
        _set(forms, own, width, -rest, rest)
        _add(forms, own, (low + high) / 2, forms, other * width, width)
    else:
        _set(forms, own, width, frames[at + 2 * node], frames[at + 2 * node + 1])


@helper(inline=False)
def _require(space: _Space, count: int, node: int, sign: int, bound: float) -> int:
    """Add the condition sign·(node − bound) ≥ 0 to the `count` so far, if the inputs can move it.
    It is scaled so that the margins of all conditions weigh alike."""
    width = len(space.tableau.point) + 2
    reach = _reach(space.forms, node * width, width)
    if not reach > SMALLEST:
        return count
    weight = sign / reach
    _set(space.conditions, count * width, width, -weight * bound, -weight * bound)
    _add(space.conditions, count * width, weight, space.forms, node * width, width)
    return count + 1


@helper
def _step(machine: Machine, space: _Space, frame: int, count: int) -> int:
    """Give each operation its form in a frame, and add the conditions of its tests."""
    code, frames, forms = machine.code, machine.frames, space.forms
    width, at = len(space.tableau.point) + 2, 2 * frame * len(code.kinds)
    for node in range(code.given, len(code.kinds)):
        _evaluate(code, frames, at, forms, width, node)
        if code.kinds[node] in (AT_LEAST_0, ABOVE_0):
            sign = 1 if frames[at + 2 * node] >= 1 else -1
            count = _require(space, count, code.operands[code.first_operands[node]], sign, 0.0)
    return count


@helper
def _aim(machine: Machine, hulls: Hulls, stack: Stack, run: int, space: _Space, count: int) -> int:
    """Add the conditions that a run is in the hull from which it may still break the claim."""
    size, left = len(machine.image), len(stack.word) - stack.lengths[run]
    hull = hull_within(hulls, stack.cursors, stack.boxes[run], left)
    for i in range(size):
        sign, end = 1 - 2 * (i % 2), hulls.ends[hull * size + i]
        if sign * end > sign * stack.ends[run * size + i]:
            count = _require(space, count, machine.code.after[i // 2], sign, end)
    return count


@helper
def _read(code: Code, letters: LetterBoxes, letter: int, space: _Space, first_symbol: int) -> None:
    width, readers = len(space.tableau.point) + 2, code.given - len(code.after)
    for reader in range(readers):
        node, ends = len(code.after) + reader, 2 * (letter * readers + reader)
        low, high, own = letters.ends[ends], letters.ends[ends + 1], node * width
        _set(space.forms, own, width, low, high)
        if space.symbols[node] >= 0:
            space.forms[own + first_symbol + space.symbols[node]] = (high - low) / 2
            space.forms[own + width - 1] = (abs(low) + abs(high)) * _ROUNDING


@helper
def _are_refuted(space: _Space, count: int, enough: float, counters: Buffer) -> bool:
    """Whether a weighted sum of the conditions is surely negative."""
    conditions, width = space.conditions, len(space.tableau.point) + 2
    pivots, total = maximise_least(space.tableau, conditions, count, enough), count * width
    counters[WORK] += (pivots + 2) * (count + width) * width // _FLOATS_AN_OPERATION
    _clear(conditions, total, width)
    for i in range(count):
        if space.tableau.weights[i] > 0:
            _add(conditions, total, space.tableau.weights[i], conditions, i * width, width)
    most = _reach(conditions, total, width) + conditions[total + width - 1]
    return bool(most * (1 + width * _ROUNDING) < -conditions[total + width - 2])


@helper
def _is_possible(
    machine: Machine, letters: LetterBoxes, hulls: Hulls, stack: Stack, run: int, space: _Space
) -> bool:
    """Extend the path's forms and conditions by the step that led to a run."""
    code, length, size = machine.code, stack.lengths[run], len(space.tableau.point)
    width, variables = size + 2, len(code.after)
    own, space.runs[length] = length * variables * width, run
    if length == 0:
        for variable in range(variables):
            at = 2 * (run * variables + variable)
            _set(space.variables, variable * width, width, stack.ends[at], stack.ends[at + 1])
        return True
    letter = stack.word[length - 1]
    frames = stepped(machine, stack.ends, space.runs[length - 1], letters, letter)
    stack.counters[WORK] += machine.cost * (frames + 1 + width // _FLOATS_AN_OPERATION)
    copy(space.variables, own - variables * width, space.forms, 0, variables * width)
    _read(code, letters, letter, space, (length - 1) * size // len(stack.word))
    count = _step(machine, space, stack.frames[run], space.counts[length - 1])
    space.counts[length] = count
    for variable in range(variables):
        after = code.after[variable] * width
        copy(space.forms, after, space.variables, own + variable * width, width)
    enough = inf  # a witness's inputs are rounded, so they need the widest margin
    if stack.boxes[run] != BROKEN:
        count, enough = _aim(machine, hulls, stack, run, space, count), 0.0
    return not _are_refuted(space, count, enough, stack.counters)


@kernel(cost=lambda *arguments: arguments[-1])
def _search(
    space: _Space,
    machine: Machine,
    letters: LetterBoxes,
    graph: Graph,
    hulls: Hulls,
    stack: Stack,
    quota: int,
) -> int:
    while stack.counters[TOP] > 0:
        if stack.counters[WORK] > quota:
            return PAUSED
        run = stack.counters[TOP] - 1
        is_new = stack.next_letters[run] == 0
        if is_new and not _is_possible(machine, letters, hulls, stack, run, space):
            stack.counters[TOP] = run
            continue
        status = turn(machine, letters, graph, hulls, stack)
        if status != GOES_ON:
            return status
    return DONE
