"""What an expression stands for: one value of a step program, or an array or tuple of them."""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple, TypeAlias

from oneann.machines.programs.linear import Linear, constant
from oneann.numbers.real import Real
from oneann.support.errors import InputError

NO_TUPLE = "a comma cannot stand here (a decimal comma must be a point, and a vector is [a, b])"


class Value(NamedTuple):
    linear: Linear
    is_bit: bool = False
    """Whether it is known to be 0 or 1. Anything else needs a test before it is a condition."""
    degree: int = 1
    """How many factors that are not numbers it has. Exact values grow in proportion."""


Quantity: TypeAlias = "Value | Real | list[Quantity]"
"""A list is a vector, or the rows of a matrix. It is never empty, and never changed. The numbers
of a constant array stay bare, for a matrix has many."""


class Items(list[Quantity]):
    """A tuple. It can be chosen, indexed and unpacked, and its items may differ in shape."""


def fixed(value: Real) -> Value:
    return Value(constant(value), value.ratio in ((0, 1), (1, 1)), 0)


def shape(term: Quantity) -> tuple[int, ...]:
    if isinstance(term, Items):
        raise InputError(NO_TUPLE)
    return (len(term), *shape(term[0])) if isinstance(term, list) else ()


def described(term: Quantity) -> str:
    if isinstance(term, Items):
        return f"a tuple of {len(term)}"
    match shape(term):
        case (length,):
            return f"a vector of {length}"
        case (height, width):
            return f"a {height} × {width} matrix"
    return "a number"


def is_single(term: Quantity) -> bool:
    """Whether it has one element, as `C @ s` has where C is SciPy's one row."""
    return prod(shape(term)) == 1


def is_column(term: Quantity) -> bool:
    return shape(term)[1:] == (1,)


def scalar(term: Quantity) -> Value:
    while isinstance(term, list):
        if not is_single(term):
            raise InputError(
                f"this needs one value, and is {described(term)}: index it, or use sum, all or any"
            )
        term = term[0]
    return term if isinstance(term, Value) else fixed(term)


def unlike(first: Quantity, second: Quantity) -> InputError:
    """For arrays that must have one shape. It names the likely fix."""
    error, pair = f"the shapes differ: {described(first)} and {described(second)}", (first, second)
    if any(isinstance(term, Items) for term in pair):
        return InputError(error)
    if any(map(is_single, pair)):
        return InputError(f"{error}: index the short one, or join vectors as in [a, *v]")
    if all(len(shape(term)) == 1 for term in pair):
        return InputError(f"{error}: vectors are joined as in [*v, *w]")
    return InputError(f'{error}: write a matrix product with "@", and a column as B[:, 0]')


def array(elements: list[Quantity]) -> Quantity:
    """The vector of these numbers, or the matrix of these rows."""
    if not elements:
        raise InputError("an array cannot be empty")
    if len(shapes := set(map(shape, elements))) > 1:
        raise InputError("the rows of a matrix must be of one length")
    if len(shapes.pop()) > 1:
        raise InputError("an array is a vector or a matrix, with no third dimension")
    return elements


def elementwise(function: Callable[..., Value], *terms: Quantity) -> Quantity:
    """The arrays among the terms have one shape, and a number stands for each of their elements.

    NumPy would stretch more, and so give a meaning to `A*s` and `[a] + v` that is seldom meant.
    """
    arrays = [term for term in terms if isinstance(term, list)]
    if not arrays:
        return function(*map(scalar, terms))
    for other in arrays:
        if shape(other) != shape(arrays[0]) and not (is_single(other) and is_single(arrays[0])):
            raise unlike(arrays[0], other)
    columns = [term if isinstance(term, list) else [term] * len(arrays[0]) for term in terms]
    return [elementwise(function, *each) for each in zip(*columns, strict=True)]


def named(name: str, term: Quantity) -> Iterator[tuple[str, Value]]:
    """Each element, under a name such as `v[2]`."""
    if isinstance(term, list):
        for position, element in enumerate(term):
            yield from named(f"{name}[{position}]", element)
    else:
        yield name, scalar(term)


def elements(term: Quantity) -> list[Value]:
    return [value for _, value in named("", term)]


def whole_number(value: Value, what: str) -> int:
    if not value.linear.is_constant:
        raise InputError(f"{what} must be a constant with one value")
    numerator, denominator = value.linear.constant.ratio
    if denominator != 1:
        raise InputError(f"{what} must be a whole number, not {value.linear.constant}")
    return numerator
