"""Equivalence and inclusion.

No one method settles every pair. Tables need two DFAs. Boxes are fast and take any number of
registers, but cannot show that two registers move exactly alike. Pulling back intervals is exact,
but needs one register and long fractions. So each is tried with little effort, then with more.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

from oneann.automata.inclusion import compare_regular
from oneann.automata.languages.language import Language, common_alphabet
from oneann.machines.claims.question import Question, Run
from oneann.middle.claim_forms import Form, differing, product_automaton, watched_program
from oneann.middle.pairing import likely_ratios
from oneann.numbers.real import Real
from oneann.support.limits import Budget, Limits
from oneann.verifier.attempts import Attempt, first_finding
from oneann.verifier.box_search import BoxSearch
from oneann.verifier.breadth_first import by_words
from oneann.verifier.emptiness import first_accepted
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.sides import Side
from oneann.verifier.verdict import Verdict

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
    comparison = Comparison(a.over(alphabet), b.over(alphabet), claim == "equiv", limits)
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


class Comparison:
    """The two languages have one alphabet."""

    def __init__(self, a: Language, b: Language, both_ways: bool, limits: Limits) -> None:
        self.a, self.b = self.sides = Side(a), Side(b)
        self.both_ways, self.limits, self.known = both_ways, limits, Known()
        self.differ = differing(both_ways)
        self._boxes: BoxSearch | None = None
        self._watched: tuple[Form, ...] = ()
        """The forms that the sides had when the boxes began."""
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
            yield partial(self.by_words, quick)  # for a short witness that boxes cannot single out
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
        word, antichains = compare_regular(a, b, self.limits, both_ways=self.both_ways)
        run = None if word is None else Run.of_word(word)
        kind = "DFAs" if self.a.dfa and self.b.dfa else "automata"
        return Finding(run, f"by comparing their {kind}", antichains, (self.a.form, self.b.form))

    def by_tables(self) -> Finding | None:
        return None if not (self.a.dfa and self.b.dfa) else self.by_finite_automata()

    def by_boxes(self, steps: int) -> Finding | None:
        """It goes on where it stopped, until that many steps are spent in all."""
        if self._boxes is None:
            a, b = self._watched = self.a.form, self.b.form
            if not (watched := watched_program(a, b, self.both_ways, self.limits)):
                return None
            self._boxes = BoxSearch(Question(*watched, self.is_broken_by), self.known, self.limits)
        finding = self._boxes.search(steps)
        return finding and self.about(self._watched, finding)

    def by_registers(self, limits: Limits, resolution: int) -> Iterator[Attempt]:
        def search(ratio: Real | None) -> Finding | None:
            """With a ratio the product accepts too much, so a word counts only if it is real."""
            if not (product := product_automaton(a, b, self.both_ways, ratio, limits)):
                return None
            finding = first_accepted(product, resolution, Budget(limits, ACTIVITY), self.known)
            if ratio and finding.run is not None and not self.is_broken_by(finding.run):
                return None
            return self.about((a, b), finding._replace(ratio=ratio))

        a, b = self.a.form, self.b.form
        if a.dfa or b.dfa:
            yield partial(search, None)
        elif a.automaton and b.automaton:
            for ratio in likely_ratios(a.automaton, b.automaton):
                yield partial(search, ratio)

    def by_words(self, limits: Limits) -> Finding:
        a, b = self.a.form, self.b.form
        budget = Budget(limits, ACTIVITY)
        return self.about((a, b), by_words(a.acceptor, b.acceptor, self.differ, budget, self.known))

    def about(self, forms: tuple[Form, ...], finding: Finding) -> Finding:
        lowered = (side for side, form in zip(self.sides, forms, strict=True) if form.automaton)
        ranges = [each for side in lowered for each in side.ranges.found]
        return finding._replace(forms=forms, ranges=ranges)
