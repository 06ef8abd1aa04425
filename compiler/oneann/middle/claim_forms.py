"""The one object that a claim becomes: a watched program, or a register automaton.

The searches build these, and the checker builds them again from the sources.
"""

from math import prod
from operator import gt, lt, ne
from typing import NamedTuple

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, Relettered, unwrapped
from oneann.automata.languages.nfa import Nfa
from oneann.automata.product import Connective
from oneann.automata.thompson import thompson
from oneann.machines.claims.constructions import (
    against_dfa,
    as_acceptor,
    covering_nfa,
    side_by_side,
)
from oneann.machines.claims.monitor import Monitor
from oneann.machines.claims.question import Question
from oneann.machines.programs.alphabets import every_letter, over_alphabet
from oneann.machines.programs.program import Program, Range
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.combine import with_dfa
from oneann.middle.pairing import paired
from oneann.middle.program_lowering import Lowered, lower_program
from oneann.middle.register_program import as_program
from oneann.middle.simplify import pruned
from oneann.middle.variable_roles import NotLowerableError, RangeFinder
from oneann.numbers.real import Real
from oneann.support.limits import MAX_LETTERS, Limits

_MOST_PIECES = 500
"""A step of a register automaton's program costs all its pieces. A larger one gets no boxes."""
_MOST_MONITOR_STATES = 500
"""Lowering runs a bit for each, in each control state, so its cost is at least their square."""


class Form(NamedTuple):
    """One side of a comparison, with the other forms of it that are known."""

    language: Language
    dfa: Dfa | None = None
    automaton: RegisterAutomaton | None = None

    @property
    def program(self) -> Program | None:
        """The side as a program with one input, whose levels are the comparison's alphabet."""
        if isinstance(core := unwrapped(self.language), System):
            return over_alphabet(core.program, self.language.alphabet)
        if self.automaton and sum(1 for _ in self.automaton.pieces()) <= _MOST_PIECES:
            return as_program(self.automaton)
        return None

    @property
    def acceptor(self) -> Language:
        """The form whose states are the simplest."""
        return self.dfa or self.automaton or self.language

    def nfa(self, limits: Limits) -> Nfa:
        """For a side that has a DFA, or is plainly regular."""
        if self.dfa:
            return self.dfa.to_nfa()
        language = self.language
        return thompson(
            language, language.alphabet, lambda p, x: evaluate(Relettered(x, p), limits), limits
        )


def differing(both_ways: bool, swapped: bool = False) -> Connective:
    """Whether the answers of A and B on a word, or of B and A, break the claim."""
    return ne if both_ways else lt if swapped else gt


def watched_program(
    a: Form, b: Form, both_ways: bool, limits: Limits
) -> tuple[Program, Monitor] | None:
    """A program, and a monitor that breaks on each non-empty word that breaks the claim."""
    if b.dfa and (program := a.program):
        return against_dfa(program, b.dfa, differing(both_ways))
    if a.dfa and (program := b.program):
        return against_dfa(program, a.dfa, differing(both_ways, swapped=True))
    if is_plainly_regular(a.language) and not both_ways and (program := b.program):
        return covering_nfa(program, a.nfa(limits))
    if (first := a.program) and (second := b.program):
        return side_by_side(first, second, differing(both_ways))
    return None


def product_automaton(
    a: Form, b: Form, both_ways: bool, ratio: Real | None, limits: Limits
) -> RegisterAutomaton | None:
    """An automaton that accepts each word that breaks the claim, and with a ratio perhaps more."""
    if a.automaton and b.dfa:
        return pruned(with_dfa(a.automaton, b.dfa, differing(both_ways), limits))
    if a.dfa and b.automaton:
        return pruned(with_dfa(b.automaton, a.dfa, differing(both_ways, swapped=True), limits))
    if a.automaton and b.automaton and ratio:
        return pruned(paired(a.automaton, b.automaton, differing(both_ways), ratio, limits)[0])
    return None


def lowered_question(question: Question, limits: Limits, ranges: RangeFinder) -> Lowered | None:
    """The automaton of the runs that break the claim, over `every_letter`, if there is one."""
    domains = [each.domain for each in question.program.inputs]
    if any(isinstance(domain, Range) for domain in domains):
        return None
    if prod(map(len, domains)) > MAX_LETTERS or question.monitor.states > _MOST_MONITOR_STATES:
        return None
    acceptor = as_acceptor(question)
    limits = limits.within(Limits(max_control_states=1 + limits.max_steps // len(acceptor.nodes)))
    alphabet = tuple(map(acceptor.spelt, every_letter(acceptor)))
    try:
        return lower_program(acceptor, alphabet, limits, ranges)
    except NotLowerableError:
        return None
