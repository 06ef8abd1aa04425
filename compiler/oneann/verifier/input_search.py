"""The search for a shortest witness among all the values of real inputs.

It walks the coarsest boxes with each real input's whole range, as `boxes.input_paths` says. Finer
boxes would give the same path many times.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial

from oneann.domains.boxes.code import GREATEST, LEAST
from oneann.domains.boxes.distances import Distances
from oneann.domains.boxes.guided import Walks
from oneann.domains.boxes.input_paths import solved_words
from oneann.domains.boxes.letter_samples import LetterSamples, with_whole_ranges
from oneann.domains.boxes.reaching import Reached
from oneann.domains.boxes.watched import Watched, watched_of
from oneann.machines.claims.extremes import with_tested_extremes
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.program import Letter, Range, Reading
from oneann.numbers.real import Real, rational
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.verifier.findings import Finding, Known


def _decimal(denominator: int, share: float) -> Real:
    return rational(round(share * denominator), denominator)


def _fraction(most: int, share: float) -> Real:
    return rational(Fraction(share).limit_denominator(most))


_ROUNDINGS = (
    partial(_decimal, 10),
    partial(_decimal, 100),
    partial(_fraction, 10**5),  # for inputs that must meet a threshold exactly
    partial(_decimal, 10**14),
)
"""Of each input's share of its range. The first that works is shown."""


def has_real_inputs(system: Watched) -> bool:
    """Whether it reads a real input, and starts at one point."""
    _, _, _, variables, readers, *_ = system.encoding
    has_range = any(isinstance(variable.start, Range) for variable in variables)
    return not has_range and any(isinstance(reader, Reading) for reader in readers)


class InputSearch:
    """It can be given more effort again and again, and goes on from the lengths that it tried."""

    def __init__(self, question: Question, coarsest: Reached, distances: Distances) -> None:
        self._question, self._coarsest, self._distances = question, coarsest, distances
        self._real = [r.input for r in coarsest.system.encoding.readers if isinstance(r, Reading)]
        self._tried = 0
        self.has_met_a_tie = False
        """Whether floats have offered inputs that their exact replay rejected."""

    def search(self, known: Known, budget: Budget, effort: int) -> None:
        """A witness, and bounds on its length, go to `known`."""
        with budget.share(effort) as share:
            while (length := max(self._tried, known.cleared) + 1) < known.best_length:
                is_clear = self._samples.is_complete and length == known.cleared + 1
                self._distances.extend(length, share)
                for word, shares in solved_words(self._walks, self._distances.hulls, length, share):
                    for run in self._roundings(word, shares):
                        if self._question.is_broken_by(run):
                            known.offer(Finding(run, "by solving for the inputs"))
                            return
                    is_clear, self.has_met_a_tie = False, True
                    share.spend(len(_ROUNDINGS) * self._system.replay_steps(length))
                known.clear(length if is_clear else 0)
                self._tried = length

    def _roundings(self, word: list[int], shares: Array) -> Iterator[Run]:
        steps, tried = list(zip(self._samples.spelt(word), shares, strict=True)), None
        for rounded in _ROUNDINGS:
            if (run := Run([self._letter(*step, rounded) for step in steps])) != tried:
                yield (tried := run)

    def _letter(self, levels: Letter, shares: Array, rounded: Callable[[float], Real]) -> Letter:
        """The letter with these levels, and with each real input at a share of its range."""
        letter: list[int | Real] = list(levels)
        for number, share in zip(self._real, shares.tolist(), strict=True):
            domain = self._question.program.inputs[number].domain
            assert isinstance(domain, Range)
            low, high = domain
            letter[number] = low + (high - low) * rounded(share)
        return tuple(letter)

    @cached_property
    def _system(self) -> Watched:
        code = self._coarsest.system.machine.code
        if {LEAST, GREATEST}.isdisjoint(code.kinds[code.denominators == 0].tolist()):
            return self._coarsest.system
        return watched_of(*with_tested_extremes(self._question.program, self._question.monitor))

    @cached_property
    def _samples(self) -> LetterSamples:
        return with_whole_ranges(self._system.encoding, self._system.axes)

    @cached_property
    def _walks(self) -> Walks:
        reached = self._coarsest._replace(system=self._system)
        return Walks(reached, self._samples.letters, self._samples.groups)
