"""What the proofs that there is no DFA share in LaTeX: an orbit that escapes."""

from collections.abc import Iterable

from oneann.middle.expansions.escape_proof import Escape
from oneann.numbers.real import Real
from oneann.render.proof_page import Page
from oneann.support.limits import DEFAULT_LIMITS, Budget

DRAWN_POINTS = 6
"""Of an orbit. More would crowd their labels."""


def writing_budget() -> Budget:
    return Budget(DEFAULT_LIMITS, "writing the proof")


def escape_argument(page: Page, escape: Escape, base: Real, digits: Iterable[Real]) -> str:
    step = rf"Let $\gamma = {page.number(base)}$ and $A = {page.set_of(digits)}$. "
    value = f"$r = {page.number(escape.remainder)}$"
    if escape.prime is not None:
        size = (
            rf"For {value}, some absolute value above the prime ${escape.prime}$ makes "
            r"$|\gamma r|$ greater than $|r|$ and than $|a|$ for each $a \in A$. By the "
            r"ultrametric inequality, $|\gamma r - a| = |\gamma r| > |r|$."
        )
    else:
        size = (
            rf"For {value}, there is an embedding $x \mapsto x'$ of the number field into "
            r"$\mathbb{C}$ with $(|\gamma'| - 1)\,|r'| > |a'|$ for each $a \in A$. Then "
            r"$|\gamma' r' - a'| > |r'|$."
        )
    return (
        rf"{step}{size} The same holds again for $\gamma r - a$. So under steps "
        r"$r \mapsto \gamma r - a$, with any digits from $A$, no value recurs and none is $0$."
    )
