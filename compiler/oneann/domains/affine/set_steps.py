"""One step of a batch of sets, by every letter, mode and move of the monitor that they may take."""

from math import nextafter
from typing import NamedTuple

import numpy as np

from oneann.domains.affine.forms import (
    NEGLIGIBLE,
    ROUNDING,
    UP,
    Forms,
    along,
    blend,
    bounded,
    cut,
    joined,
    mapped,
    of_box,
    product,
)
from oneann.domains.affine.plan import Matrix, Plan, Regions
from oneann.machines.claims.monitor import BROKEN
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_WORTH_CUTTING = 0.7
"""A strip that leaves more of a form than this loses more, in how the variables are related, than
it gains. On PID loops that leave saturation, 0.98 and 0.3 both gave bounds 1% wider."""
_STEPS_A_CALL, _NUMBERS_A_STEP = 12, 1500
"""What a layer or a mode costs of a budget, in Python and in NumPy."""


class Sets(NamedTuple):
    forms: Forms
    """Of the variables. The symbols are those of the parameters, then those of the ranged inputs
    from the latest step back, then others that have no meaning outside their row."""
    named: int
    """How many columns come before those others, that of the centre included."""
    states: Array

    def rows(self, rows: Array | slice) -> "Sets":
        return Sets(self.forms.rows(rows), self.named, self.states[rows])


class Break(NamedTuple):
    """Rows whose step may break the claim."""

    sources: Array
    letters: Array
    mode: int
    condition: int
    directions: Forms


class Stepped(NamedTuple):
    sets: Sets
    sources: Array
    letters: Array
    """The row and the letter that each new row came from."""
    breaks: list[Break]
    signals: Forms


def start_of(plan: Plan, box: Array) -> tuple[Sets, Forms]:
    """The first set and the parameters, from the ends of both."""
    forms, size = of_box(*box[:, :, None]), plan.size
    variables, fixed = forms.part(slice(size)), len(box[0]) - size
    terms = np.concatenate([variables.terms, np.zeros((size, 1, fixed))], axis=2)
    sets = Sets(variables._replace(terms=terms), 1 + fixed, np.zeros(1, np.int64))
    return sets, forms.part(slice(size, None))


def step(plan: Plan, sets: Sets, parameters: Forms, budget: Budget) -> Stepped:
    """Each row by each letter. `parameters` is a box of one row."""
    count = plan.letters.shape[1]
    sources, letters = np.divmod(np.arange(len(sets.states) * count), count)
    return step_by(plan, sets, parameters, sources, letters, budget)


def step_by(
    plan: Plan, sets: Sets, parameters: Forms, sources: Array, letters: Array, budget: Budget
) -> Stepped:
    """These rows, each by its own letter."""
    atoms, shared = _atoms(plan, sets, parameters, sources, letters)
    named = sets.named + len(plan.inputs.rest)
    budget.spend(_STEPS_A_CALL * (2 + len(plan.layers)) + atoms.terms.size // _NUMBERS_A_STEP)
    directions = _value(plan.directions, atoms)
    may_be_in = _may_meet(directions, plan.modes)
    tested, breaks, parts, taken, targets = len(directions.rest), [], [], [], []
    for mode in np.flatnonzero(may_be_in.any(axis=1)).tolist():
        results = _results(plan, mode, atoms)
        forms = Forms(*map(np.concatenate, zip(directions, results, strict=True)))
        rows = np.flatnonzero(may_be_in[mode])
        forms, rows = _within(_some(forms, rows), rows, plan.modes, mode, budget)
        movers, edges = plan.moves(sets.states[sources[rows]], letters[rows])
        conditions, states = plan.monitor.conditions[edges], plan.monitor.targets[edges]
        is_taken = _may_hold(plan, mode, forms.part(slice(tested)))[conditions, movers]
        for condition in sorted(set(conditions[is_taken].tolist())):
            moves = np.flatnonzero(is_taken & (conditions == condition))
            part = forms.rows(movers[moves])
            if condition >= 0:  # an assumption is among these strips
                part, moves = _within(part, moves, plan.hulls[mode], condition, budget)
            if (is_broken := states[moves] == BROKEN).any():
                may_hold = _may_hold(plan, mode, part.part(slice(tested)))[condition]
                if len(own := movers[moves[is_broken & may_hold]]):
                    # Before the cut, which would take away their weights on the inputs.
                    at, compared = rows[own], forms.part(slice(tested)).rows(own)
                    breaks.append(Break(sources[at], letters[at], mode, condition, compared))
                part, moves = part.rows(~is_broken), moves[~is_broken]
            if len(moves):
                parts.append(part.part(slice(tested, None)))
                taken.append(rows[movers[moves]])
                targets.append(states[moves])
    if not parts:
        none = np.zeros(0, np.int64)
        signals = _value(plan.results[0], atoms.rows(none)).part(slice(plan.size, None))
        return Stepped(sets.rows(none), none, none, breaks, signals)
    after, rows = joined(parts), np.concatenate(taken)
    variables = _tidied(plan, after.part(slice(plan.size)), shared, atoms.terms.shape[2])
    following = Sets(variables, named, np.concatenate(targets))
    return Stepped(
        following, sources[rows], letters[rows], breaks, after.part(slice(plan.size, None))
    )


def no_signals(plan: Plan) -> Array:
    """Empty intervals for the signals, for `widened` to grow."""
    return np.tile([[np.inf], [-np.inf]], len(plan.results[0].weights) - plan.size)


def widened(ends: Array, forms: Forms) -> Array:
    """Lower and upper ends that hold these rows too. NaN stays."""
    low, high = forms.low.min(axis=1, initial=np.inf), forms.high.max(axis=1, initial=-np.inf)
    return np.array([np.minimum(ends[0], low), np.maximum(ends[1], high)])


def _some(forms: Forms, rows: Array) -> Forms:
    return forms if len(rows) == forms.rest.shape[1] else forms.rows(rows)


def _atoms(
    plan: Plan, sets: Sets, parameters: Forms, sources: Array, letters: Array
) -> tuple[Forms, int]:
    """Every atom, and the first column that is an error of this step."""
    before, count, fixed = sets.forms.rows(sources), plan.size, len(parameters.rest)
    ranged = len(plan.inputs.rest)
    # A rest grows as in interval arithmetic, but takes some twenty steps to matter.
    wide = np.flatnonzero((before.rest > NEGLIGIBLE * before.size).any(axis=1) & plan.names_rests)
    width = shared = (old := before.terms.shape[2] + ranged) + len(wide)
    errors = sum(len(layer.atoms) for layer in plan.layers if layer.has_symbols)
    terms = np.zeros((plan.atoms, len(sources), shared + errors))
    atoms = Forms(terms, *np.zeros((4, plan.atoms, len(sources))))
    own, given = slice(1, 1 + count), np.arange(1 + count, 1 + count + fixed + ranged)
    terms[own, :, : 1 + fixed] = before.terms[:, :, : 1 + fixed]
    terms[own, :, 1 + fixed + ranged : old] = before.terms[:, :, 1 + fixed :]
    for table, *parts in list(zip(atoms, before, parameters, plan.inputs, strict=True))[1:]:
        table[own], table[given] = parts[0], np.concatenate(parts[1:])
    terms[given, :, 0] = np.concatenate([parameters.centre, plan.inputs.centre])
    _name_rests(atoms, given, 1)
    _name_rests(atoms, 1 + wide, old)
    levels = slice(first := 1 + count + len(given), first + len(plan.letters))
    for table in atoms.centre, atoms.low, atoms.high:
        table[0], table[levels] = 1, plan.letters[:, letters]
    for curve, operands, made, has_symbols in plan.layers:
        so_far = atoms._replace(terms=terms[:, :, :width])
        values = [_value(each, so_far) for each in operands]
        result = along(curve, *values) if curve else product(*values)
        for table, value in zip(so_far, result, strict=True):
            table[made] = value
        if has_symbols:
            _name_rests(atoms, made, width)
            width += len(made)
    return atoms, shared


def _name_rests(forms: Forms, which: Array, column: int) -> None:
    """Each of these rests becomes a symbol, in the empty columns from this one on."""
    forms.terms[which, :, np.arange(column, column + len(which))] = forms.rest[which]
    forms.rest[which] = 0


def _value(matrix: Matrix, atoms: Forms) -> Forms:
    read = atoms.part(matrix.atoms)
    forms = mapped(matrix.weights, read)
    if len(matrix.copies):  # with no rounding, so that a value that is held stays in its box
        forms.low[matrix.copies] = read.low[matrix.originals]
        forms.high[matrix.copies] = read.high[matrix.originals]
    return forms


def _results(plan: Plan, mode: int, atoms: Forms) -> Forms:
    results = _value(plan.results[mode], atoms)
    if blends := plan.blends[mode]:
        boxes, at = of_box(atoms.low, atoms.high), blends.results
        low, high = blend(*(_value(each, boxes) for each in blends.operands))
        results.low[at] = np.fmax(results.low[at], low)
        results.high[at] = np.fmin(results.high[at], high)
    return results


def _may_hold(plan: Plan, mode: int, directions: Forms) -> Array:
    """By condition and row."""
    may_hold: Array = plan.holding[mode] @ _may_meet(directions, plan.cases[mode]) > 0
    may_hold[-1] = True
    return may_hold


def _may_meet(directions: Forms, regions: Regions) -> Array:
    """By region and row."""
    low, high = directions.low[:, None], directions.high[:, None]
    is_apart = (low > regions.high[:, :, None]) | (high < regions.low[:, :, None])
    return np.asarray(~is_apart.any(axis=0))


def _within(
    forms: Forms, labels: Array, regions: Regions, region: int, budget: Budget
) -> tuple[Forms, Array]:
    """The rows that may meet a region, each cut by its strips, and their labels."""
    lows, highs = regions.low[:, region], regions.high[:, region]
    for at in np.flatnonzero((lows > -np.inf) | (highs < np.inf)).tolist():
        low, high = forms.low[at], forms.high[at]
        if (is_apart := (low > highs[at]) | (high < lows[at])).any():
            forms, labels = forms.rows(~is_apart), labels[~is_apart]
            low, high = forms.low[at], forms.high[at]
        # The end of an open strip is one float short.
        np.maximum(low, nextafter(lows[at], -np.inf), out=low)
        np.minimum(high, nextafter(highs[at], np.inf), out=high)
        margin = NEGLIGIBLE * abs(high)
        if (is_cut := (high - low) / 2 + margin < _WORTH_CUTTING * forms.radius[at]).any():
            budget.spend(2 * _STEPS_A_CALL + 8 * forms.terms.size // _NUMBERS_A_STEP)
            forms = cut(forms, at, is_cut)
    is_empty = np.asarray((forms.low > forms.high).any(axis=0))
    return (forms.rows(~is_empty), labels[~is_empty]) if is_empty.any() else (forms, labels)


def _tidied(plan: Plan, forms: Forms, first: int, end: int) -> Forms:
    """The errors in these columns join the rest. A discrete variable that has one value left is
    that value."""
    terms, rest, low, high, _ = forms
    if first < end:
        rest = (rest + abs(terms[:, :, first:end]).sum(axis=2)) * UP
        terms = np.concatenate([terms[:, :, :first], terms[:, :, end:]], axis=2)
    if any(plan.pieces.grains[: plan.size]):
        grains = np.array(plan.pieces.grains[: plan.size])[:, None]
        is_sharp = ((high - low + ROUNDING * abs(high)) * grains < 0.25) & (grains > 0)
        values = (np.rint(high * grains) / grains)[is_sharp]
        terms[is_sharp] = 0
        terms[:, :, 0][is_sharp], rest[is_sharp] = values, ROUNDING * abs(values)
        low[is_sharp], high[is_sharp] = -np.inf, np.inf
    return bounded(terms, rest, low, high)


def with_fewer_symbols(sets: Sets, most: int) -> Sets:
    """Each row keeps the unnamed symbols that a box would stand for worst (Girard 2005)."""
    terms, named = sets.forms.terms, sets.named
    if (extra := terms.shape[2] - named - most) <= 0:
        return sets
    sizes = abs(terms[:, :, named:])
    order = (sizes.sum(axis=0) - sizes.max(axis=0, initial=0)).argsort(axis=1)
    rows = np.arange(len(sets.states))[:, None]
    rest = (sets.forms.rest + sizes[:, rows, order[:, :extra]].sum(axis=2)) * UP
    kept = terms[:, rows, named + order[:, extra:]]
    terms = np.concatenate([terms[:, :, :named], kept], axis=2)
    return sets._replace(forms=bounded(terms, rest, sets.forms.low, sets.forms.high))
