"""Which construction builds a language, and the choice of the smallest."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from oneann.analysis.regularity import minimal_dfa
from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.thompson import is_rational, thompson
from oneann.certificates.proofs import NotRegularError
from oneann.languages.cut_language import ReversedCut
from oneann.languages.dfa import Dfa
from oneann.languages.language import Complement, Intersection, Language, Union, unwrapped
from oneann.languages.representation import Representation
from oneann.languages.words import Alphabet
from oneann.machines.network import Network
from oneann.middle.lowering import lower
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, too_large, unknown
from oneann.support.limits import MAX_NEURONS, Limits
from oneann.synthesis.boolean import by_gate
from oneann.synthesis.circuit import ANALOG, Circuit, Plan, ready
from oneann.synthesis.cuts import by_forward_cut, by_lemma_1
from oneann.synthesis.methods import METHODS
from oneann.synthesis.pieces import as_it_is, by_register
from oneann.synthesis.positions import by_position, by_state_and_letter
from oneann.synthesis.square_root import by_square_root
from oneann.synthesis.theorem5 import by_theorem_5

_THROUGH_DFA = ("one-hot", "sqrt")
_PROBE_STEPS = 10_000
_PROBE_STATES = 100_000


class Built(NamedTuple):
    network: Network
    method: str


def construct(language: Language, method: str | None, limits: Limits) -> Built:
    if method is not None and method not in METHODS:
        raise unknown("method", method, METHODS)
    planner = _Planner(language, language.alphabet, limits)
    if method is None:
        method, circuit = planner.smallest(METHODS)
    elif plan := planner.plan(method):
        circuit = _carried_out(plan)
    else:
        raise InputError(f"the method {method} does not apply: it builds {METHODS[method]}")
    if method == "copy" and isinstance(language, Network):
        return Built(language, method)
    return Built(circuit.network(language.alphabet, dict(_constants(language))), method)


def _carried_out(plan: Plan) -> Circuit:
    if plan.neurons > MAX_NEURONS:
        raise too_large("the number of neurons", MAX_NEURONS)
    return plan.build()


def _constants(language: Language) -> Iterator[tuple[str, Real]]:
    holder = language.forwards if isinstance(language, ReversedCut) else language
    yield from getattr(holder, "constants", {}).items()
    for operand in () if isinstance(language, Representation) else language.operands:
        yield from _constants(operand)


class _Planner:
    def __init__(self, language: Language, alphabet: Alphabet, limits: Limits) -> None:
        self.language, self.core, self.limits = language.over(alphabet), unwrapped(language), limits

    def smallest(self, methods: Iterable[str]) -> tuple[str, Circuit]:
        """Once one construction is at hand, the others may explore only as far as could beat it."""
        plans: dict[str, Plan] = {}
        failure: Exception | None = None
        for method in methods:
            if method == "sqrt" and "one-hot" not in plans:
                break
            if method == "positions" and isinstance(self.core, Dfa | Intersection | Complement):
                continue
            try:
                if (plan := self.plan(method)) and method not in _THROUGH_DFA:
                    plan = ready(_carried_out(plan))
                    self.hold_to(plan.neurons)
            except (InputError, LimitError) as error:
                plan, failure = None, error
            plans |= {method: plan} if plan else {}
        for method in sorted(plans, key=lambda name: plans[name].neurons):
            try:
                return method, _carried_out(plans[method])
            except InputError as error:
                failure = error
        raise LimitError(f"no construction applies: {failure}")

    def hold_to(self, neurons: int) -> None:
        """A DFA with more states than this could not give fewer neurons."""
        probe = Limits(
            min(neurons + neurons**2 // 32, _PROBE_STATES), 4 * neurons + 64, _PROBE_STEPS
        )
        self.limits = self.limits.within(probe)

    @cached_property
    def dfa(self) -> Dfa:
        try:
            return minimal_dfa(self.language, self.limits)
        except NotRegularError:
            raise LimitError(
                "the language is not regular, so it has no DFA to build from"
            ) from None

    def plan(self, method: str) -> Plan | None:
        core = self.core
        planners: dict[str, Callable[[], Plan | None]] = {
            "copy": lambda: as_it_is(core) if isinstance(core, Network) else None,
            "lemma1": lambda: by_lemma_1(core),
            "forward": lambda: by_forward_cut(core),
            "theorem5": self.theorem_5,
            "boolean": self.boolean,
            "positions": self.positions,
            "register": self.register,
            "one-hot": lambda: by_state_and_letter(self.dfa),
            "sqrt": lambda: by_square_root(self.dfa),
        }
        return planners[method]()

    def theorem_5(self) -> Plan | None:
        if not isinstance(self.core, Representation) or self.core.morphism:
            return None
        for methods in ["boolean", "positions", *_THROUGH_DFA], _THROUGH_DFA:
            _, regular = _Planner(self.core.regular, self.core.gamma, self.limits).smallest(methods)
            if max(regular.steps) < 4 and ANALOG not in regular.rows:
                break
        return by_theorem_5(self.core, ready(regular))

    def boolean(self) -> Plan | None:
        core, alphabet = self.core, self.language.alphabet
        if not isinstance(core, Union | Intersection | Complement):
            return None
        parts = [part for part in core.operands if not is_plainly_regular(part)]
        plain = tuple(filter(is_plainly_regular, core.operands))
        if parts and len(plain) > 1:
            plain = (type(core)(alphabet, plain),)  # type: ignore[arg-type]
        elif isinstance(core, Union) and not parts and all(map(_has_positions, plain)):
            return None
        circuits = [
            _Planner(part, alphabet, self.limits).smallest(METHODS)[1] for part in (*parts, *plain)
        ]
        return by_gate(core, circuits)

    def register(self) -> Plan | None:
        automaton = lower(self.language, self.limits)
        return None if automaton is None else by_register(automaton)

    def positions(self) -> Plan | None:
        if not is_plainly_regular(self.core):
            return None

        def solve(part: Language, alphabet: Alphabet) -> Dfa:
            return minimal_dfa(part, self.limits).over(alphabet)

        return by_position(thompson(self.core, self.language.alphabet, solve, self.limits))


def _has_positions(language: Language) -> bool:
    """Whether it is read as a pattern with no DFA on the way."""
    return is_rational(core := unwrapped(language)) and all(map(_has_positions, core.operands))
