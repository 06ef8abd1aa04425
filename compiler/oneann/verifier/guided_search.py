"""The search for a shortest witness that one grid's boxes guide."""

import numpy as np

from oneann.domains.boxes.distances import Distances
from oneann.domains.boxes.grid import Precision
from oneann.domains.boxes.guided import Walks
from oneann.domains.boxes.letter_samples import LetterSamples
from oneann.domains.boxes.reaching import Reached
from oneann.domains.boxes.refining import Refinement
from oneann.machines.claims.question import Question, Run
from oneann.support.errors import LimitError
from oneann.support.limits import Budget
from oneann.verifier.findings import NEVER_REACHED, Finding, Known

_WALKING_SHARE = 4
"""The distances get twice a turn's effort, since a long witness needs nothing else. The walks start
afresh in each turn, and get this fraction of it."""


class GuidedSearch:
    """It can be given more effort again and again, and goes on from the lengths that it cleared."""

    def __init__(
        self, question: Question, refinement: Refinement, precision: Precision, reached: Reached
    ) -> None:
        self._question, self._refinement, self._precision = question, refinement, precision
        self._reached, self.distances = reached, Distances(reached)
        self.is_measuring = True
        """Whether the distances have yet to reach the start."""
        self.has_met_a_tie = False
        """Whether floats have offered a word that its exact replay rejected."""

    def search(self, known: Known, budget: Budget, effort: int) -> Finding | None:
        """A proof or a shortest witness. Bounds on its length, and a longer one, go to `known`."""
        shortest = None
        with budget.share(2 * effort) as share:
            try:
                shortest = self.distances.from_start(share)
            except LimitError:
                self.is_measuring = share.left < 0  # or else memory stopped it, for good
                raise
            self.is_measuring = False
            if shortest is None:
                return Finding(None, NEVER_REACHED, self.distances.with_holes())
        if shortest is None:
            return None
        known.clear(shortest - 1)
        samples, system = self._refinement.samples(self._precision), self._reached.system
        # Beside the effort, enough for two straight walks and a replay.
        walking = system.steps(2 * shortest * len(samples.groups) * system.machine.cost)
        with budget.share(
            effort // _WALKING_SHARE + walking + system.replay_steps(shortest)
        ) as share:
            return self._first_witness(samples, known, share)
        return None

    def _first_witness(
        self, samples: LetterSamples, known: Known, budget: Budget
    ) -> Finding | None:
        """Try each length in turn. One that fails is cleared if the samples are all the letters,
        or if no word of groups has it either."""
        walks = Walks(self._reached, samples.letters, samples.groups)
        starts, length = self._refinement.starts(self._precision), known.cleared + 1
        is_exhaustive = samples.is_complete and not starts[0].constants
        # In an alphabet, a witness as long as the best may come before it.
        while length < known.best_length + self._question.has_alphabet:
            self.distances.extend(length, budget)
            for constants, box in starts:
                for word in walks.words(self.distances.hulls, box, length, budget):
                    run = Run(samples.spelt(word), constants)
                    if self._question.is_broken_by(run):
                        known.offer(finding := Finding(run, "by a search that boxes guide"))
                        return finding if known.best_is_shortest else None
                    self.has_met_a_tie = True
                    budget.spend(self._reached.system.replay_steps(length))
            if is_exhaustive or (length == known.cleared + 1 and self._rules_out(length, budget)):
                known.clear(length)
            length += 1
        return None

    def _rules_out(self, length: int, budget: Budget) -> bool:
        """Forward from the start, this keeps `>` apart from `>=`, which the distances do not."""
        reached = self._reached
        walks = Walks(reached, reached.letters, np.arange(len(reached.letters.classes)))
        with budget.share(budget.left // 2) as share:
            return not any(walks.words(self.distances.hulls, reached.system.start, length, share))
        return False
