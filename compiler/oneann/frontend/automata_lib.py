"""To and from the automata of automata-lib."""

from typing import Any

from oneann.automata.languages.letters import as_name
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.support.errors import InputError


def is_from_automata_lib(value: object) -> bool:
    return any(kind.__module__.startswith("automata.") for kind in type(value).__mro__)


def from_automata(automaton: Any) -> Nfa:
    """A DFA, partial or not, or an NFA. The letters are sorted."""
    from automata.fa.dfa import DFA
    from automata.fa.nfa import NFA

    if not isinstance(automaton, DFA | NFA):
        raise InputError(f"automata-lib's {type(automaton).__name__} is not a DFA or an NFA")
    moves = (
        (state, as_name(letter), target)
        for state, row in automaton.transitions.items()
        for letter, targets in row.items()
        for target in ([targets] if isinstance(automaton, DFA) else targets)
    )
    alphabet = sorted(map(as_name, automaton.input_symbols))
    return Nfa.from_moves(alphabet, [automaton.initial_state], automaton.final_states, moves)


def nfa_to_automata(nfa: Nfa) -> Any:
    from automata.fa.nfa import NFA

    transitions: dict[int, dict[str, set[int]]] = {state: {} for state in range(nfa.states)}
    for source, letter, target in nfa.edges.tolist():
        name = "" if letter == EMPTY_MOVE else nfa.alphabet[letter]
        transitions[source].setdefault(name, set()).add(target)
    transitions[nfa.states] = {"": set(nfa.starts)}
    return NFA(
        states=set(transitions),
        input_symbols=set(nfa.alphabet),
        transitions=transitions,
        initial_state=nfa.states,
        final_states=set(nfa.accepting),
    )
