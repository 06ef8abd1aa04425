"""An invariant of a register, as boxes in the source's own variables.

The compiler's lowering merges control states, so its cells say nothing of those variables. They are
found again on a lowering that keeps every control state apart.
"""

from collections.abc import Iterable, Iterator

from oneann.automata.languages.dfa import Dfa
from oneann.automata.product import Connective
from oneann.backend.analysis.solving import QUICK, own_cells
from oneann.checker import certificate as file
from oneann.domains.boxes.code import encode
from oneann.machines.claims.monitor import Monitor
from oneann.machines.claims.question import Question
from oneann.machines.programs.program import Program
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.claim_forms import lowered_question
from oneann.middle.combine import Branch, crawl_with_keys
from oneann.middle.lowering import RangeSearch
from oneann.middle.one_slope import with_one_slope
from oneann.middle.program_lowering import Lowered, lower_program
from oneann.numbers.intervals import Interval, point
from oneann.support.limits import Budget, Limits
from oneann.verifier.emptiness import RESOLUTION, first_accepted
from oneann.verifier.findings import ACTIVITY, Known, Safe

_CELLS_A_STATE = 16
"""This lowering is not simplified, so its cuts may never run out although the DFA is small."""
Located = Iterable[tuple[int, int, Interval]]
"""A state of the monitor, a control state of a lowering, and values of its register."""


def watched_variables(program: Program, monitor: Monitor) -> list[int]:
    """The variables that the monitor depends on, in the order that boxes have them."""
    variables = encode(program, monitor.bits, exact=True).variables
    return list(map(program.variables.index, variables))


def as_boxes(
    program: Program, monitor: Monitor, lowered: Lowered, cells: Located
) -> file.Invariant:
    numbers = watched_variables(program, monitor)

    def interval(variable: int, control: int, values: Interval) -> str:
        if variable in lowered.controls[control]:
            return str(point(lowered.controls[control][variable]))
        if variable != lowered.register or lowered.automaton.ignores_register(control):
            return "(-inf, inf)"
        return str(lowered.in_own_units(control, values))

    boxes = [(state, [interval(v, q, values) for v in numbers]) for state, q, values in cells]
    letters = len(lowered.automaton.alphabet)  # as many groups: each letter is alone
    names = [program.variables[variable].name for variable in numbers]
    return file.Invariant(variables=names, fineness=letters, boxes=boxes)


def dfa_cells(program: Program, dfa: Dfa, limits: Limits) -> tuple[Lowered, Located] | None:
    lowered = with_one_slope(lower_program(program, dfa.alphabet, limits, RangeSearch()), limits)
    effort = Limits(max_states=_CELLS_A_STATE * len(dfa) + QUICK.max_states)
    solution = own_cells(lowered.automaton, limits.within(effort), keep_sides=True)
    cells = zip(solution.cells(), solution.states().tolist(), strict=True)
    return lowered, [(state, *cell) for cell, states in cells for state in set(states) - {-1}]


def pulled_back_dfa(
    program: Program, dfa: Dfa, differ: Connective, limits: Limits
) -> tuple[Lowered, Located] | None:
    lowered = lower_program(program, dfa.alphabet, limits, RangeSearch())

    def branches(pair: tuple[int, int], letter: int) -> Iterator[Branch[tuple[int, int]]]:
        control, state = pair
        following = dfa.transitions.item(state, letter)
        for guard, target, output, update in lowered.automaton.step(control, letter):
            yield guard, (target, following), differ(output, dfa.is_accepting(following)), update

    product, pairs = crawl_with_keys(dfa.alphabet, (0, dfa.start), False, branches, limits)
    safe = zip(pairs, _safe_values(product, limits), strict=True)
    return lowered, [(state, control, each) for (control, state), own in safe for each in own]


def pulled_back_claim(question: Question, limits: Limits) -> tuple[Lowered, Located] | None:
    """The lowering has a bit for each state of the monitor, after the program's own variables."""
    if not (lowered := lowered_question(question, limits, RangeSearch())):
        return None
    first = len(question.program.variables)
    return lowered, [
        (state, control, values)
        for control, own in enumerate(_safe_values(lowered.automaton, limits))
        for state in range(question.monitor.states)
        if lowered.controls[control].get(first + state)
        for values in own
    ]


def _safe_values(automaton: RegisterAutomaton, limits: Limits) -> list[list[Interval]]:
    found = first_accepted(automaton, RESOLUTION, Budget(limits, ACTIVITY), Known()).evidence
    assert isinstance(found, Safe), "the claim is known to hold"
    return found.intervals
