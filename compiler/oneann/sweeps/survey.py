"""The course of a sweep: the grid, and then the boundaries."""

import pickle
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise, product

from frozendict import frozendict

from oneann.numbers.printing import spelt
from oneann.numbers.real import Real
from oneann.support.errors import InputError
from oneann.support.progress import report
from oneann.support.verbosity import is_verbose
from oneann.sweeps.axes import Point, between, check_points
from oneann.sweeps.journal import Journal
from oneann.sweeps.pools import Pool
from oneann.sweeps.results import Answer, Row, Sweep
from oneann.sweeps.worker import Ask, logged


class Survey:
    """Gathers answers, and asks no point twice."""

    def __init__(self, ask: Ask, seconds: float, pool: Pool, journal: Journal | None) -> None:
        self._question = pickle.dumps(partial(logged, ask) if is_verbose() else ask)
        self._seconds = seconds
        self._pool, self._journal = pool, journal
        self._answers: dict[Point, Answer] = {}
        self._is_sound = False
        """Whether some point has an answer that is no error."""

    def sweep(self, axes: Mapping[str, Sequence[Real]], tolerance: Real | None) -> Sweep:
        """Asks every point of the grid. With a tolerance there is one axis, which is bisected."""
        self._ask(_points(axes))
        if not self._is_sound:
            raise InputError(self._answers[_points(axes)[0]].reason)
        if tolerance is not None:
            axes = {name: self._bisected(values, tolerance) for name, values in axes.items()}
        if self._journal:
            self._journal.rewrite()
        rows = (
            Row(frozendict(zip(axes, values, strict=True)), *self._answers[point])
            for values, point in zip(product(*axes.values()), _points(axes), strict=True)
        )
        return Sweep(tuple(axes), tuple(rows))

    def _bisected(self, values: Sequence[Real], tolerance: Real) -> list[Real]:
        """With more values, until any neighbours that differ in verdict are within the tolerance.

        A round takes at least a third off every such gap, and all its points are asked at once.
        """
        found, gaps = list(values), list(pairwise(values))
        while gaps := [
            (low, high)
            for low, high in gaps
            if high - low > tolerance
            and self._answers[spelt(low),].verdict != self._answers[spelt(high),].verdict
        ]:
            middles = [between(low, high) for low, high in gaps]
            found += middles
            check_points(len(found))
            self._ask([(spelt(middle),) for middle in middles])
            gaps = [
                half
                for (low, high), middle in zip(gaps, middles, strict=True)
                for half in ((low, middle), (middle, high))
            ]
        return sorted(found)

    def _ask(self, points: Sequence[Point]) -> None:
        activity = f"points answered, of {len(self._answers) + len(points):,}"
        if journal := self._journal:
            self._answers |= {point: known for point in points if (known := journal.answer(point))}
            self._is_sound = bool(self._answers)
        missing = [point for point in points if point not in self._answers]
        with closing(self._pool.answers(self._question, missing, self._seconds)) as arrivals:
            for answers in arrivals:
                self._record(answers)
                report(activity, len(self._answers))

    def _record(self, answers: dict[Point, Answer]) -> None:
        """While every point is an error, the question itself may be wrong, and nothing is saved."""
        self._answers |= answers
        if not self._is_sound and any(answer.verdict != "error" for answer in answers.values()):
            self._is_sound, answers = True, self._answers
        if self._journal and self._is_sound and answers:
            self._journal.add(answers)


def _points(axes: Mapping[str, Sequence[Real]]) -> list[Point]:
    return list(product(*(list(map(spelt, values)) for values in axes.values())))
