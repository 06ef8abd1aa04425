"""The bounds that `verify` gives with no claim, as values, text and JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Inexact
from fractions import Fraction
from itertools import groupby
from operator import ge, itemgetter, le
from typing import Any, NamedTuple

from frozendict import frozendict

from oneann.numbers.real import Real, rational
from oneann.support.display import Displayable
from oneann.support.errors import InputError, counted

BOUND_DIGITS = 6
"""Significant decimals of a bound that is not exact."""
_NO_CAUSE = "no bounded set that holds every run was found"


Ends = Mapping[str, Sequence[Any]]
"""By signal, a low and a high end: a `Real`, or an infinite float."""


class SignalEnds(NamedTuple):
    """What one invariant says of the signals after each step."""

    ends: Ends
    finding: Any
    is_boxed: bool = False
    """Boxes take many conditions at once. With affine forms, each would multiply the cases."""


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
    evidence: tuple[tuple[str, Any], ...] = field(default=(), compare=False)
    """The proved bounds as conditions, each with the finding that shows it, if it needs one."""

    def __bool__(self) -> bool:
        """So that `assert verify(model)` cannot pass because the model's claims were left out."""
        raise InputError(
            "bounds are neither true nor false: give a claim, or [claims] in the model"
        )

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


def rounded(
    proved: Ends, reached: Ends, causes: Mapping[str, str], enclosures: Sequence[SignalEnds]
) -> Bounds:
    """`proved` is the meet of the enclosures and of what needs none."""

    def spans(found: Ends, *roundings: str) -> dict[str, Span]:
        return {name: Span(*map(_rounded, ends, roundings)) for name, ends in found.items()}

    shown = spans(proved, ROUND_FLOOR, ROUND_CEILING)
    return Bounds(
        frozendict(shown),
        frozendict(spans(reached, ROUND_CEILING, ROUND_FLOOR)),
        frozendict({x: causes.get(x, _NO_CAUSE) for x, span in shown.items() if None in span}),
        tuple(_conditions(shown, enclosures)),
    )


def _conditions(
    proved: Mapping[str, Span], enclosures: Sequence[SignalEnds]
) -> Iterator[tuple[str, Any]]:
    """Few and small proofs: the first boxes that show most bounds, then the first forms."""
    left = {
        (name, side): f"{name} <= {_spelt(end)}" if side else f"{_spelt(end)} <= {name}"
        for name, span in proved.items()
        for side, end in enumerate(span)
        if end is not None
    }

    def shown_by(enclosure: SignalEnds) -> list[tuple[str, int]]:
        own = ((name, side) for name, side in left if name in enclosure.ends)
        return [(x, i) for x, i in own if (ge, le)[i](enclosure.ends[x][i], proved[x][i])]  # type: ignore[arg-type]

    if not left:
        yield "True", None
    for each in sorted(enclosures, key=lambda each: (not each.is_boxed, -len(shown_by(each)))):
        own = shown_by(each)
        for keys in [own] if own and each.is_boxed else (x for _, x in groupby(own, itemgetter(0))):
            yield " and ".join(map(left.pop, keys)), each.finding
    if left:
        yield " and ".join(left.values()), None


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
    """The number as a decimal if that is exact, and else as a formula."""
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
