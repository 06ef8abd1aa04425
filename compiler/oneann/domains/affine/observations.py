"""Guessing the DFA of a step program from its points, by an observation table (Angluin 1987).

Two points are one state if the same suffixes are accepted from both. So a guess has no more states
than the true DFA, however the points are spread. Merging by the cells of a grid has no such bound:
one cell that straddles two states splits all that lead to it. Everything is in plain floats.
"""

from collections.abc import Sequence
from itertools import count, takewhile
from operator import ne

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.domains.affine.cloud import stepped
from oneann.domains.affine.plan import Plan, plan_of
from oneann.domains.affine.samples import samples_of
from oneann.machines.claims.constructions import against_dfa
from oneann.machines.programs.program import Program
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import Budget

MAX_GUESSED_STATES = 1_000

_FIRST_SUFFIXES = 32
"""A batch of so many costs about what one does, and mostly makes the first guess right."""


def accepting_plan(program: Program, alphabet: Alphabet, budget: Budget) -> Plan:
    """A plan whose monitor has one state, and breaks at each step that accepts. The program's one
    input is the alphabet."""
    nothing = Dfa.trusted(alphabet, np.zeros(len(alphabet), np.int32), np.zeros(1, np.bool_))
    return plan_of(*against_dfa(program, nothing, ne), budget)


class Observations:
    def __init__(self, program: Program, alphabet: Alphabet, budget: Budget) -> None:
        self._plan = accepting_plan(program, alphabet, budget)
        self._samples, self._alphabet, self._budget = samples_of(self._plan, 1), alphabet, budget
        self._accepts_empty = program.accepts_empty
        size = max(2, len(alphabet))
        longest = max(takewhile(lambda n: size**n <= _FIRST_SUFFIXES, count()))
        every = np.indices([len(alphabet)] * max(1, longest))
        self._suffixes = [every.reshape(len(every), -1).T]
        """Tables of words of one length. Each prefix of one is tried too."""

    def guess(self) -> Dfa:
        """Breadth first, with the first point that behaves in each way. Raises LimitError."""
        letters = np.arange(len(self._alphabet))
        points, accepted = self._samples.starts, np.array([self._accepts_empty])
        states: dict[bytes, int] = {}
        targets, is_final, firsts = [], [], []
        while len(accepted):
            new = []
            for row, answers in enumerate(self._rows(points, accepted)):
                if (key := answers.tobytes()) not in states:
                    states[key] = len(states)
                    new.append(row)
                targets.append(states[key])
            if len(states) > MAX_GUESSED_STATES:
                raise LimitError(f"its runs show over {MAX_GUESSED_STATES:,} states")
            is_final += accepted[new].tolist()
            firsts.append(points[:, new])
            points, accepted = self._step(
                firsts[-1].repeat(len(letters), axis=1), np.tile(letters, len(new))
            )
        self._firsts = np.concatenate(firsts, axis=1)
        self._guess = Dfa.trusted(self._alphabet, np.array(targets[1:]), np.array(is_final))
        return self._guess

    def learn(self, word: Sequence[int]) -> None:
        """From a word that the last guess is wrong about. Unless floats are wrong too, one of its
        suffixes tells two points of one state apart (Rivest and Schapire 1993)."""
        table, letters = self._guess.transitions, np.array(word)
        states = [0]
        for letter in word:
            states.append(int(table[states[-1], letter]))
        # Row i reads the suffix from i on, from the point of the state that the guess is then in.
        points = self._firsts[:, states[:-1]]
        answers = np.full(len(word) + 1, self._guess.is_final[states[-1]])
        for time in range(len(word)):
            points, accepted = self._step(points[:, : len(word) - time], letters[time:])
            answers[len(accepted) - 1] = accepted[-1]
        changes = np.flatnonzero(answers[:-2] != answers[1:-1])
        if not len(changes):
            raise LimitError("floats cannot tell its states apart")
        self._suffixes.append(letters[None, changes[-1] + 1 :])

    def _rows(self, points: Array, accepted: Array) -> Array:
        """By point: whether it was accepted, and whether each suffix from it is."""
        columns = [accepted[:, None]]
        for words in self._suffixes:
            runs = points.repeat(len(words), axis=1)
            for letters in np.tile(words, (len(accepted), 1)).T:
                runs, answers = self._step(runs, letters)
                columns.append(answers.reshape(len(accepted), -1))
        return np.concatenate(columns, axis=1)

    def _step(self, points: Array, letters: Array) -> tuple[Array, Array]:
        """The points after a letter each, and whether each is accepted."""
        states, accepted = np.zeros(len(letters), np.int64), np.zeros(len(letters), np.bool_)
        with np.errstate(all="ignore"):
            after = stepped(self._plan, self._samples, points, states, letters, self._budget)
        accepted[after.broken] = True
        return after.points, accepted
