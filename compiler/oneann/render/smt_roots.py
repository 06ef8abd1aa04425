"""Irrational numbers in SMT-LIB: each is a polynomial in a root, which makes the queries nonlinear.

A solver that linearises products step by step, as cvc5 does by default, never ends at an irrational
tie: that y < c gives w·y < w·c, where w·c is the end of another box. So the file also states two
facts that make such a tie linear: multiples of the root's polynomial are 0, and a positive factor
keeps order. Of 36 irrational cases, cvc5 1.0.3 answers 8 without them, and all with them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import floor

from oneann.checker.box_check import Box
from oneann.checker.obligations import Column
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.operations.rules import applied
from oneann.machines.programs.program import Program
from oneann.machines.programs.smtlib import SmtStep, Spelling, rational_term
from oneann.numbers.ends import End
from oneann.numbers.field import Field
from oneann.numbers.real import ONE, Real, from_vector, rational
from oneann.render.smt_terms import query
from oneann.support.numbering import Numbering

_LEAST_BITS = 80
"""Of a root's interval. A box that was found in floats may hold by a few units of 2⁻⁵³ only."""
_ORDER = [
    "(define-fun ordered ((w Real) (a Real) (b Real)) Bool (=> (> w 0.0) (and "
    "(=> (< a b) (< (* w a) (* w b))) (=> (<= a b) (<= (* w a) (* w b))))))",
    "(push 1)",
    "(declare-const w Real) (declare-const a Real) (declare-const b Real)",
    *query(
        "A positive factor keeps order, so asserting an instance of that assumes nothing.",
        "(not (ordered w a b))",
    ),
    "(pop 1)",
]


class Roots:
    """Spells exact numbers, and remembers the roots that it has used."""

    def __init__(self) -> None:
        self._fields: Numbering[Field] = Numbering()

    def spelt(self, number: Real) -> str:
        if number.is_rational:
            return rational_term(number)
        numerators, denominator = number.vector(number.field)
        coefficients = [rational(each, denominator) for each in numerators]
        return _polynomial(coefficients, f"root{self._fields(number.field)}")

    def declarations(self) -> Iterator[str]:
        """They go before every number that has been spelt."""
        yield from _ORDER if self._fields else ()
        for i, field in enumerate(self._fields):
            yield from _root(field, f"root{i}")


def irrational_factors(program: Program, step: SmtStep) -> dict[int, list[tuple[Real, str]]]:
    """By real variable, the size of each irrational weight that a sum gives it, and its symbol."""
    reals = {node: i for i, node in enumerate(program.befores) if step.nodes[node].sort == "Real"}
    factors = defaultdict(list)
    for node in program.nodes:
        for operand, weight in node.linear.weights.items() if isinstance(node, Sum) else ():
            if operand in reals and not weight.is_rational:
                factors[reals[operand]].append((abs(weight), step.nodes[operand].name))
    return factors


def ordered_products(
    factors: Mapping[int, Sequence[tuple[Real, str]]],
    columns: Sequence[Column],
    boxes: Sequence[Box],
    spelt: Spelling,
) -> list[str]:
    """That each bound of these boxes on a single variable still holds, times its factors."""
    facts = []
    for i, column in enumerate(columns):
        is_alone = list(column.weights.values()) == [ONE]
        for factor, name in factors.get(min(column.weights), ()) if is_alone else ():
            for low, high in (box[2 * i : 2 * i + 2] for box in boxes):
                if isinstance(low, End):
                    facts.append(f"(ordered {spelt(factor)} {spelt(low.point)} {name})")
                if isinstance(high, End):
                    facts.append(f"(ordered {spelt(factor)} {name} {spelt(high.point)})")
    return list(dict.fromkeys(facts))


def _polynomial(coefficients: Sequence[Real], x: str) -> str:
    terms = (
        applied("*", [rational_term(coefficient), *[x] * power], "")
        for power, coefficient in enumerate(coefficients)
        if coefficient
    )
    return applied("+", list(terms), "0.0")


def _root(field: Field, name: str) -> Iterator[str]:
    """The field's generator, as the only root of its polynomial in a short interval."""
    polynomial = field.modulus.numer()
    coefficients = [rational(int(each)) for each in polynomial.coeffs()]
    # Roots are further apart than this (Mahler 1964).
    apart = field.degree * (polynomial.height_bits() + 2 * field.degree.bit_length())
    scale = 1 << max(apart, _LEAST_BITS)
    below = floor(from_vector([0, scale], 1, field))
    low, high = (rational_term(rational(end, scale)) for end in (below, below + 1))
    at_ends = " ".join(_polynomial(coefficients, end) for end in (low, high))
    yield from query(
        f"The polynomial of {name} changes sign, so it exists.", f"(>= (* {at_ends}) 0.0)"
    )
    yield f"(declare-const {name} Real)"
    yield f"(assert (< {low} {name} {high}))"
    for power in range(field.degree - 1):  # enough to reduce the product of two numbers
        multiple = applied("*", [*[name] * power, _polynomial(coefficients, name)], "")
        yield f"(assert (= {multiple} 0.0))"
