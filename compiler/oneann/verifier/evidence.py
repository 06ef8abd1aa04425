"""The evidence for an answer that is known to be right.

The searches run again, on the sources as the certificate holds them. So the evidence speaks of the
very automata that the checker will build, and an answer that needs no certificate pays for none.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from oneann.automata.antichains import Antichain
from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, Reversal, unwrapped
from oneann.automata.thompson import has_thompson_rule
from oneann.backend.analysis.finiteness_search import regularity_proof
from oneann.backend.analysis.point_guards import find_exact_values, has_point_guards
from oneann.backend.analysis.regularity import minimal_dfa
from oneann.backend.analysis.solving import QUICK
from oneann.backend.dfa.solution import Solution
from oneann.checker import certificate as file
from oneann.checker.exact_values import ExactValues, without_point_guards
from oneann.checker.finiteness import RegularityProof
from oneann.checker.language_check import is_regular_by_construction
from oneann.checker.proofs import NotRegularError, Proof
from oneann.checker.statement import Statement
from oneann.checker.written_sources import written_source
from oneann.domains.boxes.reaching import Reached
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.claim_forms import Form
from oneann.middle.rules import lower_with
from oneann.middle.simplify import pruned
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.verifier import signal_claims
from oneann.verifier.attempts import Attempt, first_finding
from oneann.verifier.comparison import Comparison
from oneann.verifier.findings import Finding, Known, Safe
from oneann.verifier.invariants import (
    finely_rounded,
    safe_cells,
    solution_cells,
    solved_with_cells,
    written_automaton,
    written_boxes,
    written_ranges,
)
from oneann.verifier.range_search import RangeSearch


def certificate_of(
    statement: Statement, witness: file.Witness | None, limits: Limits
) -> file.Certificate:
    """A claim that fails needs its witness. Raises LimitError."""
    prover, sources = _Prover(statement.sources, limits), statement.sources
    match statement.claim:
        case _ if witness:
            found: file.Evidence = witness
        case file.MinimalDfa():
            found = prover.has_dfa(*sources)
        case file.Classified(verdict="regular"):
            found = prover.is_regular(*sources)
        case file.Classified():
            found = prover.is_not_regular(*sources)
        case file.SignalClaim(always=condition):
            known, question = Known(), statement.question
            # A condition may be the tight bounds that `verify` found with no claim.
            also = [partial(finely_rounded, question, limits)] if condition else []
            tried = signal_claims.attempts(question, known, limits, also)
            found = prover.written(proof_by(tried, known, limits))
        case _:
            comparison = Comparison(sources[0], sources[1], statement.both_ways, limits)
            found = prover.written(proof_by(comparison.attempts(), comparison.known, limits))
    return file.Certificate(
        claim=statement.claim, sources=statement.documents, lemmas=prover.lemmas, evidence=found
    )


def proof_by(attempts: Iterable[Attempt], known: Known, limits: Limits) -> Finding:
    finding, _, obstacle = first_finding(attempts, known, limits)
    if finding is None:
        raise LimitError(obstacle)
    if finding.run is not None:
        raise AssertionError(f"a claim that held was refuted {finding.method}")
    return finding


class _Prover:
    def __init__(self, sources: Sequence[Language], limits: Limits) -> None:
        self.sources, self.limits = sources, limits
        self.lemmas: list[file.Lemma] = []

    def written(self, finding: Finding) -> file.Evidence:
        _, _, evidence, forms, ranges, ratio, has_differences = finding
        if evidence and not isinstance(evidence, Reached | Safe | list):
            return self._antichains(evidence, forms)
        tables = [i for i, form in enumerate(forms) if form.dfa]
        for position in tables:
            self._add_lemmas(forms[position].language)
        about: dict[str, Any] = {
            "as_dfas": tables,
            "as_registers": [i for i, form in enumerate(forms) if form.automaton],
            "ranges": written_ranges(ranges),
        }
        match evidence:
            case Reached():
                if all(isinstance(unwrapped(f.language), System) for f in forms if f.automaton):
                    about = {"as_dfas": tables}  # a system has a program of its own
                boxes = written_boxes(evidence)
                return file.Boxes(invariant=boxes, differences=has_differences, **about)
            case Safe(automaton=automaton):
                text, cells = ratio and str(ratio), safe_cells(evidence)
                return file.SafeCells(
                    automaton=written_automaton(automaton), cells=cells, ratio=text or None, **about
                )
            case list():
                return file.StatePairs(words=evidence, **about)
        return file.Direct()

    def _antichains(self, found: Sequence[Antichain], forms: Sequence[Form]) -> file.Antichains:
        """The search may have swapped a side's own NFA for its DFA."""
        tables = [
            position
            for position, (form, nfa) in enumerate(zip(forms, found[0][:2], strict=True))
            if not has_thompson_rule(unwrapped(form.language)) or form.nfa(self.limits) != nfa
        ]
        return file.Antichains(
            as_dfas=tables,
            backwards=[each.backwards for each in found],
            pairs=[sorted((q, sorted(others)) for q, others in each.pairs) for each in found],
        )

    def has_dfa(self, language: Language, dfa: Language) -> file.Evidence:
        """The DFA is the canonical minimal one, so each search finds its numbering again."""
        if not is_plainly_regular(language) and (found := self._own_dfa(language)):
            return found[1]
        self._add_lemmas(language)
        return file.Direct()

    def is_regular(self, language: Language) -> file.Evidence:
        if not is_regular_by_construction(unwrapped(language)):
            ranges = RangeSearch()
            if automaton := lower_with(language, self.limits, ranges):
                with suppress(LimitError):
                    return _argument(automaton, ranges, regularity_proof(automaton, self.limits))
            self._add_lemmas(language)
        return file.Direct()

    def is_not_regular(self, language: Language) -> file.Evidence:
        try:
            minimal_dfa(language, self.limits)
        except NotRegularError as error:
            ranges, proof = RangeSearch(), error.proof
            spoken_of = language.reverse() if proof.of_reversal else language
            return _argument(lower_with(spoken_of, self.limits, ranges), ranges, proof)
        raise AssertionError("a DFA was found for a language that has none")

    def _add_lemmas(self, language: Language) -> None:
        """Those from which the closure operations give its DFA."""

        def known(part: Language) -> Dfa | None:
            if is_plainly_regular(part):
                return None
            found, is_reversed = self._own_dfa(part), False
            if not found and not isinstance(backwards := part.reverse(), Reversal):
                found, is_reversed = self._own_dfa(backwards), True
            if not found:
                return None
            (dfa, evidence), path = found, _path_to(part, self.sources)
            assert path, "it is a part of a source"
            lemma = file.Lemma(
                part=path, dfa=written_source(dfa), evidence=evidence, reversed=is_reversed
            )
            self.lemmas.append(lemma)
            return evaluate(dfa.reverse(), self.limits) if is_reversed else dfa

        if not is_plainly_regular(language):
            evaluate(language, self.limits, known)

    def _own_dfa(self, language: Language) -> tuple[Dfa, file.Evidence] | None:
        """Of a language that has one register, or a step program."""
        limits, ranges = self.limits, RangeSearch()
        if automaton := lower_with(language, limits, ranges):
            automaton, solution, values = _solved(automaton, limits)
            return solution.dfa, file.Cells(
                as_registers=[0],
                ranges=written_ranges(ranges.found),
                automaton=written_automaton(automaton),
                cells=solution_cells(automaton, solution),
                exact_values=values.as_json() if values else None,
            )
        if not isinstance(unwrapped(language), System):
            return None
        dfa = minimal_dfa(language, limits)
        comparison = Comparison(language, dfa, True, limits)
        attempts = [
            lambda: comparison.by_boxes(limits.max_steps),
            lambda: comparison.by_words(limits),
        ]
        return dfa, self.written(proof_by(attempts, comparison.known, limits))


def _solved(
    automaton: RegisterAutomaton, limits: Limits
) -> tuple[RegisterAutomaton, Solution, ExactValues | None]:
    """The pull-backs of a guard that is a point may never end, so that is left to the control."""
    for effort in (limits.within(QUICK), limits) if has_point_guards(automaton) else ():
        with suppress(LimitError):
            values = find_exact_values(automaton, effort)
            simpler = pruned(without_point_guards(automaton, values, effort))
            return simpler, solved_with_cells(simpler, effort), values
        with suppress(LimitError):
            return automaton, solved_with_cells(automaton, limits.within(QUICK)), None
    return automaton, solved_with_cells(automaton, limits), None


def _argument(
    automaton: RegisterAutomaton | None, ranges: RangeSearch, proof: Proof | RegularityProof
) -> file.Argument:
    assert automaton, "the proof is about it"
    return file.Argument(
        as_registers=[0],
        ranges=written_ranges(ranges.found),
        automaton=written_automaton(automaton),
        proof=proof.as_json(),
    )


def _path_to(part: Language, among: Sequence[Language]) -> list[int] | None:
    for position, core in enumerate(map(unwrapped, among)):
        if core == part:
            return [position]
        if not is_plainly_regular(core) and (rest := _path_to(part, core.operands)):
            return [position, *rest]
    return None
