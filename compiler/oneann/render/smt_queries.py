"""A certificate as SMT-LIB queries about the sources' own weights. Each must be `unsat`.

Users' text appears only in comments, on one line.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor

from oneann.checker.box_check import Box
from oneann.checker.obligations import Inductive, Obligation, Replay
from oneann.machines.claims.monitor import ALWAYS, BROKEN
from oneann.machines.programs.discreteness import denominators
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.program import Before, Program, Range
from oneann.machines.programs.smtlib import SmtStep, Spelling, Symbol, rational_term
from oneann.numbers.ends import End
from oneann.numbers.field import Field
from oneann.numbers.real import Real, from_vector, rational
from oneann.support.errors import printable
from oneann.support.numbering import Numbering
from oneann.support.progress import report

_MOST_LISTED = 64
"""So few multiples are listed, since a solver can be slow to see that a term stays whole."""


def smt_queries(claim: str, obligations: Sequence[Obligation]) -> str:
    fields: Numbering[Field] = Numbering()

    def spelt(number: Real) -> str:
        if number.is_rational:
            return rational_term(number)
        numerators, denominator = number.vector(number.field)
        coefficients = [rational(each, denominator) for each in numerators]
        return _polynomial(coefficients, f"root{fields(number.field)}")

    body = []
    for each in obligations:
        lines = _inductive(each, spelt) if isinstance(each, Inductive) else _replay(each, spelt)
        body += ["", _comment(f"{each.title}."), "(push 1)", *lines, "(pop 1)"]
    roots = [line for i, field in enumerate(fields) for line in _root(field, f"root{i}")]
    heading = [
        _comment(f"A certificate of oneann: {claim}."),
        "; Every query must be unsat. Run: z3 FILE, or cvc5 --incremental FILE",
        "; No query speaks of the empty word, or of whether a DFA is minimal.",
        "(set-logic ALL)",
    ]
    return "\n".join([*heading, *roots, *body, ""])


def _comment(text: str) -> str:
    return f"; {printable(text)}"


def _query(meaning: str, *assertions: str) -> list[str]:
    asserted = (f"(assert {each})" for each in assertions if each != "true")
    return [f"; {meaning}", "(push 1)", *asserted, "(check-sat)", "(pop 1)"]


def _all(terms: Iterable[str]) -> str:
    return applied("and", [term for term in terms if term != "true"], "true")


def _polynomial(coefficients: Sequence[Real], x: str) -> str:
    terms = (
        applied("*", [rational_term(coefficient), *[x] * power], "")
        for power, coefficient in enumerate(coefficients)
        if coefficient
    )
    return applied("+", list(terms), "0.0")


def _root(field: Field, name: str) -> list[str]:
    """The field's generator, as the only root of its polynomial in a short interval."""
    polynomial = field.modulus.numer()
    coefficients = [rational(int(each)) for each in polynomial.coeffs()]
    # Roots are further apart than this (Mahler 1964).
    scale = 1 << field.degree * (polynomial.height_bits() + 2 * field.degree.bit_length())
    below = floor(from_vector([0, scale], 1, field))
    low, high = (rational_term(rational(end, scale)) for end in (below, below + 1))
    at_ends = " ".join(_polynomial(coefficients, end) for end in (low, high))
    return [
        *_query(f"The polynomial of {name} changes sign, so it exists.", f"(>= (* {at_ends}) 0.0)"),
        f"(declare-const {name} Real)",
        f"(assert (and (= {_polynomial(coefficients, name)} 0.0) (< {low} {name} {high})))",
    ]


def _defined(symbol: Symbol, term: str) -> str:
    return f"(define-fun {symbol.name} () {symbol.sort} {term})"


def _legend(program: Program, step: SmtStep) -> Iterator[str]:
    for symbol, (name, domain) in zip(step.inputs, program.inputs, strict=True):
        levels = "" if isinstance(domain, Range) else f", counted from 0 in {' '.join(domain)}"
        yield _comment(f"{symbol.name} is the input {name}{levels}")
    for symbol, variable in zip(step.before, program.variables, strict=True):
        yield _comment(f"{symbol.name} is {variable.name} before the step")
    for name, node in program.signals.items():
        yield _comment(f"{step.nodes[node].name} is {name} after the step")


def _inductive(obligation: Inductive, spelt: Spelling) -> Iterator[str]:
    _, program, monitor, columns, boxes = obligation
    step = SmtStep(program, spelt=spelt)
    yield from _legend(program, step)
    yield from (f"(declare-const {s.name} {s.sort})" for s in [*step.inputs, *step.before])
    yield from (_defined(*definition) for definition in step.definitions())

    numbers = list(dict.fromkeys(variable for column in columns for variable in column))
    own = {i: Symbol(f"v{i}", step.before[i].sort) for i in numbers}
    parameters = " ".join(f"({symbol.name} {symbol.sort})" for symbol in own.values())
    before, after = [step.before[i].name for i in numbers], [step.after[i] for i in numbers]

    def call(name: str, values: list[str]) -> str:
        return f"({name} {' '.join(values)})" if values else name

    nodes = zip(program.nodes, denominators(program), strict=True)
    found = {node.variable: d for node, d in nodes if isinstance(node, Before)}
    symbols, units = [], []
    for column in columns:
        summands = [f"(* {spelt(weight)} {own[i].name})" for i, weight in column.items()]
        is_sum = len(column) > 1
        symbols.append(Symbol(applied("+", summands, ""), "Real") if is_sum else own[min(column)])
        units.append(0 if is_sum else found[min(column)])
    by_state = defaultdict(list)
    for state, box in boxes:
        by_state[state].append(_all(_within(symbols, units, box, spelt)))
    yield "; The invariant, at each state of the automaton that watches the claim."
    for state, terms in by_state.items():
        yield f"(define-fun at{state} ({parameters}) Bool {applied('or', terms, 'false')})"

    def holds(state: int, values: list[str]) -> str:
        return call(f"at{state}", values) if state != BROKEN and state in by_state else "false"

    yield from _query("It holds at the start.", step.is_start, f"(not {holds(0, before)})")
    yield f"(assert {step.is_letter})"
    levels = defaultdict(list)
    for level, letter_class in enumerate(monitor.letter_classes.tolist()):
        levels[letter_class].append(f"(= {step.inputs[0].name} {level})")
    for state in sorted(by_state):
        report("writing the queries", state)
        kept = []
        for letter_class in range(monitor.classes):
            is_read = (
                applied("or", levels[letter_class], "false") if monitor.classes > 1 else "true"
            )
            at = state * monitor.classes + letter_class
            for edge in range(monitor.first_edges[at], monitor.first_edges[at + 1]):
                is_taken = _all([is_read, _is_one(step, monitor.conditions[edge])])
                kept.append(f"(=> {is_taken} {holds(monitor.targets[edge], after)})")
        meaning = f"A step from state {state} keeps it, and does not break the claim."
        yield from _query(meaning, holds(state, before), f"(not {_all(kept)})")


def _is_one(step: SmtStep, node: int) -> str:
    if node == ALWAYS:
        return "true"
    name, sort = step.nodes[node]
    return name if sort == "Bool" else f"(>= {name} 1.0)"


def _within(symbols: list[Symbol], units: list[int], box: Box, spelt: Spelling) -> Iterator[str]:
    """Of a variable that stays a multiple of 1/d, a box holds only the multiples."""
    for (name, sort), d, low, high in zip(symbols, units, box[::2], box[1::2], strict=True):
        if sort == "Bool":
            yield from [name] * (not low <= 0 <= high) + [f"(not {name})"] * (not low <= 1 <= high)
        elif d and (high - low) * d < _MOST_LISTED:
            multiples = (rational(k, d) for k in range(ceil(low * d), floor(high * d) + 1))
            yield applied("or", [f"(= {name} {spelt(each)})" for each in multiples], "false")
        elif low == high:
            yield f"(= {name} {spelt(low.point)})"
        else:
            if d:
                yield f"(is_int (* {d}.0 {name}))"
            if isinstance(low, End):
                yield f"({'<' if low.side else '<='} {spelt(low.point)} {name})"
            if isinstance(high, End):
                yield f"({'<' if high.side else '<='} {name} {spelt(high.point)})"


def _replay(obligation: Replay, spelt: Spelling) -> Iterator[str]:
    """Each symbol has the number of its step after it."""
    _, program, run, facts = obligation
    first, wanted = SmtStep(program, "_0", spelt), defaultdict(list)
    for position, node, value in facts:
        wanted[position].append((node, value))
    yield from _legend(program, first)
    values = [
        str(bool(start)).lower() if symbol.sort == "Bool" else spelt(start)
        for symbol, start in zip(first.before, run.start(program), strict=True)
    ]
    expected = []
    for position, letter in enumerate(run.letters):
        report("writing the queries", position)
        step = SmtStep(program, f"_{position}", spelt)
        read = (spelt(choice) if isinstance(choice, Real) else str(choice) for choice in letter)
        yield from map(_defined, [*step.inputs, *step.before], [*read, *values])
        yield from (_defined(*definition) for definition in step.definitions())
        values = step.after
        for node, value in wanted[position]:
            expected.append(_is_one(step, node) if value else f"(not {_is_one(step, node)})")
    yield from _query("The run does just that.", f"(not {_all(expected)})")
