"""Equivalence and inclusion.

No one method settles every pair. Tables need two DFAs. Boxes are fast and take any number of
registers, but cannot show that two registers move exactly alike. Pulling back intervals is exact,
but needs one register and long fractions. So each is tried with little effort, then with more.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import gt, ne
from typing import Literal

from oneann.automata.evaluate import evaluate
from oneann.automata.inclusion import compare_regular
from oneann.automata.product import Connective
from oneann.automata.thompson import thompson
from oneann.boxes.monitor import Monitor
from oneann.claims.question import Question, Run, against_dfa, covering_nfa, side_by_side
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language, common_alphabet
from oneann.machines.program import Program
from oneann.machines.register import RegisterAutomaton
from oneann.middle.combine import with_dfa
from oneann.middle.pairing import likely_ratios, paired
from oneann.middle.simplify import pruned
from oneann.numbers.real import Real
from oneann.support.limits import Budget, Limits
from oneann.verification.attempts import Attempt, first_finding
from oneann.verification.box_search import BoxSearch
from oneann.verification.breadth_first import by_words
from oneann.verification.emptiness import first_accepted
from oneann.verification.findings import ACTIVITY, Finding, Known
from oneann.verification.sides import Side
from oneann.verification.verdict import Verdict

_QUICK = Limits(max_states=20_000, max_control_states=2_000, max_steps=10_000)
"""A first try of some tens of milliseconds."""
_SMALL_TABLE = 1000
"""A product with a DFA of so many moves is as quick to build."""
_EXACT_SHARE = 4
"""After the boxes have had the whole budget, each exact search gets this fraction of it."""
_COARSE, _FINE = 16, 512
"""The cells of [0,1] with which a first and a last pull-back bound the reachable values."""


def compare(claim: Literal["equiv", "subset"], a: Language, b: Language, limits: Limits) -> Verdict:
    alphabet = common_alphabet([a, b])
    comparison = _Comparison(a.over(alphabet), b.over(alphabet), claim == "equiv", limits)
    known = comparison.known
    finding, is_final, obstacle = first_finding(comparison.attempts(), known, limits)
    if finding is None:
        obstacles = dict.fromkeys([comparison.a.obstacle, comparison.b.obstacle, obstacle])
        reason = ". Also, ".join(filter(None, obstacles))
        return Verdict(claim, None, reason, agree_up_to=known.cleared, alphabet=alphabet)
    if finding.run is None:
        return Verdict(claim, True, finding.method, alphabet=alphabet)
    if not comparison.is_broken_by(finding.run):
        raise AssertionError(f"a false counterexample was found {finding.method}")
    return Verdict(
        claim,
        False,
        f"found {finding.method}",
        witness=tuple(alphabet[letter] for letter in finding.run.word),
        accepted_by="a" if comparison.answers(finding.run)[0] else "b",
        agree_up_to=None if is_final else known.cleared,
        shortest=is_final,
        alphabet=alphabet,
    )


class _Comparison:
    def __init__(self, a: Language, b: Language, both_ways: bool, limits: Limits) -> None:
        self.a, self.b = self.sides = Side(a), Side(b)
        self.both_ways, self.limits, self.known = both_ways, limits, Known()
        self.differ: Connective = ne if both_ways else gt
        """Whether the answers of A and B on a word break the claim."""
        self._boxes: BoxSearch | None = None
        self._last_replay: tuple[Run, tuple[bool, bool]] | None = None

    def answers(self, run: Run) -> tuple[bool, bool]:
        if self._last_replay is None or self._last_replay[0] is not run:
            a, b = (side.accepts(run.word) for side in self.sides)
            self._last_replay = run, (a, b)
        return self._last_replay[1]

    def is_broken_by(self, run: Run) -> bool:
        return self.differ(*self.answers(run))

    def attempts(self) -> Iterator[Attempt]:
        limits, quick = self.limits, self.limits.within(_QUICK)
        yield self.at_a_glance
        if self.a.is_plainly_regular and self.b.is_plainly_regular:
            yield self.by_finite_automata
            return

        for side in self.sides:
            if side.may_have_finite_cuts:
                side.lower(quick)
        self.compile_the_surely_regular(quick)
        yield self.by_tables
        yield partial(self.by_boxes, quick.max_steps)

        for side in self.sides:
            side.lower(limits)
        if all(
            side.dfa is None or side.dfa.transitions.size <= _SMALL_TABLE for side in self.sides
        ):
            yield from self.by_registers(quick, _COARSE)
        self.compile_the_surely_regular(limits)
        yield self.by_tables
        yield partial(self.by_boxes, limits.max_steps)
        if self.known.best and self._boxes:
            return

        exact = replace(limits, max_steps=1 + limits.max_steps // _EXACT_SHARE)
        for compiling, effort in (quick, quick), (limits, exact):
            for side in self.sides:
                side.compile(compiling)
            yield self.by_tables
            yield from self.by_registers(effort, _COARSE if effort is quick else _FINE)
            if effort is quick or not self._boxes:
                yield partial(self.by_words, effort)

    def compile_the_surely_regular(self, limits: Limits) -> None:
        for side in self.sides:
            if side.is_surely_regular:
                side.compile(limits)

    def at_a_glance(self) -> Finding | None:
        if self.is_broken_by(empty := Run([])):
            return Finding(empty, "by trying the empty word")
        return Finding(None, "they are identical") if self.a.core == self.b.core else None

    def by_finite_automata(self) -> Finding:
        a, b = (side.dfa or side.language for side in self.sides)
        word, _ = compare_regular(a, b, self.limits, both_ways=self.both_ways)
        return Finding(None if word is None else Run.of_word(word), "by comparing their DFAs")

    def by_tables(self) -> Finding | None:
        return None if not (self.a.dfa and self.b.dfa) else self.by_finite_automata()

    def by_boxes(self, steps: int) -> Finding | None:
        """It goes on where it stopped, until that many steps are spent in all."""
        if self._boxes is None and (watched := self.watched_program()):
            question = Question(*watched, self.is_broken_by)
            self._boxes = BoxSearch(question, self.known, self.limits)
        return self._boxes.search(steps) if self._boxes else None

    def watched_program(self) -> tuple[Program, Monitor] | None:
        a, b = self.sides
        if b.dfa and (program := a.program):
            return against_dfa(program, b.dfa, self.differ)
        if a.dfa and (program := b.program):
            return against_dfa(program, a.dfa, self.swapped)
        if a.is_plainly_regular and not self.both_ways and (program := b.program):
            limits, alphabet = self.limits, a.language.alphabet
            nfa = thompson(a.core, alphabet, lambda p, x: evaluate(p.over(x), limits), limits)
            return covering_nfa(program, nfa)
        if (first := a.program) and (second := b.program):
            return side_by_side(first, second, self.differ)
        return None

    def swapped(self, b: bool, a: bool) -> bool:
        return self.differ(a, b)

    def by_registers(self, limits: Limits, resolution: int) -> Iterator[Attempt]:
        def search(product: RegisterAutomaton) -> Finding:
            return first_accepted(pruned(product), resolution, Budget(limits, ACTIVITY), self.known)

        def against(automaton: RegisterAutomaton, dfa: Dfa, differ: Connective) -> Finding:
            return search(with_dfa(automaton, dfa, differ, limits))

        def in_step(
            first: RegisterAutomaton, second: RegisterAutomaton, ratio: Real
        ) -> Finding | None:
            """This product accepts too much, so its first word counts only if it is real."""
            product, _ = paired(first, second, self.differ, ratio, limits)
            finding = search(product)
            return finding if finding.run is None or self.is_broken_by(finding.run) else None

        a, b = self.sides
        if a.automaton and b.dfa:
            yield partial(against, a.automaton, b.dfa, self.differ)
        elif a.dfa and b.automaton:
            yield partial(against, b.automaton, a.dfa, self.swapped)
        elif a.automaton and b.automaton:
            for ratio in likely_ratios(a.automaton, b.automaton):
                yield partial(in_step, a.automaton, b.automaton, ratio)

    def by_words(self, limits: Limits) -> Finding:
        a, b = (side.dfa or side.automaton or side.language for side in self.sides)
        return by_words(a, b, self.differ, Budget(limits, ACTIVITY), self.known)
