"""Theorem 6's proof: evaluate the formula with closure operations, on automata-lib.

It is slow on purpose. It uses none of the refinement, so each route checks the other.

A call into automata-lib can be neither limited nor interrupted. So what can blow up, a product or
a subset construction, is listed here against one budget, and the library gets only the operations
that take about linear time in what has been paid for.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages import language as node
from oneann.automata.languages.acceptor import State
from oneann.automata.languages.cut_language import CutLanguage, ReversedCut
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.automata.reachable import trimmed
from oneann.frontend.automata_lib import from_automata, nfa_to_automata
from oneann.machines.system import System
from oneann.middle.theorem4 import represent
from oneann.support.errors import InputError
from oneann.support.limits import Budget, Limits
from oneann.support.numbering import Numbering

_STEPS_A_REMAINDER = 4
"""A move that finds a remainder is exact arithmetic, where any other is a look-up."""
_MOVES_A_STEP = 4
"""Most moves over a network's many letters lead at once to the dead state."""
_MEMBERS_A_STEP = 64
"""Moving this many members of a subset takes about as long as a step of another kind."""


def by_closure(language: Language, limits: Limits) -> Dfa:
    alphabet = language.alphabet
    dfa = _Evaluator(limits).dfa(language, alphabet).to_complete().minify()
    number = Numbering(dfa.initial_state, *dfa.states)
    table = [[number(dfa.transitions[state][letter]) for letter in alphabet] for state in number]
    return trimmed(Dfa(alphabet, table, map(number, dfa.final_states)))


class _Evaluator:
    def __init__(self, limits: Limits) -> None:
        self.limits, self.budget = limits, Budget(limits, "the proof's construction")
        self.known: dict[tuple[int, Alphabet], tuple[Language, Any]] = {}

    def dfa(self, language: Language, alphabet: Alphabet) -> Any:
        if (id(language), alphabet) not in self.known:
            automaton = self.build(language, alphabet)
            if isinstance(automaton, NFA):
                automaton = self.determinised(automaton)
            self.known[id(language), alphabet] = language, automaton
        return self.known[id(language), alphabet][1]

    def nfa(self, language: Language, alphabet: Alphabet) -> Any:
        dfa = self.dfa(language, alphabet)
        self.budget.spend(len(dfa.states) * len(alphabet))
        return NFA.from_dfa(dfa)

    def build(self, language: Language, alphabet: Alphabet) -> Any:
        match language:
            case System():
                return self.dfa(represent(language, self.limits), alphabet)
            case node.Letters() | CutLanguage() | Dfa() | Nfa():
                return self.listed(language, alphabet)
            case ReversedCut(forwards=inner) | node.Reversal(inner=inner):
                return self.nfa(inner, alphabet).reverse()
            case node.Union(parts=parts):
                return reduce(
                    partial(self.product, any), (self.dfa(part, alphabet) for part in parts)
                )
            case node.Intersection(parts=parts):
                return reduce(partial(self.product, all), self.factors(parts, alphabet))
            case node.Complement(inner=inner):
                return self.dfa(inner, alphabet).complement()
            case node.Concatenation(parts=parts):
                return _in_a_row([self.nfa(part, alphabet) for part in parts], alphabet)
            case node.Repetition(inner=inner, least=least, most=most):
                once = self.nfa(inner, alphabet)
                more = [once.kleene_star()] if most is None else [once.option()] * (most - least)
                self.budget.spend(len(once.states) * len(alphabet) * (least + len(more)))
                return _in_a_row([once] * least + more, alphabet)
            case node.PrefixClosed(inner=inner):
                return _prefix_closed(self.dfa(inner, alphabet).to_complete())
            case node.Image(inner=inner):
                return _image(self.dfa(inner, inner.alphabet), language)
            case node.Relettered(inner=inner) | Representation(formula=inner):
                return self.dfa(inner, alphabet)
        raise InputError(f"the proof does not apply to {language.description}")

    def factors(self, parts: tuple[Language, ...], alphabet: Alphabet) -> Iterator[Any]:
        """As in (33), a cut language is taken within the regular factors: far fewer states."""
        domain = [part.reverse() for part in parts if is_plainly_regular(part)]
        for part in parts:
            if isinstance(part, ReversedCut):
                within = node.Intersection(alphabet, (*domain, part.forwards))
                yield self.determinised(NFA.from_dfa(self.listed(within, alphabet)).reverse())
            else:
                yield self.dfa(part, alphabet)

    def determinised(self, nfa: Any) -> Any:
        ours = from_automata(nfa)
        return self.listed(ours, ours.alphabet)

    def product(self, connective: Callable[[Iterator[bool]], bool], left: Any, right: Any) -> Any:
        factors = left.to_complete(), right.to_complete()
        return self.crawl(
            sorted(left.input_symbols),
            tuple(dfa.initial_state for dfa in factors),
            lambda pair, x: tuple(d.transitions[s][x] for d, s in zip(factors, pair, strict=True)),
            lambda pair: connective(
                s in d.final_states for d, s in zip(factors, pair, strict=True)
            ),
        )

    def listed(self, language: Language, alphabet: Alphabet) -> Any:
        """The states that membership goes through. For a cut language, those of Theorem 2."""
        steps = 0 if is_plainly_regular(language) else _STEPS_A_REMAINDER

        def move(state: State, letter: str) -> State:
            if isinstance(language, Nfa):
                self.budget.spend(len(state or ()) // _MEMBERS_A_STEP)
            after = None if state is None else language.next_state(state, letter)
            self.budget.spend(0 if after is None else steps)
            return after

        start = language.initial_state()
        return self.crawl(
            alphabet, start, move, lambda s: s is not None and language.is_accepting(s)
        )

    def crawl(
        self,
        letters: Sequence[str],
        start: State,
        move: Callable[[State, str], State],
        accepts: Callable[[State], bool],
    ) -> Any:
        """The minimal DFA of whatever can be reached."""
        states, transitions = Numbering(start), {}
        for i, state in enumerate(states):
            self.budget.spend(1 + len(letters) // _MOVES_A_STEP)
            if len(states) > self.limits.room(len(letters)):
                raise self.limits.reached("max_states", f"the proof passed {i:,} states")
            transitions[i] = {letter: states(move(state, letter)) for letter in letters}
        return _dfa(letters, transitions, 0, {i for i, s in enumerate(states) if accepts(s)})


def _dfa(letters: Any, transitions: dict[Any, Any], start: Any, final: set[Any]) -> Any:
    return DFA(
        states=set(transitions),
        input_symbols=set(letters),
        transitions=transitions,
        initial_state=start,
        final_states=final,
    ).minify()


def _in_a_row(parts: list[Any], alphabet: Alphabet) -> Any:
    if len(parts) > 1:
        return _in_a_row(parts[: len(parts) // 2], alphabet) + _in_a_row(
            parts[len(parts) // 2 :], alphabet
        )
    return parts[0] if parts else nfa_to_automata(Nfa.from_moves(alphabet, [0], [0], []))


def _prefix_closed(dfa: Any) -> Any:
    """The proof deletes the rejecting states, but the words of at most one letter must stay."""
    transitions = {
        state: {x: target if target in dfa.final_states else "dead" for x, target in row.items()}
        for state, row in dfa.transitions.items()
    }
    transitions["start"] = dict(dfa.transitions[dfa.initial_state])
    transitions["dead"] = dict.fromkeys(dfa.input_symbols, "dead")
    return _dfa(dfa.input_symbols, transitions, "start", set(transitions) - {"dead"})


def _image(dfa: Any, image: node.Image) -> Any:
    rows = dfa.transitions.items()
    moves = [(s, image.morphism[z], target) for s, row in rows for z, target in row.items()]
    return nfa_to_automata(
        Nfa.from_moves(image.alphabet, [dfa.initial_state], dfa.final_states, moves)
    )
