"""Exact ends of intervals, open or closed, with the arithmetic of floats.

An end is a number plus an infinitesimal, so an open lower end lies just above its point. Interval
arithmetic then treats open and closed ends alike. The infinities stay floats.
"""

from fractions import Fraction
from math import floor
from typing import Any

from oneann.numbers.real import Real, rational


class End:
    __slots__ = ("point", "side")

    def __init__(self, point: Real, side: int = 0) -> None:
        self.point = point
        self.side = (side > 0) - (side < 0)

    def __add__(self, other: Any) -> Any:
        if type(other) is End:
            return End(self.point + other.point, self.side + other.side)
        return other if isinstance(other, float) else End(self.point + other, self.side)

    def __mul__(self, other: Any) -> Any:
        if type(other) is End:
            side = self.side and self.side * other.point.sign()
            side += other.side and other.side * self.point.sign()
            return End(self.point * other.point, side)
        if isinstance(other, float):
            return other * (self.point.sign() or self.side) if self else self
        return self if other == 1 else End(self.point * other, self.side * other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "End":
        return End(-self.point, -self.side)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, float):
            return self * 0
        other = as_end(other)
        if not other.point:
            return self * (other.side * float("inf"))
        return self * End(other.point.inverse(), -other.side)

    def __rtruediv__(self, other: Any) -> Any:
        return other * (as_end(1) / self)

    def __abs__(self) -> "End":
        return -self if self < 0 else self

    def __floor__(self) -> int:
        whole = floor(self.point)
        return whole - (self.side < 0 and self.point == whole)

    def __ceil__(self) -> int:
        return -floor(-self)

    def __bool__(self) -> bool:
        return bool(self.side or self.point)

    def _sign_against(self, other: Any) -> float:
        """A number with the sign of self − other."""
        if type(other) is End:
            point, side = other.point, other.side
        elif isinstance(other, float):
            return -other
        elif other == 0:
            return self.point.sign() or self.side
        else:
            point, side = other, 0
        if self.point == point:
            return int(self.side - side)
        return -1 if self.point < point else 1

    def __lt__(self, other: Any) -> bool:
        return self._sign_against(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._sign_against(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._sign_against(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._sign_against(other) >= 0

    def __eq__(self, other: object) -> bool:
        return self._sign_against(other) == 0

    def __repr__(self) -> str:
        return f"{self.point}{('', '+', '-')[self.side]}"


def as_end(value: End | int | float) -> End:
    """A finite float is taken at its exact binary value."""
    if isinstance(value, End):
        return value
    return End(rational(value if isinstance(value, int) else Fraction(value)))
