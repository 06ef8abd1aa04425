"""Proofs by affine forms, and changes of variables, in LaTeX."""

from collections.abc import Sequence

from oneann.checker.certificate import AffineSets, ImpulseResponse, NewVariable
from oneann.checker.change_check import weights_of
from oneann.render.proof_page import Page
from oneann.render.tex import text

_ROUNDED = "This was computed in floats, with a proved bound on every rounding error."
_MOST_SHOWN = 1000
"""Intervals of the sets. A trained network has far more than anyone would read."""


def write_variables(page: Page, variables: Sequence[NewVariable]) -> None:
    page.step(
        "New variables",
        r"Let $v_1, v_2, \ldots$ be the variables of the step, in their order. The claim, and the "
        "next values of the sums below, read them only through those sums. That is an identity.",
    )
    for each in variables:
        page.count(1 + len(weights := weights_of(each)) // 4)
        terms = " + ".join(f"({page.number(w)}) v_{{{i + 1}}}" for i, w in weights.items())
        page.add(f"{page.typed(each.name)} $= {terms}${', which never changes' * each.is_fixed}.")


def write_response(page: Page, evidence: ImpulseResponse) -> None:
    page.step(
        "The impulse response",
        r"The step is linear: $x' = Ax + Bw$, where $w$ has the inputs, the constants "
        f"and 1, and $x$ is {page.typed(', '.join(evidence.layout.changing) or 'empty')}. "
        rf"With $n = {evidence.steps}$ and $m = \min(t, n)$,"
        r"\[ x_t = A^m x_{t-m} + \sum_{k<m} A^k B w_{t-1-k}. \]"
        r"A linear form of the sum is greatest where each input is at the end of its range that "
        r"its weight favours. That bounds each form that the claim compares, at each $t < n$. For "
        r"later times, the first term is small: $|x_t| \le M$ by induction, for a vector $M$ that "
        r"is at least $|A^n| M$ plus the greatest $|x_t|$ for $t < n$ and the greatest sum. Within "
        f"these bounds the automaton has no path that breaks the claim. {_ROUNDED}",
    )


def write_sets(page: Page, evidence: AffineSets) -> None:
    names, depth = evidence.layout.changing, max(part.depth for part in evidence.parts)
    sets = [(i, each) for i, part in enumerate(evidence.parts, 1) for each in part.sets]
    parts = "Each part is for one piece of the starts and constants. " * bool(evidence.splits)
    page.step(
        "The sets",
        "A set belongs to a state of the automaton, and is a box plus a multiple in $[-1, 1]$ "
        f"of each of its columns. {parts}From the start and each set, "
        "affine arithmetic follows every word and every branch. Each such run lies in a set again "
        f"within about {depth} steps, and takes no move that breaks the claim. By induction, "
        f"no run breaks the claim. {_ROUNDED}",
    )
    shown = sets[: 1 + _MOST_SHOWN // (1 + len(names))]
    page.add(
        f"The table has {len(shown):,} of the {len(sets):,} sets, with their boxes to six digits. "
        "The JSON certificate has every number exactly."
    )
    rows = []
    for part, each in shown:
        sides = zip(names, each.low, each.high, strict=True)
        box = ", ".join(rf"{text(name)} $\in$ [{_short(a)}, {_short(b)}]" for name, a, b in sides)
        rows.append((part, each.state, len(each.columns), box))
    page.table(["part", "state", "columns", "box"], rows, r"lllp{0.65\textwidth}")


def _short(value: float) -> str:
    digits, _, exponent = f"{value:.6g}".partition("e")
    return rf"${digits} \cdot 10^{{{int(exponent)}}}$" if exponent else f"${digits}$"
