"""The invariants of a step program in LaTeX: boxes, affine sets and the response to an impulse."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from oneann.checker.certificate import AffineSets, Boxes, ImpulseResponse, NewVariable, OnProgram
from oneann.checker.change_check import weights_of
from oneann.numbers.real import ONE
from oneann.numbers.syntax import number, split_interval
from oneann.render.proof_page import Page
from oneann.render.tex import text

_ROUNDED = (
    r"\texttt{oneann check} computes all this from the JSON certificate, in floats with a proved "
    "bound on every rounding error."
)
_MOST_SHOWN = 1000
"""Intervals of the sets. A trained network has far more than anyone would read."""


def write_variables(page: Page, old: Sequence[str], variables: Sequence[NewVariable]) -> None:
    """A change of variables, from those with these names."""
    page.step(
        "New variables",
        "The claim, and the next values of the variables below, read those of the step only "
        "through them. That is an identity.",
    )
    for symbol, each in _symbols(variables):
        page.count(1 + len(weights := weights_of(each)) // 4)
        terms = ""
        for i, weight in weights.items():
            size = page.number(abs(weight))
            size = f"({size})" if re.search(" [-+] ", size) else size * (size != "1")
            terms += rf" {'-' if weight < 0 else '+'} {size}\,\mbox{{{text(old[i])}}}"
        value = terms.removeprefix(" +")
        sentence = f"${symbol} = {value}$" if symbol else f"${value}$ itself"
        page.add(sentence + ", which keeps its start value" * each.is_fixed)


def _symbols(variables: Sequence[NewVariable]) -> Iterator[tuple[str, NewVariable]]:
    """A sum is z₁, z₂ and so on. One that is just an old variable needs no symbol, and has ""."""
    count = 0
    for each in variables:
        is_sum = list(weights_of(each).values()) != [ONE]
        count += is_sum
        yield f"z_{{{count}}}" * is_sum, each


def _shown(names: Sequence[str], evidence: OnProgram) -> list[str]:
    """The evidence's variables, in their order. A sum's own name only lists its terms."""
    symbols = defaultdict(list)
    for symbol, each in _symbols(evidence.variables or ()):
        if symbol and not each.is_fixed:
            symbols[each.name].append(f"${symbol}$")
    plain = (re.sub("#[0-9]+$", "", name) for name in names)  # the second of a name is `name#2`
    return [(symbols[key] or [text(name)]).pop(0) for key, name in zip(plain, names, strict=True)]


def write_boxes(page: Page, evidence: Boxes) -> None:
    invariant, names = evidence.invariant, _shown(evidence.invariant.variables, evidence)
    page.step(
        "The invariant",
        "The variables start in a box of the automaton's state 0. By exact interval arithmetic, no "
        "step from a box below can take a move that breaks the claim, and each step ends in the "
        "boxes of the automaton's next state. By induction, no run breaks the claim.",
    )
    if invariant.holes:
        page.add(
            "That is so outside the holes, which follow the word ``without''. Carried back through "
            "a step from a box, each such move and each hole comes only from that box's own hole."
        )
    page.count((len(invariant.boxes) + len(invariant.holes)) * len(names) // 3)

    def bounded(name: str, interval: str) -> str:
        ends = {"-inf": r"-\infty", "inf": r"\infty"}
        low, high = (ends.get(end) or page.number(number(end)) for end in split_interval(interval))
        if low == high:
            return rf"\mbox{{{name} $= {low}$}}"
        return rf"\mbox{{{name} $\in \left{interval[0]}{low}, {high}\right{interval[-1]}$}}"

    def shown(intervals: list[str]) -> str:
        return ", ".join(map(bounded, names, intervals))

    holes = {position: f", without {shown(hole)}" for position, hole in invariant.holes}
    rows = sorted((q, shown(box) + holes.get(i, "")) for i, (q, box) in enumerate(invariant.boxes))
    page.table(["state", "box"], rows, "lP{0.85}")


def write_response(page: Page, evidence: ImpulseResponse) -> None:
    state = ", ".join(_shown(evidence.layout.changing, evidence)) or "empty"
    page.step(
        "The impulse response",
        rf"The step is linear: $s' = As + Bw$ for the state $s$ = ({state}), where $w$ has the "
        rf"inputs, the constants and 1. With $n = {evidence.steps}$ and $m = \min(t, n)$,"
        r"\[ s_t = A^m s_{t-m} + \sum_{k<m} A^k B w_{t-1-k}. \]"
        r"A linear form of the sum is greatest where each input is at the end of its range that "
        r"its weight favours. That bounds each form that the claim compares, at each $t < n$. For "
        r"later times, the first term is at most $|A^n| M$, entry by entry. Here $M$ is a vector "
        r"that is at least $|A^n| M$ plus the greatest $|s_t|$ for $t < n$ and the greatest sum, "
        r"so that $|s_t| \le M$ by induction. Within these bounds the automaton has no path that "
        f"breaks the claim. {_ROUNDED}",
    )


def write_sets(page: Page, evidence: AffineSets) -> None:
    layout, depth = evidence.layout, max(part.depth for part in evidence.parts)
    names = _shown([*layout.changing, *layout.parameters], evidence)
    sets = [(i, each) for i, part in enumerate(evidence.parts) for each in part.sets]
    has_columns = any(each.columns for _, each in sets)
    form = "is a box of values"
    if has_columns:
        form += (
            ", plus a multiple in $[-1, 1]$ of each of some vectors: one for each constant that "
            "has a range, and one for each recent input"
        )
    page.step(
        "The sets",
        f"A set belongs to a state of the automaton, and {form}. From the start and each set, "
        "affine arithmetic follows every word and every branch. Each such run lies in a set again "
        f"within about {depth} steps, and takes no move that breaks the claim. By induction, "
        f"no run breaks the claim. {_ROUNDED}",
    )
    shown = sets[: 1 + _MOST_SHOWN // (1 + len(names))]
    page.add(
        "The starts and constants are cut into pieces, and each has its own sets. "
        * bool(evidence.splits)
        + f"The table has the first {len(shown):,} of {len(sets):,} sets. " * (shown != sets)
        + "The boxes are rounded to six digits, and the certificate has every number exactly."
    )
    pieces, rows = _pieces(evidence, names), []
    for part, each in shown:
        sides = zip(names, each.low, each.high, strict=False)
        box = ", ".join(
            rf"\mbox{{{name} $\in [{_short(a)}, {_short(b)}]$}}" for name, a, b in sides
        )
        rows.append((pieces[part], each.state, len(each.columns) if has_columns else "", box))
    heading = ["piece" * bool(evidence.splits), "state", "vectors" * has_columns, "box"]
    page.table(heading, rows, "P{0.2}llP{0.55}" if evidence.splits else "lllP{0.7}")


def _pieces(evidence: AffineSets, names: Sequence[str]) -> list[str]:
    """For each part, the bounds that the splits put on its starts and constants."""
    pieces: list[dict[tuple[int, str], float]] = [{}]
    for piece, variable, value in evidence.splits:
        pieces.append(pieces[piece] | {(variable, r"\ge"): value})
        pieces[piece][variable, r"\le"] = value
    return [
        ", ".join(
            rf"\mbox{{{names[variable]} ${sign} {_short(value)}$}}"
            for (variable, sign), value in sorted(bounds.items())
        )
        for bounds in pieces
    ]


def _short(value: float) -> str:
    digits, _, exponent = f"{value or 0:.6g}".partition("e")
    return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
