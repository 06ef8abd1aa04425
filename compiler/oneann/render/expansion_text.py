"""The expansions of a number, as text and as JSON. Whatever is cut short is marked."""

from itertools import islice
from textwrap import wrap
from typing import Any, NamedTuple

from oneann.middle.expansions.expansions import Expansions
from oneann.middle.expansions.greedy import FIRST_DIGITS, Expansion
from oneann.middle.expansions.omega import MAX_NODES
from oneann.middle.expansions.spelling import Digits, spelt, written
from oneann.numbers.printing import decimal, show_with_decimal
from oneann.numbers.real import Real
from oneann.render.explanation import ANSWERS, kind_text
from oneann.render.tables import table
from oneann.support.errors import counted

EXTREMES = ("greedy", "lazy")

# These keep the text to about one screen of 100 columns.
_WIDTH = 82
_SHOWN_DIGITS = 48
_FEWEST_DIGITS = 12
_SHOWN_POINTS = 16
_SHOWN_REPETENDS = 4
_LISTED_DIGITS = 5


class _Repetends(NamedTuple):
    words: list[Digits]
    complete: bool


def expansions_text(
    expansions: Expansions, length: int | None = None, only: str | None = None
) -> str:
    """`length` is the number of digits to show, and `only` one of EXTREMES."""
    rows = [
        ["base", _base_text(expansions)],
        ["digits", _digits_text(expansions)],
        ["number", _number_text(expansions)],
    ]
    for name in [only] if only else EXTREMES:
        rows.append([name, _expansion_text(getattr(expansions, name), expansions, length)])
    return table(rows if only else rows + _graph_rows(expansions))


def _base_text(expansions: Expansions) -> str:
    kind = kind_text(expansions.base_kind)
    return f"β = {show_with_decimal(expansions.base)}  ({'|β| is ' * (expansions.base < 0)}{kind})"


def _digits_text(expansions: Expansions) -> str:
    digits = expansions.digits
    consecutive = not any(digit % 1 for digit in digits) and digits[-1] - digits[0] < len(digits)
    if consecutive and len(digits) > _LISTED_DIGITS:
        return f"{digits[0]}..{digits[-1]}"
    return ", ".join(written(digit, expansions.constants) for digit in digits)


def _number_text(expansions: Expansions) -> str:
    value = expansions.number
    if value.is_rational:
        return show_with_decimal(value)
    return f"{written(value, expansions.constants)} ≈ {decimal(value)}"


def _expansion_text(expansion: Expansion | None, expansions: Expansions, length: int | None) -> str:
    if expansion is None:
        return "none" if expansions.remainders == 0 else "unknown"
    if expansion.preperiod is not None and expansion.period is not None:
        note = f"preperiod {len(expansion.preperiod):,}, period {len(expansion.period):,}"
        width = len(spelt(expansion[:_SHOWN_DIGITS], (), expansions.constants)) // _SHOWN_DIGITS
        fitting = max(_SHOWN_DIGITS // width, _FEWEST_DIGITS)
        if length is None and len(expansion.preperiod) + len(expansion.period) > fitting:
            length = fitting
    elif expansion.eventually_periodic is False:
        note = "never periodic"
    else:
        note = "no period was found within the limits"
    if length is None:
        return f"{expansion.show(expansions.constants)}  ({note})"
    return f"{spelt(expansion[:length], (), expansions.constants)}…  ({note})"


def _graph_rows(expansions: Expansions) -> list[list[str]]:
    answer = f"{ANSWERS[expansions.quasi_periodic]}: {expansions.reason}"
    rows = [
        ["how many", _how_many_text(expansions)],
        *_labelled("quasi-periodic", wrap(answer, _WIDTH) if expansions.divergence else [answer]),
    ]
    if expansions.omega_expression:
        rows.append(["all expansions", expansions.omega_expression])
    if _is_small(expansions):
        points = expansions.periodic_points()
        lines = [_point_text(point, expansions) for point in points[:_SHOWN_POINTS]]
        if len(points) > _SHOWN_POINTS:
            lines.append(f"… and {len(points) - _SHOWN_POINTS} more, which --json lists")
        rows += _labelled("periodic points", lines)
    elif expansions.remainders:
        rows.append(["periodic points", f"not listed past {counted(MAX_NODES, 'remainder')}"])
    cut = {True: "regular", False: "not context-free", None: "unknown"}[expansions.quasi_periodic]
    return [*rows, ["cut language", cut + " (Theorem 2)" * (cut != "unknown")]]


def _labelled(label: str, lines: list[str]) -> list[list[str]]:
    return [[label * (i == 0), line] for i, line in enumerate(lines)]


def _how_many_text(expansions: Expansions) -> str:
    if expansions.how_many == "finitely many":
        return f"finitely many: {expansions.count:,}"
    return expansions.how_many or "unknown"


def _point_text(point: Real, expansions: Expansions) -> str:
    """As many of its quasi-repetends as fit in the line, and at least one."""
    words, complete = _repetends(point, expansions)
    texts = [spelt(word, expansions.digits, expansions.constants) for word in words]
    start = f"{written(point, expansions.constants)}, by the quasi-repetends "
    while len(texts) > 1 and len(start + ", ".join([*texts, "…"])) > _WIDTH:
        texts, complete = texts[:-1], False
    return start + ", ".join(texts if complete else [*texts, "…"])


def _is_small(expansions: Expansions) -> bool:
    return 0 < (expansions.remainders or 0) <= MAX_NODES


def _repetends(point: Real, expansions: Expansions) -> _Repetends:
    words = list(islice(expansions.iter_quasi_repetends(point), _SHOWN_REPETENDS + 1))
    return _Repetends(words[:_SHOWN_REPETENDS], len(words) <= _SHOWN_REPETENDS)


def expansions_json(
    expansions: Expansions, length: int | None = None, only: str | None = None
) -> dict[str, Any]:
    """A number is spelt out, so that it reads back without β."""
    data = {
        "base": str(expansions.base),
        "digits": list(map(str, expansions.digits)),
        "number": str(expansions.number),
        "base_kind": expansions.base_kind,
        **{
            name: _expansion_json(getattr(expansions, name), expansions, length)
            for name in ([only] if only else EXTREMES)
        },
    }
    return data if only else data | _graph_json(expansions)


def _expansion_json(
    expansion: Expansion | None, expansions: Expansions, length: int | None
) -> dict[str, Any] | None:
    if expansion is None:
        return None
    names = {digit: str(digit) for digit in expansions.digits}

    def listed(digits: Digits | None) -> list[str] | None:
        return None if digits is None else [names[digit] for digit in digits]

    if length is None:
        length = FIRST_DIGITS if expansion.period else len(expansion.first_digits)
    return {
        "digits": listed(expansion[:length]),
        "preperiod": listed(expansion.preperiod),
        "period": listed(expansion.period),
        "eventually_periodic": expansion.eventually_periodic,
        "reason": expansion.reason or None,
    }


def _graph_json(expansions: Expansions) -> dict[str, Any]:
    small = _is_small(expansions)
    points = expansions.periodic_points() if small else []
    found = {str(point): _repetends(point, expansions) for point in points}
    repetends = {
        point: [spelt(word, expansions.digits, expansions.constants) for word in each.words]
        for point, each in found.items()
    }
    complete = {point: each.complete for point, each in found.items()}
    return {
        "how_many": expansions.how_many,
        "count": expansions.count,
        "quasi_periodic": expansions.quasi_periodic,
        "remainders": expansions.remainders,
        "reason": expansions.reason,
        "omega_expression": expansions.omega_expression,
        "periodic_points": list(found) if small else None,
        "quasi_repetends": repetends if small else None,
        "quasi_repetends_complete": complete if small else None,
        "proof": expansions.divergence and expansions.divergence.as_json(),
    }
