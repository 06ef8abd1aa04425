"""Equivalence and inclusion.

No one method settles every pair. Tables need two DFAs. Boxes are fast and take any number of
registers, but cannot show that two registers move exactly alike. Pulling back intervals is exact,
but needs one register and long fractions. `Comparison.strategies` says when each is tried.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from oneann.automata.inclusion import compare_regular
from oneann.automata.languages.language import Language, common_alphabet
from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.shapes import is_like_a_trained_network
from oneann.machines.system import has_tanh
from oneann.middle.claim_forms import Form, differing, product_automaton, watched_program
from oneann.middle.pairing import likely_ratios
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import Strategy, once
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.breadth_first import by_words
from oneann.verifier.emptiness import first_accepted
from oneann.verifier.findings import ACTIVITY, Conclusion, Finding, Known, conclusion
from oneann.verifier.guessing import by_guessing
from oneann.verifier.policy import program_strategies
from oneann.verifier.sides import Side
from oneann.verifier.single_precision import in_float32
from oneann.verifier.verdict import Verdict

_QUICK = Limits(max_states=20_000, max_control_states=2_000, max_steps=10_000)
"""A first try of some tens of milliseconds."""
_SMALL_TABLE = 1000
"""A product with a DFA of so many moves is as quick to build."""
_BEFORE_GUESSING = 30_000
"""Steps in which cells find most witnesses. Two networks side by side are much harder to prove
than each against its DFA."""
_COARSE, _FINE = 16, 512
"""The cells of [0,1] with which a first and a last pull-back bound the reachable values."""


def compare(
    claim: Literal["equiv", "subset"],
    a: Language,
    b: Language,
    limits: Limits,
    for_certificate: bool = False,
) -> Verdict:
    """For a certificate, it also keeps the evidence for each DFA that it builds."""
    alphabet = common_alphabet([a, b])
    comparison = Comparison(
        a.over(alphabet), b.over(alphabet), claim == "equiv", limits, for_certificate
    )
    known, (finding, is_final, obstacle) = comparison.known, comparison.conclusion()
    if finding is None:
        return Verdict(claim, None, str(obstacle), agree_up_to=known.cleared, alphabet=alphabet)
    if finding.run is None:
        return Verdict(claim, True, finding.method, alphabet=alphabet, evidence=finding)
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
        float32=in_float32(comparison.affine, finding.run, limits) if comparison.affine else None,
    )


class Comparison:
    """The two languages have one alphabet."""

    def __init__(
        self,
        a: Language,
        b: Language,
        both_ways: bool,
        limits: Limits,
        for_certificate: bool = False,
    ) -> None:
        self.a, self.b = self.sides = Side(a, for_certificate), Side(b, for_certificate)
        self.both_ways, self.limits, self.known = both_ways, limits, Known()
        self.differ = differing(both_ways)
        self._watched: tuple[Form, ...] = ()
        """The forms of the sides that make up the step program, if there is one."""
        self.affine: AffineQuestion | None = None
        self._last_replay: tuple[Run, tuple[bool, bool]] | None = None

    def answers(self, run: Run) -> tuple[bool, bool]:
        if self._last_replay is None or self._last_replay[0] is not run:
            a, b = (side.accepts(run.word) for side in self.sides)
            self._last_replay = run, (a, b)
        return self._last_replay[1]

    def is_broken_by(self, run: Run) -> bool:
        return self.differ(*self.answers(run))

    def strategies(self) -> Iterator[Strategy[Finding]]:
        """A wait is in steps of the boxes. Rows with one name are one method, with more effort."""
        limits, quick = self.limits, self.limits.within(_QUICK)
        yield Strategy("a glance", once(self.at_a_glance))
        if self.a.is_plainly_regular and self.b.is_plainly_regular:
            yield Strategy("finite automata", once(self.by_finite_automata))
            return
        yield Strategy("tables", once(partial(self.by_sure_tables, quick, is_hasty=True)))
        question = self.question()
        soon = quick.max_steps if question else 0  # a step program may need the sides' other forms
        yield Strategy("registers", once(partial(self.by_small_registers, quick)), wait=soon)
        yield Strategy("tables", once(partial(self.by_sure_tables, limits)), wait=soon)
        if question := question or self.question():
            self.affine = AffineQuestion(question, self.known)
            yield from program_strategies(self.affine)
        is_trained = question and is_like_a_trained_network(question.program)
        if is_trained or has_tanh(self.a.language) or has_tanh(self.b.language):
            # It has no register, and its exact states are too many to list, or do not exist.
            if not self._is_against_a_dfa:
                has_a_dfa = any(form.dfa for form in self._watched)
                wait = 2 * limits.max_steps if has_a_dfa else _BEFORE_GUESSING
                yield Strategy("compiling", once(partial(self.by_compiling, limits)), wait=wait)
            return
        late, exact = limits.max_steps, replace(limits, max_steps=1 + limits.max_steps // 4)
        yield Strategy("compiling", once(partial(self.by_compiling, quick)), wait=late)
        yield Strategy("registers", once(partial(self.by_registers, quick, _COARSE)), wait=late)
        yield Strategy("all words", once(partial(self.by_words, quick)), wait=late)
        yield Strategy("compiling", once(partial(self.by_compiling, limits)), wait=2 * late)
        yield Strategy("registers", once(partial(self.by_registers, exact, _FINE)), wait=2 * late)
        if not question:
            yield Strategy("all words", once(partial(self.by_words, exact)), wait=2 * late)

    def conclusion(self) -> Conclusion:
        found = conclusion(self.strategies(), self.known, self.limits, is_ordered=True)
        finding, _, obstacle = found
        if finding and not finding.forms:  # a strategy on the step program knows of no sides
            return found._replace(finding=self.about(self._watched, finding))
        if obstacle and "timeout" not in obstacle.limits:
            causes = [side.obstacle for side in self.sides if side.obstacle]
            return found._replace(obstacle=self.limits.in_the_way([*causes, obstacle]))
        return found

    def question(self) -> Question | None:
        """The claim as a step program and a monitor, if the forms so far give one."""
        a, b = self.a.form, self.b.form
        with suppress(LimitError):
            if watched := watched_program(a, b, self.both_ways, self.limits):
                self._watched = a, b
                return Question(*watched, self.is_broken_by)
        return None

    @property
    def _is_against_a_dfa(self) -> bool:
        """Whether the right guess at a model's DFA would only ask this question again."""
        return self.both_ways and bool(self._watched) and any(f.dfa for f in self._watched)

    @property
    def is_refuted(self) -> bool:
        """Boxes have given a witness, and to shorten it is not worth a long exact search."""
        return bool(self.known.best and self._watched)

    def at_a_glance(self) -> Finding | None:
        if self.is_broken_by(empty := Run([])):
            return Finding(empty, "by trying the empty word")
        return Finding(None, "they are identical") if self.a.core == self.b.core else None

    def by_finite_automata(self) -> Finding:
        a, b = (side.dfa or side.language for side in self.sides)
        word, antichains = compare_regular(a, b, self.limits, both_ways=self.both_ways)
        run = None if word is None else Run.of_word(word)
        kind = "DFAs" if self.a.dfa and self.b.dfa else "automata"
        finding = Finding(run, f"by comparing their {kind}", antichains)
        return self.about((self.a.form, self.b.form), finding)

    def by_tables(self) -> Finding | None:
        return None if not (self.a.dfa and self.b.dfa) else self.by_finite_automata()

    def by_sure_tables(self, limits: Limits, is_hasty: bool = False) -> Finding | None:
        """Compile only the sides that are known to have a DFA."""
        for side in self.sides:
            if side.may_have_finite_cuts or not is_hasty:
                side.lower(limits)
            if side.is_surely_regular:
                side.compile(limits)
        return self.by_tables()

    def by_compiling(self, limits: Limits) -> Finding | None:
        for side in () if self.is_refuted else self.sides:
            side.compile(limits, None if self._is_against_a_dfa else by_guessing)
        return self.by_tables()

    def by_small_registers(self, limits: Limits) -> Finding | None:
        for side in self.sides:
            side.lower(self.limits)
        if any(side.dfa and side.dfa.transitions.size > _SMALL_TABLE for side in self.sides):
            return None
        return self._pulled_back(limits, _COARSE)

    def by_registers(self, limits: Limits, resolution: int) -> Finding | None:
        return None if self.is_refuted else self._pulled_back(limits, resolution)

    def _pulled_back(self, limits: Limits, resolution: int) -> Finding | None:
        """The product of a register and a DFA, or of two registers that keep a ratio. The latter
        accepts too much, so its word counts only if a replay agrees."""
        a, b = self.a.form, self.b.form
        ratios: Iterable[Real | None] = [None]
        if a.automaton and b.automaton and not (a.dfa or b.dfa):
            ratios = likely_ratios(a.automaton, b.automaton)
        for ratio in ratios:
            with suppress(LimitError):  # another ratio may do
                if product := product_automaton(a, b, self.both_ways, ratio, limits):
                    found = first_accepted(
                        product, resolution, Budget(limits, ACTIVITY), self.known
                    )
                    if not ratio or found.run is None or self.is_broken_by(found.run):
                        return self.about((a, b), found._replace(ratio=ratio))
        return None

    def by_words(self, limits: Limits) -> Finding:
        a, b = self.a.form, self.b.form
        budget = Budget(limits, ACTIVITY)
        return self.about((a, b), by_words(a.acceptor, b.acceptor, self.differ, budget, self.known))

    def about(self, forms: tuple[Form, ...], finding: Finding) -> Finding:
        lowered = (side for side, form in zip(self.sides, forms, strict=False) if form.automaton)
        ranges = [each for side in lowered for each in side.ranges.found]
        tables = (side for side, form in zip(self.sides, forms, strict=False) if form.dfa)
        lemmas = [each for side in tables for each in side.kept or ()]
        return finding._replace(forms=forms, ranges=ranges, lemmas=lemmas)
