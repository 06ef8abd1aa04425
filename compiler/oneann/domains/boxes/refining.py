"""The ever finer grids that the searches on boxes try in turn."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice, product
from typing import NamedTuple

import numpy as np

from oneann.domains.boxes.grid import Grid, Precision, grid_of
from oneann.domains.boxes.letter_groups import Grouping, evenly_spaced, grouped
from oneann.domains.boxes.letter_samples import LetterSamples, sampled
from oneann.domains.boxes.reaching import Goal, Reached, reach
from oneann.domains.boxes.simulating import Simulator, trial_words
from oneann.domains.boxes.watched import Watched
from oneann.machines.programs.program import Range
from oneann.numbers.real import Real
from oneann.support.kernels import Array
from oneann.support.limits import Budget

_FINEST = 1 << 24
"""Cells as small as this are only a few hundred times the slack of a rounded end."""
_FINER_INPUTS = 4
"""A real input then has a part for every two cells of a variable."""
_MOST_STARTS = 64
"""Each costs a search of its own. This many are all the corners of six ranges."""


class Start(NamedTuple):
    constants: dict[str, Real]
    """A value for each that has a range."""
    box: Array


class Refinement:
    """It lays its grids on the ranges that the first, coarsest boxes give."""

    def __init__(self, system: Watched, budget: Budget) -> None:
        self.system, self._budget = system, budget
        self._coarsest: Reached | None = None
        self._groupings: dict[tuple[int, bool], Grouping] = {}

    def precisions(self) -> Iterator[Precision]:
        """Each has a few times the boxes of the one before."""
        yield Precision(1, 2)
        dimensions = self._dimensions
        growth = 4.0 if dimensions <= 1 else 2.0 if dimensions == 2 else 1.5
        for power in count(1):
            if (fineness := round(growth**power + 0.4)) > _FINEST:
                return
            yield Precision(fineness, min(3 + fineness.bit_length() // 2, 8))

    @property
    def _dimensions(self) -> int:
        encoding = self.system.encoding
        grain: list[int] = encoding.code.denominators[: len(encoding.variables)].tolist()
        return grain.count(0)

    def letter_fineness(self, precision: Precision) -> int:
        """A real input may move several variables together, and only short parts of its range show
        that. They are made unless levels would be split further too."""
        fineness, axes = precision.fineness, self.system.axes
        if fineness == 1 or self._dimensions < 2:
            return fineness
        levels = [len(axis.domain) for axis in axes if not isinstance(axis.domain, Range)]
        is_worth_it = len(levels) < len(axes) and max(levels, default=0) <= 4 * fineness
        return fineness * _FINER_INPUTS if is_worth_it else fineness

    def grouping(self, precision: Precision, system: Watched | None = None) -> Grouping:
        system = system or self.system
        if (key := (precision.fineness, system.encoding.exact)) not in self._groupings:
            classes = system.machine.monitor.letter_classes
            fineness = self.letter_fineness(precision)
            self._groupings[key] = grouped(system.encoding, system.axes, classes, fineness)
        return self._groupings[key]

    def samples(self, precision: Precision) -> LetterSamples:
        encoding, classes = self.system.encoding, self.system.machine.monitor.letter_classes
        grouping = self.grouping(precision)
        return sampled(encoding, self.system.axes, classes, grouping, precision.fineness)

    def starts(self, precision: Precision) -> list[Start]:
        """Single starts, with each range at its ends and at evenly spaced values."""
        encoding, found = self.system.encoding, []
        ranged = {
            i: v.start for i, v in enumerate(encoding.variables) if isinstance(v.start, Range)
        }
        if not ranged:
            return [Start({}, self.system.start)]
        parts = min(2 * precision.fineness, 16) if len(ranged) < 3 else 1
        choices = (
            dict.fromkeys([*values, *evenly_spaced(values, parts)]) for values in ranged.values()
        )
        for values in islice(product(*choices), _MOST_STARTS):
            box = self.system.start.copy()
            for variable, value in zip(ranged, values, strict=True):
                box[2 * variable : 2 * variable + 2] = encoding.enclosure(value, value)
            names = (encoding.variables[variable].name for variable in ranged)
            found.append(Start(dict(zip(names, values, strict=True)), box))
        return found

    def reached(
        self, precision: Precision, budget: Budget, goal: Goal, system: Watched | None = None
    ) -> Reached:
        """`system` is by default the refinement's own, and may be its exact twin."""
        system = system or self.system
        letters = self.grouping(precision, system).letters
        reached = reach(system, letters, self._grid(system, precision), budget, goal)
        reached = reached._replace(fineness=self.letter_fineness(precision))
        if self._coarsest is None and (reached.has_edges or not reached.may_break):
            self._coarsest = reached
        return reached

    def _grid(self, system: Watched, precision: Precision) -> Grid:
        return grid_of(system, precision, None if precision.fineness == 1 else self.ranges)

    @cached_property
    def ranges(self) -> Array:
        """Each variable's range in the coarsest boxes or, if that is unbounded, in sample runs."""
        ends = np.full((len(self.system.start) // 2, 2), [-np.inf, np.inf])
        if self._coarsest:
            boxes = self._coarsest.ends
            ends[:, 0], ends[:, 1] = boxes[:, :, 0].min(axis=0), boxes[:, :, 1].max(axis=0)
        if np.isfinite(ends).all():
            return ends
        samples = self.samples(Precision(1, 2))
        simulator = Simulator(self.system, samples.letters, self._budget)
        words = trial_words(np.random.default_rng(0), len(samples.groups), 256, 16)
        for word in words:
            simulator.first_break(self.system.start, word[None])
        return np.where(np.isfinite(ends), ends, simulator.seen[: len(ends)])
