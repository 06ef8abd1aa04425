"""Theorem 4's representation as a LaTeX fragment. It needs only amsmath."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.conditions import Conditions
from oneann.frontend.representation_file import written_regular
from oneann.numbers.intervals import Interval
from oneann.numbers.printing import Constants, show, with_named_roots
from oneann.numbers.real import Real
from oneann.render.explanation import ANSWERS, bounds, regular_rows
from oneann.render.tex import formula, symbol, text

_LONGEST_INLINE = 60
"""Characters of a number within a formula. A line holds about as many, and TeX cannot break one."""
_DIGITS_A_LINE = 8
"""TeX cannot break a displayed set, and this many fractions fit a line."""
_PRODUCT = r"(?:[\w^*]|\([^()]*\))+"


class Numbers:
    """Typesets numbers. One too long for a formula gets a name, and is spelt out at the end."""

    def __init__(self, numbers: Iterable[Real], constants: Constants) -> None:
        self.constants = with_named_roots(numbers, constants)
        self.long: dict[str, str] = {}

    def __call__(self, number: Real, constants: Constants | None = None) -> str:
        exact = show(number, self.constants if constants is None else constants)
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

    def spelt_out(self) -> Iterator[str]:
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

    def cut_language(self, interval: Interval) -> str:
        factors = ((negated, f"L_{{{sign}{self(c)}}}") for negated, sign, c in bounds(interval))
        return r" \cap ".join(
            rf"\overline{{{name}}}" if negated else name for negated, name in factors
        )


def _times_power_of_ten(match: re.Match[str]) -> str:
    power = f"10^{len(match[2])}"
    if match[1] == "1":
        return power
    is_divisor = match.string.endswith("/", 0, match.start())
    return f"({match[1]}*{power})" if is_divisor else f"{match[1]}*{power}"


def explanation_latex(representation: Representation, met: Conditions | None) -> str:
    return "\n".join(
        _lines(representation, met, Numbers(representation.numbers, representation.constants))
    )


def _lines(
    representation: Representation, met: Conditions | None, number: Numbers
) -> Iterator[str]:
    count = len(representation.intervals)
    digits = list(map(number, representation.digits))
    listed = r", \\ &\qquad ".join(
        ", ".join(digits[i : i + _DIGITS_A_LINE]) for i in range(0, len(digits), _DIGITS_A_LINE)
    )
    language = r"(\mathcal{L} \cap R_0)^* \cdot \mathcal{L} \cap R"
    rows = [
        "L &= " + (rf"h\bigl({language}\bigr)" if representation.morphism else language),
        rf"\mathcal{{L}} &= \Bigl(\bigcup_{{r=1}}^{{{count}}} L_r^R \cdot \Gamma_r\Bigr)"
        r"^{\mathit{Pref}}",
        r"R_0 &= \Gamma'' \cdot \Gamma_\lambda^* \cdot \Gamma_\sigma \cup \Gamma_\sigma",
        *(f"{symbol(name)} &= {number(value, {})}" for name, value in number.constants.items()),
        rf"\beta &= {number(representation.base)}",
        rf"A &= \Bigl\{{{listed}\Bigr\}}",
        *(
            rf"I_{{{r}}} &= {number.interval(interval)}, "
            rf"\quad L_{{{r}}} = {number.cut_language(interval)}"
            for r, interval in enumerate(representation.intervals, 1)
        ),
    ]
    yield from (r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}")
    letters = [
        (
            text(z.name),
            rf"$\Gamma_{{{z.interval}}}$" if z.interval else r"$\Gamma''$",
            f"${number(z.digit)}$",
            text(z.image or ""),
        )
        for z in representation.letters
    ]
    yield from _tabular(
        ("$z$", "in", r"$\alpha(z)$", "$h(z)$" * bool(representation.morphism)), letters
    )
    if isinstance(regular := written_regular(representation.regular), str):
        yield f"\n$R$ is {text(regular)}."
    else:
        yield "\n$R$ is accepted by this automaton ($\\to$ starts, * accepts)."
        yield from _tabular(
            ("state", "to", "on"), [tuple(map(text, row)) for row in regular_rows(regular)]
        )
    if met:
        yield from _tabular(
            ("threshold", "quasi-periodic"),
            [(f"${number(c)}$", ANSWERS[a]) for c, a in met.thresholds.items()],
        )
        yield f"\nTheorem~6 applies: {ANSWERS[met.theorem_6]}."
        yield f"Corollary~1 applies: {ANSWERS[met.corollary_1]}."
    yield from number.spelt_out()


def _tabular(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    yield f"\n\\begin{{tabular}}{{{'l' * len(header)}}}"
    yield " & ".join(header) + r" \\ \hline"
    yield from (" & ".join(row) + r" \\" for row in rows)
    yield r"\end{tabular}"
