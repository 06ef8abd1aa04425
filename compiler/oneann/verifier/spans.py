"""The bounds that `verify` gives with no claim, as values, text and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Inexact
from fractions import Fraction
from typing import Any, NamedTuple

from frozendict import frozendict

from oneann.numbers.real import Real, rational
from oneann.support.display import Displayable
from oneann.support.errors import counted

BOUND_DIGITS = 6
"""Significant decimals of a bound that is not exact."""
_NO_CAUSE = "no bounded set that holds every run was found"


Ends = Mapping[str, Sequence[Any]]
"""By signal, a low and a high end: a `Real`, or an infinite float."""


class Span(NamedTuple):
    low: Real | None
    high: Real | None
    """None is no bound."""


@dataclass(frozen=True, repr=False)
class Bounds(Displayable):
    """Of the value at the start and after each step of every run."""

    proved: Mapping[str, Span]
    reached: Mapping[str, Span]
    """Some run gets at least as low, and some run at least as high."""
    unbounded: Mapping[str, str] = frozendict()
    """For each signal that lacks a bound, why."""
    conditions: tuple[str, ...] = ()
    """The proved bounds as claims, each of which one invariant shows."""

    def __repr__(self) -> str:
        return f"<Bounds of {counted(len(self.proved), 'signal')}>"

    def __str__(self) -> str:
        rows = [("", "always within", "reaches")]
        rows += ((n, _text(span), _text(self.reached[n])) for n, span in self.proved.items())
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for cause in dict.fromkeys(self.unbounded.values()):
            names = (name for name, own in self.unbounded.items() if own == cause)
            lines.append(f"∞ for {', '.join(names)}: {cause}")
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            key: {
                n: [end if end is None else _spelt(end) for end in span]
                for n, span in spans.items()
            }
            for key, spans in (("bounds", self.proved), ("reached", self.reached))
        } | {"unbounded": dict(self.unbounded)}


def rounded(boxed: Ends, formed: Ends, reached: Ends, causes: Mapping[str, str]) -> Bounds:
    """The bounds are the meet of what boxes and affine forms prove."""

    def spans(found: Ends, *roundings: str) -> dict[str, Span]:
        return {name: Span(*map(_rounded, ends, roundings)) for name, ends in found.items()}

    meet = {x: (max(a, formed[x][0]), min(b, formed[x][1])) for x, (a, b) in boxed.items()}
    proved, by_boxes = (spans(each, ROUND_FLOOR, ROUND_CEILING) for each in (meet, boxed))
    together, alone = list[str](), list[str]()
    for name, (low, high) in proved.items():
        sides = f"{low} <= {name}", f"{name} <= {high}"
        for text, end, own in zip(sides, (low, high), by_boxes[name], strict=True):
            (together if end == own else alone).extend([text] * (end is not None))
    return Bounds(
        frozendict(proved),
        frozendict(spans(reached, ROUND_CEILING, ROUND_FLOOR)),
        frozendict({x: causes.get(x, _NO_CAUSE) for x, span in proved.items() if None in span}),
        (" and ".join(together) or "True", *alone),
    )


def _rounded(end: Any, rounding: str) -> Real | None:
    """A short number is kept as it is."""
    if not isinstance(end, Real):
        return None
    if end.is_rational and end.bits <= 2 * BOUND_DIGITS:
        return end
    numerator, denominator = end.approximation(8 * BOUND_DIGITS)
    context = Context(prec=BOUND_DIGITS, rounding=rounding)
    decimal = context.divide(numerator, denominator)
    if not end.is_rational:  # the approximation may lie across a last digit
        decimal = (context.next_minus if rounding == ROUND_FLOOR else context.next_plus)(decimal)
    return rational(Fraction(decimal))


def _spelt(value: Real) -> str:
    """As a decimal, if that is exact."""
    context = Context(prec=4 * BOUND_DIGITS)
    decimal = context.divide(*value.approximation(0)).normalize(context)
    if context.flags[Inexact]:
        return str(value)
    return f"{decimal:f}" if abs(decimal.adjusted()) < 2 * BOUND_DIGITS else f"{decimal:e}"


def _text(span: Span) -> str:
    low, high = span
    if low is not None and high is not None and low > high:  # both rounded inwards, past each other
        return f"about {_spelt(low)}"
    return f"{'-∞' if low is None else _spelt(low)} to {'∞' if high is None else _spelt(high)}"
