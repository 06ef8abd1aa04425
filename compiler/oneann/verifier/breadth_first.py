"""The last resort of a comparison: try all words, shortest first. It works for any language."""

from oneann.automata.languages.acceptor import State
from oneann.automata.languages.language import Language
from oneann.automata.product import Connective
from oneann.machines.claims.question import Run
from oneann.support.limits import Budget
from oneann.verifier.findings import Finding, Known

_STEPS_A_MOVE = 8
"""Two derivatives and the hashing of their states. Those grow by about a step every 8 letters."""


def by_words(a: Language, b: Language, differ: Connective, budget: Budget, known: Known) -> Finding:
    """Only the first word that reaches a pair of states goes on. The empty word is not tried."""
    layer: dict[tuple[State, State], list[int]] = {(a.initial_state(), b.initial_state()): []}
    numbers = dict.fromkeys(layer, 0)
    tree = []  # for each further pair, the number of the one that it came from, and the letter
    while layer:
        earlier, layer = layer, {}
        for (left, right), word in earlier.items():
            number = numbers[left, right]
            for i, letter in enumerate(a.alphabet):
                budget.spend(_STEPS_A_MOVE + len(word) // _STEPS_A_MOVE)
                left_after, right_after = _moved(a, left, letter), _moved(b, right, letter)
                if differ(_accepts(a, left_after), _accepts(b, right_after)):
                    return Finding(Run.of_word([*word, i]), "by a breadth-first search")
                if (left_after, right_after) not in numbers:
                    numbers[left_after, right_after] = len(numbers)
                    tree.append((number, i))
                    layer[left_after, right_after] = [*word, i]
        known.clear(len(word) + 1)
    return Finding(None, "every reachable pair of states was tried", tree)


def _moved(language: Language, state: State, letter: str) -> State:
    return None if state is None else language.next_state(state, letter)


def _accepts(language: Language, state: State) -> bool:
    return state is not None and language.is_accepting(state)
