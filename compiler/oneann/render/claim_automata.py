"""The automata that a proof speaks of and its certificate does not hold, printed first."""

from collections.abc import Sequence
from functools import cached_property

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.checker import certificate as file
from oneann.checker.language_check import LanguageChecker, part_at
from oneann.checker.statement import Statement
from oneann.checker.written_sources import read_source
from oneann.machines.programs.program import Program
from oneann.machines.system import System
from oneann.middle.claim_forms import Form, watched_program
from oneann.render.automaton_tables import write_dfa, write_monitor, write_nfa, write_register
from oneann.render.invariant_proofs import write_variables
from oneann.render.proof_page import Page
from oneann.support.limits import Budget, Limits

_LIMITS = Limits(max_states=2**30, max_control_states=2**30).unhurried
"""The check has built all this already, within the user's limits."""
_SIDE_BY_SIDE = (
    "It has one state, 0, and a move to ``broken'' at each step after which the outputs of the "
    r"two sides break the claim. The variables of {} come first, and \texttt{{\#2}} marks the "
    "second of two with one name."
)


class Automata:
    """Builds them again, just as the certificate's check did."""

    def __init__(self, page: Page, statement: Statement, lemmas: Sequence[file.Lemma]) -> None:
        self._page, self._statement, self._lemmas = page, statement, lemmas

    def write_for_claim(self, evidence: file.Evidence) -> None:
        statement = self._statement
        match statement.claim:
            case file.MinimalDfa():
                self._compared(statement.sources, ["the source", "the DFA"], True, evidence)
            case file.Equivalence() | file.Inclusion():
                self._compared(statement.sources, "AB", statement.both_ways, evidence)
            case file.SignalClaim(never=never, always=always) if isinstance(
                evidence, file.OnProgram
            ):
                program, monitor, _ = statement.question
                source = statement.system.program
                write_monitor(self._page, source, program, monitor, never or always or "")
                self._new_variables(program, evidence)

    def write_for_lemma(self, lemma: file.Lemma) -> None:
        dfa = read_source(lemma.dfa)
        part = part_at(self._statement.sources, lemma.part)
        sides = [(part.reverse() if lemma.reversed else part).over(dfa.alphabet), dfa]
        self._compared(sides, ["the operand", "the DFA"], True, lemma.evidence)

    @cached_property
    def _checker(self) -> LanguageChecker:
        checker = LanguageChecker(Budget(_LIMITS, "writing the proof"))
        for lemma in self._lemmas:
            checker.learn(lemma, self._statement.sources)
        return checker

    def _compared(
        self,
        sides: Sequence[Language],
        names: Sequence[str],
        both_ways: bool,
        evidence: file.Evidence,
    ) -> None:
        match evidence:
            case file.Direct() if unwrapped(sides[0]) == unwrapped(sides[1]):
                self._page.add("The two sides are identical.")
            case file.Direct():
                self._dfas(sides, names)
            case file.Antichains():
                for name, form in zip(names, self._checker.forms(sides, evidence), strict=True):
                    write_nfa(self._page, f"The NFA of {name}", form.nfa(_LIMITS))
            case file.OnProgram():
                self._watched(
                    list(self._checker.forms(sides, evidence)), names, both_ways, evidence
                )

    def _dfas(self, sides: Sequence[Language], names: Sequence[str]) -> None:
        """Prints the DFA of each side, unless it is a source or a lemma's, and so is above."""
        given = [side for side in sides if isinstance(unwrapped(side), Dfa)]
        for name, side in zip(names, sides, strict=True):
            if side in given or any(part == unwrapped(side) for part, _ in self._checker.lemmas):
                continue
            if (dfa := self._checker.dfa_of(side)) in given:
                self._page.add(f"The closure operations on finite automata give {name} that DFA.")
            else:
                write_dfa(self._page, f"The DFA of {name}", dfa)
        self._page.add("No word leads the two DFAs to a pair of states that breaks the claim.")

    def _watched(
        self, forms: list[Form], names: Sequence[str], both_ways: bool, evidence: file.OnProgram
    ) -> None:
        """One side runs, and the other is the monitor if it is finite. Otherwise both run."""
        (a, b), page = forms, self._page
        watched = watched_program(a, b, both_ways, _LIMITS)
        assert watched, "the evidence has passed its check"
        if b.dfa and a.program:
            running = [0]
        elif a.dfa or (is_plainly_regular(a.language) and not both_ways):
            running = [1]
        else:
            running = [0, 1]
        for i in running:
            automaton = forms[i].automaton
            if automaton and not isinstance(unwrapped(forms[i].language), System):
                with page.uncounted():  # a program is made only of a small one
                    write_register(page, automaton, names[i])
                page.add(r"Its variables are \texttt{control}, the control state, and \texttt{y}.")
        if len(running) == 2:
            page.step("The automaton that watches the claim", _SIDE_BY_SIDE.format(names[0]))
        else:
            [i] = running
            page.add(f"The runs are those of {names[i]}, and the automaton is from {names[1 - i]}.")
            write_monitor(page, forms[i].program or watched[0], *watched)
        self._new_variables(watched[0], evidence)

    def _new_variables(self, program: Program, evidence: file.OnProgram) -> None:
        if evidence.variables is not None:
            write_variables(self._page, program.labels, evidence.variables)
