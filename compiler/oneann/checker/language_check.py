"""Checks the evidence that speaks of automata: of languages, and of a claim that was lowered.

It trusts the readers, the lowering and the constructions on finite automata, and nothing that
found the evidence. Each function here returns if its claim is proved, and raises InvalidProofError
if not.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import inf

from oneann.automata.antichains import Antichain
from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.acceptor import State
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.minimize import minimize
from oneann.automata.product import first_difference, first_in_product
from oneann.checker import certificate as file
from oneann.checker.argument_check import check
from oneann.checker.box_check import check_boxes
from oneann.checker.cell_check import check_cells
from oneann.checker.claim_check import check_inductive
from oneann.checker.exact_values import without_point_guards
from oneann.checker.proof_json import read_exact_values, read_proof
from oneann.checker.proofs import CutProof, Proof
from oneann.checker.statement import Statement
from oneann.checker.witness_check import check_difference
from oneann.checker.written_sources import read_source
from oneann.machines.claims.monitor import no_claim
from oneann.machines.networks.network import Network
from oneann.machines.programs.program import Before, Program, Ranges
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.claim_forms import (
    Form,
    differing,
    lowered_question,
    product_automaton,
    watched_program,
)
from oneann.middle.language_lowering import lower_with
from oneann.middle.simplify import pruned
from oneann.numbers.conjugates import base_kind, generates
from oneann.numbers.ends import End
from oneann.numbers.syntax import number, read_interval
from oneann.support.errors import InputError, located
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import InvalidProofError, require

_LETTERS_A_STEP = 16
"""A state grows with its word. The search pays twice this, so what it finds can be checked."""
_MISFIT = "this kind of evidence cannot show this claim"


def check_by_automata(certificate: file.Certificate, statement: Statement, budget: Budget) -> None:
    checker, evidence = LanguageChecker(budget), certificate.evidence
    for lemma in certificate.lemmas:
        checker.learn(lemma, statement.sources)
    match statement.claim:
        case file.Classified(verdict=verdict):
            checker.classified(statement.sources[0], verdict, evidence)
        case file.SignalClaim(holds=holds):
            if not (holds and isinstance(evidence, file.SafeCells)):
                raise InvalidProofError(_MISFIT)
            ranges = _CarriedRanges(evidence.ranges, budget)
            lowered = lowered_question(statement.question, budget.limits, ranges)
            checker.accepts_nothing(lowered.automaton if lowered else None, evidence)
        case file.Equivalence(holds=False) | file.Inclusion(holds=False):
            if not isinstance(evidence, file.Witness):
                raise InvalidProofError(_MISFIT)
            check_difference(statement, evidence, budget)
        case claim:
            checker.compared(statement.sources, statement.both_ways, evidence)
            if isinstance(claim, file.MinimalDfa) and isinstance(dfa := statement.sources[1], Dfa):
                require(len(minimize(dfa)) == len(dfa), "the DFA is not minimal")


def part_at(sources: Sequence[Language], path: Sequence[int]) -> Language:
    require(path, "a lemma names no part")
    for position in path:
        require(position < len(sources), "a lemma names no part")
        part = unwrapped(sources[position])
        sources = part.operands
    return part


class LanguageChecker:
    def __init__(self, budget: Budget) -> None:
        self.limits, self.budget = budget.limits, budget
        self.lemmas: list[tuple[Language, Dfa]] = []

    def learn(self, lemma: file.Lemma, sources: Sequence[Language]) -> None:
        part = part_at(sources, lemma.part)
        with located("lemma"):
            if not isinstance(dfa := read_source(lemma.dfa), Dfa):
                raise InputError("it needs a DFA")
            spoken_of = (part.reverse() if lemma.reversed else part).over(dfa.alphabet)
        self.compared([spoken_of, dfa], True, lemma.evidence)
        self.lemmas.append((part, evaluate(dfa.reverse(), self.limits) if lemma.reversed else dfa))

    def dfa_of(self, language: Language) -> Dfa:
        """By the closure operations on finite automata, from the lemmas."""

        def known(part: Language) -> Dfa | None:
            self.budget.spend(len(self.lemmas))
            dfa = next((dfa for other, dfa in self.lemmas if other == part), None)
            require(dfa or part.operands or is_plainly_regular(part), "a lemma is missing")
            return dfa

        return language if isinstance(language, Dfa) else evaluate(language, self.limits, known)

    def classified(self, language: Language, verdict: str, evidence: file.Evidence) -> None:
        if isinstance(evidence, file.Direct) and verdict == "regular":
            if not is_regular_by_construction(unwrapped(language)):
                self.dfa_of(language)
            return
        if not isinstance(evidence, file.Argument):
            raise InvalidProofError(_MISFIT)
        proof = read_proof(evidence.proof, language.alphabet)
        require(isinstance(proof, Proof) == (verdict != "regular"), _MISFIT)
        require(isinstance(proof, CutProof) or verdict != "not context-free", _MISFIT)
        is_reversed = isinstance(proof, Proof) and proof.of_reversal
        [form] = self.forms([language.reverse() if is_reversed else language], evidence)
        check(self.same(form.automaton, evidence), proof, self.limits)

    def compared(self, sides: Sequence[Language], both_ways: bool, evidence: file.Evidence) -> None:
        differ, limits = differing(both_ways), self.limits
        empty = (side.accepts_numbers(()) for side in sides)
        require(not differ(*empty), "the empty word breaks the claim")
        if isinstance(evidence, file.Direct):
            if unwrapped(sides[0]) != unwrapped(sides[1]):
                left, right = map(self.dfa_of, sides)
                word = first_difference(left, right)
                if word is not None and not both_ways:
                    word = first_in_product(left, right, differ, limits)
                require(word is None, "the DFAs of the two sides break the claim")
            return
        if not isinstance(evidence, file.OnForms):
            raise InvalidProofError(_MISFIT)
        a, b = self.forms(sides, evidence)
        match evidence:
            case file.Cells() if b.dfa:
                automaton = a.automaton
                if automaton and evidence.exact_values:
                    values = read_exact_values(evidence.exact_values)
                    automaton = pruned(without_point_guards(automaton, values, limits))
                check_cells(self.same(automaton, evidence), b.dfa, evidence.cells, self.budget)
            case file.SafeCells(ratio=text):
                ratio = None if text is None else number(text)
                self.accepts_nothing(product_automaton(a, b, both_ways, ratio, limits), evidence)
            case file.OnProgram() if watched := watched_program(a, b, both_ways, limits):
                check_inductive(*watched, evidence, self.budget)
            case file.Antichains() if all(x.dfa or is_plainly_regular(x.language) for x in (a, b)):
                self.included(a, b, both_ways, evidence)
            case file.StatePairs():
                self.closed(a.acceptor, b.acceptor, both_ways, evidence)
            case _:
                raise InvalidProofError(_MISFIT)

    def forms(self, sides: Sequence[Language], evidence: file.OnForms) -> Iterator[Form]:
        ranges = _CarriedRanges(evidence.ranges, self.budget)
        for position, side in enumerate(sides):
            is_table = position in evidence.as_dfas or isinstance(side, Dfa)
            is_lowered = position in evidence.as_registers
            automaton = lower_with(side, self.limits, ranges) if is_lowered else None
            yield Form(side, self.dfa_of(side) if is_table else None, automaton)

    def same(self, own: RegisterAutomaton | None, evidence: file.OnRegister) -> RegisterAutomaton:
        """The automaton that the sources give, if it is the one that the evidence speaks of."""
        if own is None:
            raise InvalidProofError("the sources give no register automaton")
        interval, value = cache(read_interval), cache(number)
        is_same = len(evidence.automaton) == len(own.steps) and all(
            row
            == tuple(
                tuple((interval(g), q, out, (value(w), value(b))) for g, q, out, w, b in step)
                for step in written
            )
            for row, written in zip(own.steps, evidence.automaton, strict=True)
        )
        require(is_same, "the register automaton is not the one that the sources give")
        return own

    def accepts_nothing(self, own: RegisterAutomaton | None, evidence: file.SafeCells) -> None:
        automaton = self.same(own, evidence)
        nothing = Dfa(automaton.alphabet, [[0] * len(automaton.alphabet)], [])
        check_cells(automaton, nothing, evidence.cells, self.budget)

    def included(self, a: Form, b: Form, both_ways: bool, evidence: file.Antichains) -> None:
        nfas = a.nfa(self.limits), b.nfa(self.limits)
        require(len(evidence.pairs) == len(evidence.backwards) == 1 + both_ways, _MISFIT)
        ways = zip([nfas, nfas[::-1]], evidence.backwards, evidence.pairs, strict=False)
        for (left, right), backwards, listed in ways:
            pairs = frozenset((state, frozenset(others)) for state, others in listed)
            is_valid = Antichain(left, right, backwards, pairs).is_valid(self.budget)
            require(is_valid, "the pairs of states are no invariant")

    def closed(self, a: Language, b: Language, both_ways: bool, evidence: file.StatePairs) -> None:
        """The words reach pairs of states from which no letter leads anywhere else."""

        def moved(word: int, letter: str) -> tuple[State, ...]:
            self.budget.spend(2 + lengths[word] // _LETTERS_A_STEP)
            both = zip((a, b), pairs[word], strict=True)
            return tuple(None if q is None else side.next_state(q, letter) for side, q in both)

        pairs: list[tuple[State, ...]] = [(a.initial_state(), b.initial_state())]
        lengths = [0]
        for earlier, letter in evidence.words:
            require(earlier < len(pairs) and letter < len(a.alphabet), "there is no such word")
            pairs.append(moved(earlier, a.alphabet[letter]))
            lengths.append(lengths[earlier] + 1)
        known = set(pairs)
        for word, (p, q) in enumerate(pairs):
            answers = p is not None and a.is_accepting(p), q is not None and b.is_accepting(q)
            require(not differing(both_ways)(*answers), "one of the words breaks the claim")
            require(all(moved(word, x) in known for x in a.alphabet), "a pair is missing")


def is_regular_by_construction(language: Language) -> bool:
    """A finite automaton, a network of binary neurons, or one that Corollary 1 covers."""
    if not isinstance(language, Network) or len(language.analogs) > 1:
        return is_plainly_regular(language)
    if not language.analogs or not language.contracts:
        return not language.analogs
    base = 1 / language.slope
    return base_kind(base) == "Pisot" and generates(base, list(language.all_weights()))


class _CarriedRanges:
    """It gives the lowering its bounds, from the certificate's invariants and with no search."""

    def __init__(self, ranges: list[list[file.Invariant]], budget: Budget) -> None:
        self._pending, self._budget = iter(ranges), budget

    def __call__(self, program: Program, _: Limits) -> Ranges:
        variables = [i for i, node in enumerate(program.nodes) if isinstance(node, Before)]
        lows, highs = [-inf] * len(variables), [inf] * len(variables)
        for invariant in next(self._pending, []):
            checked = check_boxes(program, no_claim(), invariant, self._budget, variables)
            columns = list(zip(*(box for _, box in checked), strict=True))
            lows = list(map(max, lows, map(min, columns[::2])))
            highs = list(map(min, highs, map(max, columns[1::2])))
        return [(_fraction(low), _fraction(high)) for low, high in zip(lows, highs, strict=True)]


def _fraction(end: End | float) -> Fraction | None:
    return end.point.as_fraction() if isinstance(end, End) else None
