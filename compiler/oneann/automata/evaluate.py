"""The minimal DFA of an expression, by closure operations.

Unions, concatenations and repeats are gathered into one NFA, so that no part's DFA is built that
the whole does not need. Any other operator works on the minimal DFAs of its operands.
"""

from collections.abc import Callable
from operator import and_, or_

import numpy as np

from oneann.automata.determinize import determinize
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import (
    Complement,
    Intersection,
    Language,
    PrefixClosed,
    Reversal,
    Union,
    unwrapped,
)
from oneann.automata.languages.letters import Alphabet
from oneann.automata.minimize import minimize
from oneann.automata.product import product
from oneann.automata.thompson import has_thompson_rule, thompson
from oneann.support.errors import LimitError
from oneann.support.limits import Limits


def is_plainly_regular(language: Language) -> bool:
    """Whether it is made of letters and finite automata alone."""
    if language.operands:
        return all(map(is_plainly_regular, language.operands))
    return has_thompson_rule(language) or isinstance(language, Dfa)


def evaluate(
    language: Language, limits: Limits, shortcut: Callable[[Language], Dfa | None] = lambda _: None
) -> Dfa:
    """`shortcut` is asked first about each part, and must solve those that have a register."""
    # A part may occur many times. It is kept beside its DFA, so that its id is not used again.
    solved: dict[tuple[int, Alphabet], tuple[Language, Dfa]] = {}

    def solve(part: Language, alphabet: Alphabet) -> Dfa:
        if (id(part), alphabet) not in solved:
            solved[id(part), alphabet] = part, minimize(build(unwrapped(part), alphabet))
        return solved[id(part), alphabet][1]

    def build(part: Language, alphabet: Alphabet) -> Dfa:
        if isinstance(known := part if isinstance(part, Dfa) else shortcut(part), Dfa):
            return known.over(alphabet)
        if isinstance(part, Union) and part.parts and all(map(_is_solved_alone, part.parts)):
            return _united([solve(operand, alphabet) for operand in part.parts], limits)
        if has_thompson_rule(part):
            return determinize(thompson(part, alphabet, solve, limits), limits)
        if not part.operands:
            raise LimitError(f"no DFA was found: {part.description} has no form with one register")
        dfa, *others = (solve(operand, alphabet) for operand in part.operands)
        match part:
            case Intersection():
                for other in others:
                    dfa = minimize(product(dfa, other, and_, limits))
            case Complement():
                return Dfa.trusted(alphabet, dfa.transitions, ~dfa.is_final)
            case Reversal():
                return solve(dfa.reverse(), alphabet)
            case PrefixClosed():
                return _prefix_closed(dfa)
        return dfa

    return solve(language, language.alphabet)


def _is_solved_alone(part: Language) -> bool:
    """Whether it gets a DFA of its own, and does not become a piece of a larger NFA."""
    return not has_thompson_rule(unwrapped(part))


def _united(dfas: list[Dfa], limits: Limits) -> Dfa:
    """Their union, by products of minimised halves. For 100 keywords' DFAs that is 50 times as
    quick as the subset construction, and no product has more states than that would."""
    if len(dfas) == 1:
        return dfas[0]
    halves = dfas[: len(dfas) // 2], dfas[len(dfas) // 2 :]
    left, right = (minimize(_united(h, limits)) if len(h) > 1 else h[0] for h in halves)
    return product(left, right, or_, limits)


def _prefix_closed(dfa: Dfa) -> Dfa:
    """A move into a rejecting state is fatal, except on the first letter."""
    start, dead = len(dfa), len(dfa) + 1
    later = np.where(dfa.is_final[dfa.transitions], dfa.transitions, dead)
    table = np.vstack([later, dfa.transitions[dfa.start], np.full(len(dfa.alphabet), dead)])
    return Dfa.trusted(dfa.alphabet, table, np.arange(dead + 1) != dead, start)
