"""Theorem 4's representation as a LaTeX fragment. It needs only amsmath."""

from collections.abc import Iterator, Sequence

from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.conditions import Conditions
from oneann.frontend.representation_file import written_regular
from oneann.numbers.intervals import Interval
from oneann.render.explanation import ANSWERS, bounds, regular_rows
from oneann.render.tex import text
from oneann.render.tex_numbers import Numbers

_DIGITS_A_LINE = 8
"""TeX cannot break a displayed set, and this many fractions fit a line."""
_ROWS_A_TABLE = 30
"""TeX cannot break a `tabular` either, and this many rows fit a page."""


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
        *(f"{name} &= {value}" for name, value in number.equations()),
        rf"\beta &= {number(representation.base)}",
        rf"A &= \Bigl\{{{listed}\Bigr\}}",
        *(
            rf"I_{{{r}}} &= {number.interval(interval)}, "
            rf"\quad L_{{{r}}} = {_cut_language(interval, number)}"
            for r, interval in enumerate(representation.intervals, 1)
        ),
    ]
    yield r"{\allowdisplaybreaks"
    yield from (r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}}")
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
    yield from number.definitions()


def _cut_language(interval: Interval, number: Numbers) -> str:
    factors = ((negated, f"L_{{{sign}{number(c)}}}") for negated, sign, c in bounds(interval))
    return r" \cap ".join(rf"\overline{{{name}}}" if negated else name for negated, name in factors)


def _tabular(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    for first in range(0, len(rows), _ROWS_A_TABLE):
        yield "\n" + r"{\medskip\renewcommand{\arraystretch}{1.3}%"  # or fractions overlap
        yield rf"\begin{{tabular}}{{{'l' * len(header)}}}"
        yield " & ".join(header) + r" \\ \hline"
        yield from (" & ".join(row) + r" \\" for row in rows[first : first + _ROWS_A_TABLE])
        yield r"\end{tabular}\medskip}"
