"""Monitors for patterns and for comparisons of languages, and a monitor as part of its program."""

from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.nfa import EMPTY_MOVE, Nfa
from oneann.automata.product import Connective
from oneann.automata.reachable import trimmed
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor, monitor
from oneann.machines.claims.question import Question
from oneann.machines.programs.linear import FALSE, TRUE, Linear, negation
from oneann.machines.programs.program import Program
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, ZERO
from oneann.support.errors import too_large
from oneann.support.limits import MAX_MONITOR_EDGES
from oneann.support.numbering import Numbering


def stretch_monitor(
    nfa: Nfa, condition_of: Callable[[frozenset[int], bool], int], anchored: bool
) -> Monitor:
    """It breaks when the NFA accepts a stretch of one step or more.

    `condition_of` gives the bit that says that a step is one of some letters. Its second argument
    is whether the edge breaks the claim. Saved certificates rely on the order of the states.
    """
    final, outgoing = frozenset(nfa.accepting), nfa.outgoing

    found: dict[int, tuple[bool, list[int]]] = {}

    def ahead(state: int) -> tuple[bool, list[int]]:
        """Whether empty moves lead to acceptance, and to which states that read a letter."""
        if state not in found:
            closure = nfa.closure(nfa.starts if state < 0 else [state])
            reading = [q for q in closure if len(outgoing[q]) > (EMPTY_MOVE in outgoing[q])]
            found[state] = not final.isdisjoint(closure), reading
        return found[state]

    states = Numbering(-1)  # a state of the NFA that a letter leads to, or −1 for the start
    edges = [] if anchored else [(0, ALWAYS, 0)]
    for number, state in enumerate(states):
        letters: dict[int, list[int]] = {}
        for member in ahead(state)[1]:
            for letter, targets in outgoing[member].items():
                for target in targets if letter != EMPTY_MOVE else ():
                    letters.setdefault(target, []).append(letter)
        for target, labels in letters.items():
            accepts, reading = ahead(target)
            if accepts:
                edges.append((number, condition_of(frozenset(labels), True), BROKEN))
            if reading:
                edges.append((number, condition_of(frozenset(labels), False), states(target)))
        if len(edges) > MAX_MONITOR_EDGES:
            raise too_large("the number of moves in the claim's automaton", MAX_MONITOR_EDGES)
    return monitor(len(states), edges)


def against_dfa(program: Program, dfa: Dfa, differ: Connective) -> tuple[Program, Monitor]:
    """The program has one input, the DFA's alphabet. `differ` takes the program's answer first."""
    builder = ProgramBuilder.extending(program)
    output, dfa = _output(builder, program), trimmed(dfa)
    breaking = [
        builder.node(_function_of(output, differ(False, accepts), differ(True, accepts)))
        for accepts in (False, True)
    ]
    columns: Numbering[bytes] = Numbering()
    classes = np.array([columns(column.tobytes()) for column in dfa.transitions.T], np.int64)
    targets = dfa.transitions[:, np.unique(classes, return_index=True)[1]].ravel()
    edges = np.empty((2, len(targets), 2), np.int64)  # each move goes on, and may break the claim
    edges[0, :, 0], edges[0, :, 1] = (
        ALWAYS,
        np.array(breaking)[dfa.is_final[targets].view(np.uint8)],
    )
    edges[1, :, 0], edges[1, :, 1] = targets, BROKEN
    first_edges = np.arange(0, 2 * len(targets) + 1, 2)
    watching = Monitor(
        first_edges, edges[0].ravel(), edges[1].ravel(), classes, len(columns), len(dfa)
    )
    return builder.finish(), watching


def covering_nfa(program: Program, nfa: Nfa) -> tuple[Program, Monitor]:
    """The claim that the program accepts all that the NFA does, which needs no DFA."""
    builder = ProgramBuilder.extending(program)
    rejects = negation(_output(builder, program))
    made: dict[frozenset[int], Linear] = {}

    def condition_of(letters: frozenset[int], breaks: bool) -> int:
        if letters not in made:
            made[letters] = builder.lookup(0, dict.fromkeys(letters, ONE))
        return builder.node(builder.least(made[letters], rejects) if breaks else made[letters])

    watching = stretch_monitor(nfa, condition_of, anchored=True)
    return builder.finish(), _in_one_class(watching, len(nfa.alphabet))


def side_by_side(first: Program, second: Program, differ: Connective) -> tuple[Program, Monitor]:
    """Both have the same one input."""
    builder = ProgramBuilder.extending(first)
    left, right = _output(builder, first), builder.include(second)
    cases = [_function_of(right, differ(a, False), differ(a, True)) for a in (True, False)]
    edges = [(0, ALWAYS, 0), (0, builder.node(builder.choice(left, *cases)), BROKEN)]
    return builder.finish(), _in_one_class(monitor(1, edges), len(first.inputs[0].domain))


def as_acceptor(question: Question) -> Program:
    """A program that accepts the runs that break the claim: each monitor state becomes a bit."""
    watching, builder = question.monitor, ProgramBuilder.extending(question.program)
    names = [f"monitor state {state}" for state in range(watching.states)]
    bits = [builder.variable(name, ZERO if i else ONE) for i, name in enumerate(names)]
    entering: dict[int, list[Linear]] = {}
    for state, bit in enumerate(bits):
        for edge in range(watching.first_edges[state], watching.first_edges[state + 1]):
            condition = int(watching.conditions[edge])
            taken = bit if condition == ALWAYS else builder.least(bit, builder.read(condition))
            entering.setdefault(int(watching.targets[edge]), []).append(taken)
    after = [(bit, any_of(builder, entering.get(i, ()))) for i, bit in enumerate(bits)]
    return builder.finish(after, output=any_of(builder, entering.get(BROKEN, ())))


def any_of(builder: ProgramBuilder, bits: Iterable[Linear]) -> Linear:
    return reduce(builder.greatest, list(bits) or [FALSE])


def _output(builder: ProgramBuilder, program: Program) -> Linear:
    assert program.output is not None, "a language has an output"
    return builder.read(program.output)


def _function_of(bit: Linear, at_0: bool, at_1: bool) -> Linear:
    return (TRUE if at_0 else FALSE) if at_0 == at_1 else bit if at_1 else negation(bit)


def _in_one_class(watching: Monitor, letters: int) -> Monitor:
    """Classes also tell the searches that the letters are an alphabet, with an order."""
    return watching._replace(letter_classes=np.zeros(letters, np.int64))
