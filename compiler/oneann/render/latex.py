"""Theorem 4's representation as a LaTeX fragment. It needs only amsmath."""

import re
from collections.abc import Iterator, Sequence

import sympy

from oneann.analysis.conditions import Conditions
from oneann.frontend.representation_file import written_regular
from oneann.languages.representation import Representation
from oneann.numbers.intervals import Interval
from oneann.numbers.printing import show, with_named_roots
from oneann.numbers.real import Real
from oneann.numbers.symbolic import to_sympy
from oneann.render.explanation import ANSWERS, bounds, regular_rows

_SPECIAL = {
    **{c: "\\" + c for c in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "→": r"$\to$",
    "ε": r"$\varepsilon$",
    "∅": r"$\emptyset$",
}


def text(words: str) -> str:
    return r"\texttt{" + "".join(_SPECIAL.get(c, c) for c in words) + "}"


class _Numbers:
    def __init__(self, representation: Representation) -> None:
        self.constants = with_named_roots(representation.numbers, representation.constants)
        self.symbols = {sympy.Symbol(name): self.symbol(name) for name in self.constants}

    @staticmethod
    def symbol(name: str) -> str:
        if re.fullmatch("[A-Za-z]+[0-9]*", name):
            return str(sympy.latex(sympy.Symbol(name)))
        return rf"\text{{{text(name)}}}"

    def __call__(self, number: Real) -> str:
        return str(sympy.latex(to_sympy(number, self.constants), symbol_names=self.symbols))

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


def explanation_latex(representation: Representation, met: Conditions | None) -> str:
    return "\n".join(_lines(representation, met, _Numbers(representation)))


def _lines(
    representation: Representation, met: Conditions | None, number: _Numbers
) -> Iterator[str]:
    count = len(representation.intervals)
    formula = r"(\mathcal{L} \cap R_0)^* \cdot \mathcal{L} \cap R"
    rows = [
        "L &= " + (rf"h\bigl({formula}\bigr)" if representation.morphism else formula),
        rf"\mathcal{{L}} &= \Bigl(\bigcup_{{r=1}}^{{{count}}} L_r^R \cdot \Gamma_r\Bigr)"
        r"^{\mathit{Pref}}",
        r"R_0 &= \Gamma'' \cdot \Gamma_\lambda^* \cdot \Gamma_\sigma \cup \Gamma_\sigma",
        *(
            rf"{number.symbol(name)} &= \text{{{text(show(value))}}}"
            for name, value in number.constants.items()
        ),
        rf"\beta &= {number(representation.base)}",
        rf"A &= \left\{{{', '.join(map(number, representation.digits))}\right\}}",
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


def _tabular(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    yield f"\n\\begin{{tabular}}{{{'l' * len(header)}}}"
    yield " & ".join(header) + r" \\ \hline"
    yield from (" & ".join(row) + r" \\" for row in rows)
    yield r"\end{tabular}"
