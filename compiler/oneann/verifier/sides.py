"""One side of a comparison, and the forms of it that the methods need."""

from contextlib import suppress
from functools import cached_property

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language, unwrapped
from oneann.backend.analysis.regularity import Guess, Settled, minimal_dfa, register_dfa
from oneann.checker.proofs import NotRegularError
from oneann.machines.networks.network import Network
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.claim_forms import Form
from oneann.middle.finite_registers import has_pisot_base
from oneann.middle.language_lowering import lower_with
from oneann.middle.lowering import RangeSearch
from oneann.support.errors import LimitError
from oneann.support.limits import Limits


class Side:
    """Each form is None until it is found. A search is not repeated with the same limits."""

    def __init__(self, language: Language, keeps_evidence: bool) -> None:
        self.language, self.core = language, unwrapped(language)
        self.dfa = language if isinstance(language, Dfa) else None
        self.automaton: RegisterAutomaton | None = None
        self.ranges = RangeSearch()
        self.kept: list[Settled] | None = [] if keeps_evidence else None
        """The evidence for its DFA."""
        self.obstacle: LimitError | None = None
        """The limit that stopped the last search for its DFA."""
        self._has_no_dfa = False
        self._lowered_with: set[Limits] = set()
        self._compiled_with: set[Limits] = set()

    @cached_property
    def is_plainly_regular(self) -> bool:
        return is_plainly_regular(self.core)

    @property
    def is_surely_regular(self) -> bool:
        """Whether it is known to have a DFA, so that compiling it is not a gamble."""
        if self.dfa or self.is_plainly_regular:
            return True
        if isinstance(self.core, Network) and not self.core.analogs:
            return True
        automaton = self.automaton
        return automaton is not None and (not automaton.thresholds or has_pisot_base(automaton))

    @property
    def may_have_finite_cuts(self) -> bool:
        """False where its weights alone show that lowering it would not make it surely regular."""
        if not isinstance(self.core, Network):
            return not isinstance(self.core, System)
        if len(self.core.analogs) != 1:
            return not self.core.analogs
        slope = self.core.slope
        return not slope.is_rational or abs(slope.as_fraction().numerator) == 1

    @property
    def form(self) -> Form:
        return Form(self.language, self.dfa, self.automaton)

    def accepts(self, word: list[int]) -> bool:
        """A pattern's derivatives can be quadratic on a long word, so its DFA answers for it."""
        form = self.dfa if self.dfa and self.is_plainly_regular else self.language
        return form.accepts_numbers(word)

    def lower(self, limits: Limits) -> None:
        if not (self.dfa or self.automaton or limits in self._lowered_with):
            self._lowered_with.add(limits)
            self.ranges = RangeSearch()
            with suppress(LimitError):
                self.automaton = lower_with(self.language, limits, self.ranges)

    def compile(self, limits: Limits, guess: Guess | None = None) -> None:
        if self.dfa or self._has_no_dfa or limits in self._compiled_with:
            return
        self._compiled_with.add(limits)
        self.obstacle, self.kept = None, None if self.kept is None else []
        try:
            if self.automaton:
                lowered = self.automaton, self.ranges
                self.dfa = register_dfa(self.language, *lowered, limits, self.kept)
            else:
                self.dfa = minimal_dfa(self.language, limits, self.kept, guess=guess)
        except NotRegularError:
            self._has_no_dfa = True
        except LimitError as error:
            self.obstacle = LimitError(error.cause, error.limits)  # a traceback holds its tables
