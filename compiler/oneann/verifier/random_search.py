"""The search for any witness among simple and random words."""

import numpy as np

from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.letter_samples import LetterSamples
from oneann.domains.boxes.refining import Refinement, Start
from oneann.domains.boxes.simulating import Simulator, trial_words
from oneann.domains.boxes.tuning import has_real_tests, tuned_break
from oneann.machines.claims.question import Question, Run
from oneann.support.kernels import Array
from oneann.support.limits import Budget
from oneann.verifier.findings import Finding, Known

_STEPS_A_WORD = 20
"""Drawing it."""
_BATCHES, _LONGEST = 4, 1 << 15
"""A round's letters come in a few batches, of words a few times as long as they are many."""
_WORTH_TUNING = 15_000
"""Changing a word takes a run for each letter, so it waits for a round that can pay for them."""


class RandomSearch:
    """It is seeded, so a question always gets the same answer."""

    def __init__(self, question: Question, refinement: Refinement) -> None:
        self._question, self._refinement = question, refinement
        self._random = np.random.default_rng(0)

    def search(self, known: Known, budget: Budget, effort: int, precision: Precision) -> None:
        """A witness goes to `known`."""
        system, random = self._refinement.system, self._random
        samples, starts = self._refinement.samples(precision), self._refinement.starts(precision)
        letters = system.operations(effort) // (_BATCHES * system.machine.cost)
        length = min(max(int(4 * letters**0.5), 2 * known.cleared, 8), _LONGEST)
        count = min(letters, 4 * _LONGEST) // length + 1

        is_tuned = effort > _WORTH_TUNING and has_real_tests(system)
        with budget.share(effort) as share:
            simulator = Simulator(system, samples.letters, share)
            while not known.best:
                start = starts[random.integers(len(starts))]
                words = trial_words(random, len(samples.groups), length, count)
                share.spend(count * _STEPS_A_WORD)
                word = simulator.first_break(start.box, words)
                if word is None and is_tuned:
                    word = tuned_break(system, simulator, start.box, len(samples.groups), random)
                if word is not None:
                    self._offer(known, samples, start, word, budget, effort)
                    share.spend(system.replay_steps(len(word)))

    def _offer(
        self,
        known: Known,
        samples: LetterSamples,
        start: Start,
        word: Array,
        budget: Budget,
        effort: int,
    ) -> None:
        """Shrunk if that can be done, and only after an exact replay."""
        shortest = word
        with budget.share(min(effort + 4 * len(word), budget.left // 2)) as share:
            simulator = Simulator(self._refinement.system, samples.letters, share)
            for shrunk in simulator.shrinking(start.box, word):
                shortest = shrunk
        for candidate in shortest, word:  # floats may have misread a tie in either
            run = Run(samples.spelt(candidate.tolist()), start.constants)
            if not known.best and self._question.is_broken_by(run):
                known.offer(Finding(run, "by simulation"))
