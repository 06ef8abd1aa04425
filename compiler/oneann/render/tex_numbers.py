"""Exact numbers in a LaTeX document, with a definition of each name that they use."""

import re
from collections.abc import Iterable, Iterator
from textwrap import wrap

from oneann.numbers.field import PREDEFINED
from oneann.numbers.intervals import Interval
from oneann.numbers.notation import polynomial_text
from oneann.numbers.printing import Constants, decimal, show, with_named_roots
from oneann.numbers.real import ZERO, Real
from oneann.numbers.roots import root_value
from oneann.render.tex import formula, symbol, text

_LONGEST_INLINE = 60
"""Characters of a number within a formula. A line holds about as many, and TeX cannot break one."""
_PRODUCT = r"(?:[\w^*]|\([^()]*\))+"
_BUILT_IN = re.compile(rf"\b(?:{'|'.join(PREDEFINED)})\b|\broot(?=\()")


class Numbers:
    """Typesets numbers, and keeps the names that they use, so that a document can define each.

    A number that is too long for a formula gets a name too.
    """

    def __init__(self, numbers: Iterable[Real], constants: Constants, stem: str = "r") -> None:
        """The roots in these numbers get names, which start with the stem."""
        self.constants = with_named_roots(numbers, constants, stem)
        self.long: dict[str, str] = {}
        self._built_in: set[str] = set()

    def note(self, words: str) -> None:
        """The reader meets this text, and perhaps a built-in name in it."""
        self._built_in.update(
            name for name in _BUILT_IN.findall(words) if name not in self.constants
        )

    def __call__(self, number: Real, constants: Constants | None = None) -> str:
        exact = show(number, self.constants if constants is None else constants)
        self.note(exact)
        exact = re.sub(r"(?<![\w.])([0-9]*[1-9])(0{10,})(?![\w.])", _times_power_of_ten, exact)
        if len(exact) > _LONGEST_INLINE:
            return self.long.setdefault(exact, rf"\mathcal{{N}}_{{{len(self.long) + 1}}}")
        # The fractions are found first, and the pieces between them come out at every third place.
        parts = re.split(f"({_PRODUCT})/({_PRODUCT})", exact)
        if any(part.count("(") != part.count(")") for part in parts):  # one is under a root
            return formula(exact)
        forms = "{}", r"\frac{{{}}}", "{{{}}}"
        return "".join(
            forms[i % 3].format(formula(re.sub(r"^\((.*)\)$", r"\1", part)))
            for i, part in enumerate(parts)
        )

    def equations(self) -> list[tuple[str, str]]:
        """The symbol and the value of each constant."""
        hidden = dict.fromkeys(self.constants, ZERO)  # so a value uses none of their names
        return [(symbol(name), self(value, hidden)) for name, value in self.constants.items()]

    def definitions(self) -> Iterator[str]:
        """Lines of text, for the built-in names and the long numbers that have been used so far."""
        for name in sorted(self._built_in & PREDEFINED.keys()):
            root = PREDEFINED[name]
            yield (
                f"\nThe built-in constant {text(name)} is ${symbol(name)} \\approx "
                f"{decimal(root_value(root))}$, a root of "
                f"${formula(polynomial_text(root.coefficients))}$."
            )
        if "root" in self._built_in:
            yield "\n$\\mathit{root}(p, d)$ is the real root of $p$ that is nearest to $d$."
        for exact, name in self.long.items():
            yield f"\n${name}$ ="
            pieces = wrap(exact, 10, drop_whitespace=False)  # a line may break after each
            yield from (text(piece) + r"\hfil\allowbreak\hfilneg%" for piece in pieces)
            yield ""

    def interval(self, interval: Interval) -> str:
        left, right = interval.brackets
        return (
            rf"\left{left}{self(interval.lower.point)}, {self(interval.upper.point)}\right{right}"
        )


def _times_power_of_ten(match: re.Match[str]) -> str:
    power = f"10^{len(match[2])}"
    if match[1] == "1":
        return power
    is_divisor = match.string.endswith("/", 0, match.start())
    return f"({match[1]}*{power})" if is_divisor else f"{match[1]}*{power}"
