"""A certificate as SMT-LIB queries about the sources' own weights. Each must be `unsat`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from oneann.checker.obligations import Inductive, Layered, Obligation, Replay, Returning
from oneann.machines.claims.monitor import BROKEN
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.program import Program
from oneann.machines.programs.smtlib import SmtStep, Spelling, Symbol
from oneann.numbers.real import Real
from oneann.render.smt_roots import Roots, irrational_factors, ordered_products
from oneann.render.smt_terms import (
    all_of,
    any_of,
    call,
    comment,
    defined,
    in_box,
    is_one,
    legend,
    moves,
    query,
)
from oneann.render.smt_unrolling import returning
from oneann.support.progress import report


def smt_queries(claim: str, obligations: Sequence[Obligation]) -> str:
    roots = Roots()
    spelt = roots.spelt
    body = []
    for each in obligations:
        match each:
            case Inductive():
                lines = _inductive(each, spelt)
            case Layered():
                lines = _layered(each, spelt)
            case Returning():
                lines = returning(each, spelt)
            case Replay():
                lines = _replay(each, spelt)
        body += ["", comment(f"{each.title}."), "(push 1)", *lines, "(pop 1)"]
    heading = [
        comment(f"A certificate of oneann: {claim}."),
        "; Every query must be unsat. Run: z3 FILE, or cvc5 --incremental FILE",
        "; No query speaks of the empty word, or of whether a DFA is minimal.",
        "(set-logic ALL)",
    ]
    return "\n".join([*heading, *roots.declarations(), *body, ""])


def _inductive(obligation: Inductive, spelt: Spelling) -> Iterator[str]:
    _, program, monitor, columns, boxes = obligation
    step = SmtStep(program, spelt=spelt)
    yield from _one_step(program, step)
    numbers = list(dict.fromkeys(variable for column in columns for variable in column.weights))
    own = [Symbol(f"v{i}", symbol.sort) for i, symbol in enumerate(step.before)]
    parameters = " ".join(f"({own[i].name} {own[i].sort})" for i in numbers)
    before, after = [step.before[i].name for i in numbers], [step.after[i] for i in numbers]

    by_state = defaultdict(list)
    for state, box in boxes:
        by_state[state].append(box)
    yield "; The invariant, at each state of the automaton that watches the claim."
    for state, listed in by_state.items():
        terms = [in_box(columns, box, own, spelt) for box in listed]
        yield f"(define-fun at{state} ({parameters}) Bool {applied('or', terms, 'false')})"

    def holds(state: int, values: list[str]) -> str:
        return call(f"at{state}", values) if state != BROKEN and state in by_state else "false"

    yield from query("It holds at the start.", step.is_start, f"(not {holds(0, before)})")
    yield f"(assert {step.is_letter})"
    factors = irrational_factors(program, step)
    for state in sorted(by_state):
        report("writing the queries", state)
        edges = moves(monitor, step, state)
        kept = [f"(=> {is_taken} {holds(target, after)})" for is_taken, target in edges]
        meaning = f"A step from state {state} keeps it, and does not break the claim."
        hints = ordered_products(factors, columns, by_state[state], spelt)
        yield from query(meaning, *hints, holds(state, before), f"(not {all_of(kept)})")


def _layered(obligation: Layered, spelt: Spelling) -> Iterator[str]:
    _, program, monitor, layers, states = obligation
    step = SmtStep(program, spelt=spelt)
    yield from _one_step(program, step)
    own = [Symbol(f"v{i}", symbol.sort) for i, symbol in enumerate(step.before)]
    parameters = " ".join(f"({name} {sort})" for name, sort in own)
    yield "; The invariant is all of these layers together."
    for k, (columns, box) in enumerate(layers):
        report("writing the queries", k)
        yield f"(define-fun at{k} ({parameters}) Bool {in_box(columns, box, own, spelt)})"
    before = [call(f"at{k}", [x.name for x in step.before]) for k in range(len(layers))]
    yield from query("It holds at the start.", step.is_start, f"(not {all_of(before)})")
    yield f"(assert {all_of([step.is_letter, before[0]])})"
    yield from query("The first layer implies the last.", f"(not {before[-1]})")
    for k, following in enumerate(before[1:]):
        after = call(f"at{k}", step.after)
        yield from query(f"A step keeps layer {k}.", following, f"(not {after})")
    edges = (edge for state in states for edge in moves(monitor, step, state))
    yield from query(
        f"The automaton that watches the claim stays in the states {states}, and never breaks.",
        any_of(is_taken for is_taken, target in edges if target not in states),
    )


def _one_step(program: Program, step: SmtStep) -> Iterator[str]:
    yield from legend(program, step)
    yield from (f"(declare-const {s.name} {s.sort})" for s in [*step.inputs, *step.before])
    yield from (defined(*definition) for definition in step.definitions())


def _replay(obligation: Replay, spelt: Spelling) -> Iterator[str]:
    """Each symbol has the number of its step after it."""
    _, program, run, facts = obligation
    first, wanted = SmtStep(program, "_0", spelt), defaultdict(list)
    for position, node, value in facts:
        wanted[position].append((node, value))
    yield from legend(program, first)
    values = [
        str(bool(start)).lower() if symbol.sort == "Bool" else spelt(start)
        for symbol, start in zip(first.before, run.start(program), strict=True)
    ]
    expected = []
    for position, letter in enumerate(run.letters):
        report("writing the queries", position)
        step = SmtStep(program, f"_{position}", spelt)
        read = (spelt(choice) if isinstance(choice, Real) else str(choice) for choice in letter)
        yield from map(defined, [*step.inputs, *step.before], [*read, *values])
        yield from (defined(*definition) for definition in step.definitions())
        values = step.after
        for node, value in wanted[position]:
            expected.append(is_one(step, node) if value else f"(not {is_one(step, node)})")
    yield from query("The run does just that.", f"(not {all_of(expected)})")
