"""The parts that SMT-LIB queries are made of. Users' text appears only in comments, on one line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, floor

from oneann.checker.box_check import Box
from oneann.checker.obligations import Column
from oneann.machines.claims.monitor import ALWAYS, Monitor
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.program import Program, Range
from oneann.machines.programs.smtlib import SmtStep, Spelling, Symbol
from oneann.numbers.ends import End
from oneann.numbers.real import ONE, rational
from oneann.support.errors import printable

_MOST_LISTED = 64
"""So few multiples are listed, since a solver can be slow to see that a term stays whole."""


def comment(text: str) -> str:
    return f"; {printable(text)}"


def query(meaning: str, *assertions: str) -> list[str]:
    asserted = (f"(assert {each})" for each in assertions if each != "true")
    return [f"; {meaning}", "(push 1)", *asserted, "(check-sat)", "(pop 1)"]


def all_of(terms: Iterable[str]) -> str:
    return applied("and", [term for term in terms if term != "true"], "true")


def defined(symbol: Symbol, term: str) -> str:
    return f"(define-fun {symbol.name} () {symbol.sort} {term})"


def legend(program: Program, step: SmtStep) -> Iterator[str]:
    for symbol, (name, domain) in zip(step.inputs, program.inputs, strict=True):
        levels = "" if isinstance(domain, Range) else f", counted from 0 in {' '.join(domain)}"
        yield comment(f"{symbol.name} is the input {name}{levels}")
    for symbol, variable in zip(step.before, program.variables, strict=True):
        yield comment(f"{symbol.name} is {variable.name} before the step")
    for name, node in program.signals.items():
        yield comment(f"{step.nodes[node].name} is {name} after the step")


def is_one(step: SmtStep, node: int) -> str:
    if node == ALWAYS:
        return "true"
    name, sort = step.nodes[node]
    return name if sort == "Bool" else f"(>= {name} 1.0)"


def within(symbols: list[Symbol], units: list[int], box: Box, spelt: Spelling) -> Iterator[str]:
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


def call(name: str, values: Sequence[str]) -> str:
    return f"({name} {' '.join(values)})" if values else name


def any_of(terms: Iterable[str]) -> str:
    return applied("or", [term for term in terms if term != "false"], "false")


def summed(column: Column, variables: Sequence[Symbol], spelt: Spelling) -> Symbol:
    if list(column.weights.values()) == [ONE]:
        return variables[min(column.weights)]
    terms = [f"(* {spelt(weight)} {variables[i].as_real})" for i, weight in column.weights.items()]
    return Symbol(applied("+", terms, "0.0"), "Real")


def in_box(
    columns: Sequence[Column], box: Box, variables: Sequence[Symbol], spelt: Spelling
) -> str:
    sums = [summed(column, variables, spelt) for column in columns]
    return all_of(within(sums, [column.grain for column in columns], box, spelt))


def moves(monitor: Monitor, step: SmtStep, state: int) -> Iterator[tuple[str, int]]:
    """For each edge from a state, whether the step may take it, and its target."""
    levels = defaultdict(list)
    for level, letter_class in enumerate(monitor.letter_classes.tolist()):
        levels[letter_class].append(f"(= {step.inputs[0].name} {level})")
    for letter_class in range(monitor.classes):
        is_read = any_of(levels[letter_class]) if monitor.classes > 1 else "true"
        at = state * monitor.classes + letter_class
        for edge in range(monitor.first_edges[at], monitor.first_edges[at + 1]):
            is_taken = all_of([is_read, is_one(step, monitor.conditions[edge])])
            yield is_taken, int(monitor.targets[edge])
