"""Equivalence and inclusion. Each method is tried with little effort first, then with more."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import gt, ne
from typing import Literal

from oneann.analysis.regularity import minimal_dfa, solve
from oneann.automata.product import Connective, first_difference, first_in_product
from oneann.certificates.proofs import NotRegularError
from oneann.languages.acceptor import State
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language, common_alphabet, unwrapped
from oneann.machines.register import RegisterAutomaton
from oneann.middle.combine import with_dfa
from oneann.middle.lowering import lower
from oneann.middle.pairing import paired
from oneann.middle.simplify import pruned
from oneann.numbers.real import Real
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.verification.emptiness import first_accepted
from oneann.verification.findings import Cleared, Finding
from oneann.verification.two_registers import likely_ratios, search_boxes
from oneann.verification.verdict import Verdict

_QUICK = Limits(max_states=20_000, max_control_states=2_000, max_steps=10_000)
_SMALL_DFA = 20_000
"""Up to this many states, a product with the register is tried before compiling the register."""
_ACTIVITY = "the search for a counterexample"

_Attempt = Callable[[], Finding | None]


def compare(claim: Literal["equiv", "subset"], a: Language, b: Language, limits: Limits) -> Verdict:
    alphabet = common_alphabet([a, b])
    a, b = a.over(alphabet), b.over(alphabet)
    differ: Connective = ne if claim == "equiv" else gt
    comparison = _Comparison(_Side(a), _Side(b), differ, Cleared())
    cause = ""
    for attempt in comparison.attempts(limits):
        try:
            finding = attempt()
        except LimitError as error:
            cause = str(error)
            continue
        if finding and finding.word is None:
            return Verdict(claim, True, finding.method, alphabet=alphabet)
        if finding and finding.word is not None:
            if not comparison.is_counterexample(finding.word):
                raise AssertionError(f"a false counterexample was found {finding.method}")
            witness = tuple(alphabet[letter] for letter in finding.word)
            side: Literal["a", "b"] = "a" if a.accepts_numbers(finding.word) else "b"
            return Verdict(
                claim, False, f"found {finding.method}", witness, side, alphabet=alphabet
            )
    causes = dict.fromkeys([comparison.a.obstacle, comparison.b.obstacle, cause])
    reason = ". Also, ".join(filter(None, causes))
    return Verdict(claim, None, reason, agree_up_to=comparison.cleared.length, alphabet=alphabet)


@dataclass
class _Side:
    """The forms of one language that have been found so far."""

    language: Language
    dfa: Dfa | None = None
    automaton: RegisterAutomaton | None = None
    has_no_dfa: bool = False
    obstacle: str = ""
    tried: set[tuple[str, Limits]] = field(default_factory=set)

    def prepare(self, lowering: Limits, compiling: Limits) -> None:
        try:
            if isinstance(self.language, Dfa):
                self.dfa = self.language
            if not self.automaton and self._is_worth("lowering", lowering):
                self.automaton = lower(self.language, lowering)
                self.dfa = None if self.automaton else minimal_dfa(self.language, lowering)
            if self.automaton and self._is_worth("compiling", compiling):
                self.dfa = solve(self.automaton, compiling).dfa
        except NotRegularError:
            self.has_no_dfa = True
        except LimitError as error:
            self.obstacle = str(error)

    def _is_worth(self, work: str, limits: Limits) -> bool:
        if self.dfa or self.has_no_dfa or (work, limits) in self.tried:
            return False
        self.tried.add((work, limits))
        self.obstacle = ""
        return True


@dataclass(frozen=True)
class _Comparison:
    a: _Side
    b: _Side
    differ: Connective
    cleared: Cleared

    def is_counterexample(self, word: list[int]) -> bool:
        return self.differ(*(side.language.accepts_numbers(word) for side in (self.a, self.b)))

    def attempts(self, limits: Limits) -> Iterator[_Attempt]:
        yield self.at_a_glance
        quick, some = limits.within(_QUICK), replace(limits, max_steps=1 + limits.max_steps // 4)
        stages = (
            (quick, quick, quick, 16),
            (limits, quick, some, 256),
            (limits, limits, limits, 2048),
        )
        for lowering, compiling, searching, resolution in stages:
            self.a.prepare(lowering, compiling)
            self.b.prepare(lowering, compiling)
            if self.a.dfa and self.b.dfa:
                yield partial(self.by_tables, self.a.dfa, self.b.dfa, limits)
                break
            if searching is limits or all(len(s.dfa or ()) <= _SMALL_DFA for s in (self.a, self.b)):
                yield from self.by_registers(searching, resolution)
            if searching is quick:
                yield partial(self.by_words, quick)
        yield partial(self.by_words, limits)

    def at_a_glance(self) -> Finding | None:
        if self.is_counterexample([]):
            return Finding([], "by trying the empty word")
        same = unwrapped(self.a.language) == unwrapped(self.b.language)
        return Finding(None, "they are identical") if same else None

    def by_tables(self, left: Dfa, right: Dfa, limits: Limits) -> Finding:
        word = first_difference(left, right)
        if word is not None and not self.differ(
            left.accepts_numbers(word), right.accepts_numbers(word)
        ):
            self.cleared.raise_to(len(word) - 1)
            word = first_in_product(left, right, self.differ, limits)
        return Finding(word, "by comparing their DFAs")

    def by_registers(self, limits: Limits, resolution: int) -> Iterator[_Attempt]:
        def search(product: RegisterAutomaton) -> Finding:
            budget = Budget(limits, _ACTIVITY)
            return first_accepted(pruned(product), resolution, budget, self.cleared)

        def against(automaton: RegisterAutomaton, dfa: Dfa, differ: Connective) -> Finding:
            return search(with_dfa(automaton, dfa, differ, limits))

        def in_step(
            automata: tuple[RegisterAutomaton, RegisterAutomaton], ratio: Real
        ) -> Finding | None:
            """This product accepts too much, so its first word counts only if it is real."""
            finding = search(paired(*automata, self.differ, ratio, limits)[0])
            return finding if not finding.word or self.is_counterexample(finding.word) else None

        a, b = self.a, self.b
        if a.automaton and b.dfa:
            yield partial(against, a.automaton, b.dfa, self.differ)
        elif a.dfa and b.automaton:
            yield partial(against, b.automaton, a.dfa, lambda x, y: self.differ(y, x))
        elif a.automaton and b.automaton:
            both, budget = (a.automaton, b.automaton), Budget(limits, _ACTIVITY)
            yield from (partial(in_step, both, ratio) for ratio in likely_ratios(*both))
            yield partial(search_boxes, both, self.differ, resolution // 4, budget, self.cleared)

    def by_words(self, limits: Limits) -> Finding:
        """Breadth-first over the states that membership goes through. It works for any language."""
        a, b = (side.dfa or side.automaton or side.language for side in (self.a, self.b))
        budget = Budget(limits, _ACTIVITY)
        layer: dict[tuple[State, State], list[int]] = {(a.initial_state(), b.initial_state()): []}
        seen = set(layer)
        while layer:
            earlier, layer = layer, {}
            for (left, right), word in earlier.items():
                for i, letter in enumerate(a.alphabet):
                    budget.spend(8 + len(word) // 8)
                    moved = _moved(a, left, letter), _moved(b, right, letter)
                    if self.differ(_accepts(a, moved[0]), _accepts(b, moved[1])):
                        return Finding([*word, i], "by a breadth-first search")
                    if moved not in seen:
                        seen.add(moved)
                        layer[moved] = [*word, i]
            self.cleared.raise_to(len(word) + 1)
        return Finding(None, "every reachable pair of states was tried")


def _moved(language: Language, state: State, letter: str) -> State:
    return None if state is None else language.next_state(state, letter)


def _accepts(language: Language, state: State) -> bool:
    return state is not None and language.is_accepting(state)
