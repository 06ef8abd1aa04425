"""The table of constructions, and the choice of the one that gives the fewest neurons."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from oneann.automata.evaluate import is_plainly_regular
from oneann.automata.languages.cut_language import ReversedCut
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Complement, Intersection, Language, Union, unwrapped
from oneann.automata.languages.letters import Alphabet
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.automata.thompson import has_thompson_rule, thompson
from oneann.backend.analysis.regularity import minimal_dfa
from oneann.backend.synthesis.boolean import as_it_is, by_gate
from oneann.backend.synthesis.circuit import Circuit, CircuitPlan, ready
from oneann.backend.synthesis.cut_networks import by_forward_cut, by_lemma_1
from oneann.backend.synthesis.positions import by_position, by_state_and_letter
from oneann.backend.synthesis.register_networks import by_register
from oneann.backend.synthesis.square_root import by_square_root
from oneann.backend.synthesis.theorem5 import by_theorem_5, fits_theorem_5
from oneann.checker.proofs import NotRegularError
from oneann.machines.networks.network import Network
from oneann.machines.system import System
from oneann.middle.lowering import lower, why_not_lowered
from oneann.middle.model_lowering import irrational_constants, no_register
from oneann.middle.network_lowering import is_1ann
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, too_large, unknown
from oneann.support.limits import MAX_NEURONS, Limits

_RIVAL_STATES = 100_000
_RIVAL_STEPS = 10_000
"""Once there is a network, looking for a smaller one gets a small share of the usual limits."""


class Built(NamedTuple):
    network: Network
    method: str

    def __repr__(self) -> str:
        return f"{self.network!r}, by the method {self.method}"


class _Job:
    """One language to build, and what the constructions share."""

    def __init__(self, language: Language, alphabet: Alphabet, limits: Limits) -> None:
        self.language, self.core, self.limits = language.over(alphabet), unwrapped(language), limits
        self.nfa: Nfa | None = None
        """Once a construction has made it, the DFA comes from that."""
        self._dfa: Dfa | LimitError | None = None

    def dfa(self) -> Dfa:
        """The minimal DFA. It is looked for once, whether that succeeds or not."""
        if self._dfa is None:
            try:
                self._dfa = minimal_dfa(self.nfa or self.language, self.limits)
            except NotRegularError:
                self._dfa = LimitError(
                    "the language is not regular, so it has no DFA to build from"
                )
            except LimitError as error:
                self._dfa = error
        if isinstance(self._dfa, LimitError):
            raise self._dfa
        return self._dfa

    def must_beat(self, neurons: int) -> None:
        """Explore only as far as could give fewer neurons.

        With n neurons, `one-hot` holds at most n states and `sqrt` about n²/32. `register` needs a
        neuron for each control state, but merging can shrink those, so they get some slack.
        """
        states = min(neurons + neurons**2 // 32, _RIVAL_STATES)
        self.limits = self.limits.within(Limits(states, 4 * neurons + 64, _RIVAL_STEPS))


class Construction(NamedTuple):
    builds: str
    """What it applies to, for the help and for messages."""
    plan: Callable[[_Job], CircuitPlan | None]
    """Returns None if the construction does not apply."""
    from_dfa: bool = False
    """A network from a DFA can be large, so it is built only if it wins. The others are built at
    once, and each that succeeds limits the work of those after it."""
    needless_for: tuple[type[Language], ...] = ()
    """It is not tried by default on these, for which it would only go through a DFA."""


def construct(language: Language, method: str | None, limits: Limits) -> Built:
    job = _Job(language, language.alphabet, limits)
    if method is None:
        method, circuit = _smallest(job, CONSTRUCTIONS)
    elif method not in CONSTRUCTIONS:
        raise unknown("method", method, CONSTRUCTIONS)
    elif plan := CONSTRUCTIONS[method].plan(job):
        circuit = _carried_out(plan)
    else:
        builds = CONSTRUCTIONS[method].builds
        raise InputError(f"the method {method} does not apply: it builds {builds}")
    if method == "copy" and isinstance(language, Network):  # the circuit has renamed its neurons
        return Built(language, method)
    return Built(circuit.network(language.alphabet, dict(_constants(language))), method)


def _smallest(job: _Job, methods: Iterable[str]) -> tuple[str, Circuit]:
    """The method that gives the fewest neurons, and its circuit. On a tie it is the earlier one."""
    plans: dict[str, CircuitPlan] = {}
    failure: Exception | None = None
    for method in methods:
        construction = CONSTRUCTIONS[method]
        if isinstance(job.core, construction.needless_for):
            continue
        try:
            if (plan := construction.plan(job)) is None:
                continue
            if not construction.from_dfa:
                plan = ready(_carried_out(plan))
                job.must_beat(plan.neurons)
            plans[method] = plan
        except (InputError, LimitError) as error:
            failure = error
    for method in sorted(plans, key=lambda name: plans[name].neurons):
        try:
            return method, _carried_out(plans[method])
        except InputError as error:
            failure = error
    raise LimitError(f"no construction applies: {failure}")


def _carried_out(plan: CircuitPlan) -> Circuit:
    if plan.neurons > MAX_NEURONS:
        raise too_large("the number of neurons", MAX_NEURONS)
    return plan.build()


def _constants(language: Language) -> Iterator[tuple[str, Real]]:
    """The source's names for numbers, so that the network's file can use them too."""
    holder = language.forwards if isinstance(language, ReversedCut) else language
    if isinstance(holder, System) and not is_1ann(holder):
        yield from irrational_constants(holder).items()
    else:
        yield from getattr(holder, "constants", {}).items()
    for operand in () if isinstance(language, Representation) else language.operands:
        yield from _constants(operand)


def _copy(job: _Job) -> CircuitPlan | None:
    return as_it_is(job.core) if is_1ann(job.core) else None


def _theorem_5(job: _Job) -> CircuitPlan | None:
    """R gets its smallest network if that fits, and otherwise one from its DFA, which does."""
    core = job.core
    if not isinstance(core, Representation) or core.morphism:
        return None
    from_dfa = [method for method, each in CONSTRUCTIONS.items() if each.from_dfa]
    for methods in ["boolean", "positions", *from_dfa], from_dfa:
        _, regular = _smallest(_Job(core.regular, core.gamma, job.limits), methods)
        if fits_theorem_5(regular):
            break
    return ready(by_theorem_5(core, regular))


def _boolean(job: _Job) -> CircuitPlan | None:
    """Beside a part with a register, the plainly regular ones are built together."""
    core, alphabet = job.core, job.language.alphabet
    if not isinstance(core, Union | Intersection | Complement):
        return None
    if isinstance(core, Union) and _has_positions(core):  # `positions` needs no gate for it
        return None
    parts = [part for part in core.operands if not is_plainly_regular(part)]
    plain = tuple(filter(is_plainly_regular, core.operands))
    if parts and len(plain) > 1 and not isinstance(core, Complement):
        plain = (type(core)(alphabet, plain),)
    jobs = (_Job(part, alphabet, job.limits) for part in (*parts, *plain))
    return by_gate(core, [circuit for _, circuit in (_smallest(j, CONSTRUCTIONS) for j in jobs)])


def _has_positions(language: Language) -> bool:
    """Whether it is read as a pattern with no DFA on the way."""
    core = unwrapped(language)
    return has_thompson_rule(core) and all(map(_has_positions, core.operands))


def _positions(job: _Job) -> CircuitPlan | None:
    if not is_plainly_regular(job.core):
        return None

    def solve(part: Language, alphabet: Alphabet) -> Dfa:
        return minimal_dfa(part, job.limits).over(alphabet)

    nfa = thompson(job.core, job.language.alphabet, solve, job.limits)
    job.nfa = nfa if _has_positions(job.core) else None  # else products may be the quicker way
    return by_position(nfa)


def _register(job: _Job) -> CircuitPlan | None:
    if automaton := lower(job.language, job.limits):
        return by_register(automaton)
    if reason := why_not_lowered(job.language, job.limits):
        raise no_register(job.language, reason)
    return None


CONSTRUCTIONS = {
    "copy": Construction("a network with at most one analog neuron, as it is", _copy),
    "lemma1": Construction(
        "<L>^R . and <L>^R, for a cut language L", lambda job: by_lemma_1(job.core)
    ),
    "forward": Construction("a cut language <L>", lambda job: by_forward_cut(job.core)),
    "theorem5": Construction(
        "formula (80): a representation with no images (--no-morphism drops them)", _theorem_5
    ),
    "boolean": Construction(
        "a union, intersection or complement of parts that can share one analog neuron", _boolean
    ),
    "positions": Construction(
        "a pattern or a finite automaton", _positions, needless_for=(Dfa, Intersection, Complement)
    ),
    "register": Construction(
        "a model, network or expression that has a form with one register", _register
    ),
    "one-hot": Construction(
        "a regular language, with one neuron a state and letter",
        lambda job: by_state_and_letter(job.dfa()),
        from_dfa=True,
    ),
    "sqrt": Construction(
        "a regular language, with O(√m) neurons for m states",
        lambda job: by_square_root(job.dfa()),
        from_dfa=True,
    ),
}
"""By name, in the order in which they are tried."""
