"""From what the strategies found to the records of a certificate."""

from collections.abc import Collection, Sequence
from typing import Any

from oneann.automata.antichains import Antichain
from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import Alphabet
from oneann.automata.thompson import has_thompson_rule
from oneann.backend.analysis.regularity import Settled, minimal_dfa
from oneann.backend.analysis.solving import Outcome
from oneann.backend.dfa.solution import Solution
from oneann.checker import certificate as file
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import Proof
from oneann.checker.statement import Statement
from oneann.checker.written_sources import written_source
from oneann.domains.affine.invariant import AffineInvariant, Impulse
from oneann.domains.boxes.reaching import Reached
from oneann.machines.claims.question import Question
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.claim_forms import Form
from oneann.middle.lowering import RangeSearch
from oneann.support.limits import Limits
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.dfa_invariants import beside_its_dfa
from oneann.verifier.findings import Finding, Known, Safe, conclusion
from oneann.verifier.invariants import (
    on_program,
    read_variables,
    safe_cells,
    solution_cells,
    written_automaton,
    written_boxes,
    written_ranges,
)
from oneann.verifier.policy import program_strategies


def certificate_of(
    statement: Statement,
    found: file.Witness | Finding | list[Settled] | None,
    sources: Sequence[Language],
    limits: Limits,
) -> file.Certificate:
    """`sources` are those that the search ran on. Raises LimitError."""
    writer = _Writer(sources, limits)
    if isinstance(found, file.Witness):
        evidence: file.Evidence = found
    elif isinstance(found, Finding):
        is_claim = isinstance(statement.claim, file.SignalClaim)
        evidence = writer.written(found, read_variables(statement.question) if is_claim else None)
    elif isinstance(statement.claim, file.MinimalDfa):
        evidence = writer.has_dfa(found or ())
    else:
        evidence = writer.classified(found or (), statement.sources[0].alphabet)
    return file.Certificate(
        claim=statement.claim, sources=statement.documents, lemmas=writer.lemmas, evidence=evidence
    )


def proof_of(question: Question, limits: Limits) -> Finding:
    """For a claim that is known to hold. Raises LimitError."""
    asked = AffineQuestion(question, Known())
    finding, _, obstacle = conclusion(program_strategies(asked), asked.known, limits)
    if finding is None:
        assert obstacle
        raise obstacle
    if finding.run is not None:
        raise AssertionError(f"a claim that held was refuted {finding.method}")
    return finding


class _Writer:
    def __init__(self, sources: Sequence[Language], limits: Limits) -> None:
        self.sources, self.limits = sources, limits
        self.lemmas: list[file.Lemma] = []

    def written(self, finding: Finding, only: Collection[str] | None = None) -> file.Evidence:
        _, _, evidence, forms, ranges, ratio, _, lemmas, _ = finding
        self._add_lemmas(lemmas)
        if evidence and not isinstance(evidence, Reached | AffineInvariant | Impulse | Safe | list):
            return self._antichains(evidence, forms)
        tables = [i for i, form in enumerate(forms) if form.dfa]
        about: dict[str, Any] = {
            "as_dfas": tables,
            "as_registers": [i for i, form in enumerate(forms) if form.automaton],
            "ranges": written_ranges(ranges),
        }
        match evidence:
            case Reached() | AffineInvariant() | Impulse():
                if all(isinstance(unwrapped(f.language), System) for f in forms if f.automaton):
                    about = {"as_dfas": tables}  # a system has a program of its own
                return on_program(finding, only, **about)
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

    def has_dfa(self, kept: Sequence[Settled]) -> file.Evidence:
        language = self.sources[0]
        kept = [each for each in kept if _dfa_in(each)]
        if not kept and not is_plainly_regular(language):  # the paper's construction has no cells
            minimal_dfa(language, self.limits, kept)
        if kept and kept[-1].language is language and not kept[-1].is_reversed:
            return self._for_its_dfa(kept[-1])
        self._add_lemmas(kept)
        return file.Direct()

    def classified(self, kept: Sequence[Settled], alphabet: Alphabet) -> file.Evidence:
        """The answer is a proof, with no DFA. The certificate has the letters in this order."""
        for _, found, ranges, *_ in kept:
            if isinstance(found, Outcome) and not isinstance(found.found, Solution):
                return _argument(found.automaton.over(alphabet), ranges, found.found)
        self._add_lemmas(kept)
        return file.Direct()

    def _add_lemmas(self, kept: Sequence[Settled]) -> None:
        """From these, the closure operations give the DFA of the whole."""
        for each in kept:
            path, dfa = _path_to(unwrapped(each.language), self.sources), _dfa_in(each)
            assert path and dfa, "a part of a source was compiled"
            lemma = file.Lemma(
                part=path,
                dfa=written_source(dfa),
                evidence=self._for_its_dfa(each),
                reversed=each.is_reversed,
            )
            self.lemmas.append(lemma)

    def _for_its_dfa(self, settled: Settled) -> file.Evidence:
        language, found, ranges, _, proof = settled
        if isinstance(proof, Finding):
            return self.written(proof)
        if isinstance(found, Dfa):
            model = unwrapped(language)
            assert isinstance(model, System)
            return file.Boxes(invariant=written_boxes(beside_its_dfa(model, proof, found)))
        solution, automaton, values = found
        assert isinstance(solution, Solution)
        return file.Cells(
            as_registers=[0],
            ranges=written_ranges(ranges.found),
            automaton=written_automaton(automaton),
            cells=solution_cells(automaton, solution),
            exact_values=values.as_json() if values else None,
        )


def _dfa_in(settled: Settled) -> Dfa | None:
    found = settled.outcome
    if isinstance(found, Dfa):
        return found
    return found.found.dfa if isinstance(found.found, Solution) else None


def _argument(
    automaton: RegisterAutomaton, ranges: RangeSearch, proof: Proof | RegularityProof
) -> file.Argument:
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
