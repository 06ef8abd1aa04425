"""Reading sympy's numbers. No text ever goes to sympy."""

from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from oneann.numbers.bounded import FloatError, checked, power
from oneann.numbers.real import Real, rational
from oneann.numbers.roots import real_roots
from oneann.support.errors import InputError, quoted

_X = sympy.Symbol("x")


def from_sympy(expression: Any) -> Real:
    if expression.has(sympy.Float):
        raise FloatError(expression)
    if expression.is_Rational:
        return checked(rational(int(expression.p), int(expression.q)))
    if expression.is_Add or expression.is_Mul:
        return checked(reduce(add if expression.is_Add else mul, map(from_sympy, expression.args)))
    if expression.is_Pow and expression.is_real:
        return power(from_sympy(expression.base), from_sympy(expression.exp))
    if not (expression.is_number and expression.is_real and expression.is_algebraic):
        raise InputError(f"{quoted(expression)} is not known to be a real algebraic number")
    # Any other form: sympy finds its polynomial, and proves which of the roots it is.
    polynomial = sympy.minimal_polynomial(expression, _X, polys=True)
    candidates = real_roots([rational(int(c)) for c in polynomial.all_coeffs()[::-1]])
    ranks = range(len(candidates))
    rank = next(i for i in ranks if polynomial.same_root(expression, polynomial.root(i)))
    return candidates[rank]
