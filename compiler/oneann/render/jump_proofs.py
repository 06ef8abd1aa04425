"""The proofs by an escaping jump, for 0 < |w| < 1, in LaTeX. no-dfa.md argues the same."""

from collections.abc import Iterator

from oneann.checker.proofs import FineCoverProof, JumpProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.dense_windows import escape_digits, seams, targets
from oneann.middle.enclosures import enclosures
from oneann.middle.fine_intervals import COVER_BITS
from oneann.middle.moves import is_within
from oneann.numbers.intervals import Interval
from oneann.numbers.printing import decimal
from oneann.render.number_lines import Bar, by_control_state
from oneann.render.orbit_text import DRAWN_POINTS, escape_argument, writing_budget
from oneann.render.proof_page import Page
from oneann.render.tex import formula, text

_INTERVALS_A_ROW = 3
"""Of a fine cover, whose ends have 15 digits."""


def write_windows(page: Page, automaton: RegisterAutomaton, proof: JumpProof) -> None:
    number, windows, letters = page.number, proof.windows, automaton.alphabet
    page.step(
        "The windows",
        "Each open interval $W_i$ below is the image of its pull-back under one step, with the "
        "letter and offset shown. That pull-back lies within the closures of the windows of its "
        "own control state.",
    )
    page.table(
        ["", "state", "window", "from state", "letter", "offset", "pull-back"],
        [
            (
                f"$W_{{{i}}}$",
                w.state,
                f"${number.interval(w.interval)}$",
                w.source,
                text(letters[w.letter]),
                f"${number(w.offset)}$",
                f"${number.interval(w.interval.pulled_back(automaton.slope, w.offset))}$",
            )
            for i, w in enumerate(windows, 1)
        ],
    )
    reached = enclosures(automaton, proof.samples, writing_budget())
    page.step("Reachable values are dense in them", _DENSITY + _SEAMS * bool(seams(windows)))
    rows = []
    for state, target in dict.fromkeys(targets(automaton.slope, windows, writing_budget())):
        i = next(
            i
            for i, each in enumerate(reached)
            if each.state == state and is_within([target], each.values)
        )
        shown = _about(reached[i].values)
        rows.append((state, f"${number.interval(target)}$", _sample(page, proof, i), shown))
    page.table(["state", "interval", "word", "$y$"], rows, "llP{0.35}l")

    orbit = [(proof.state, proof.escape.remainder)]
    while len(orbit) < DRAWN_POINTS:
        state, value = orbit[-1]
        window = next(w for w in windows if w.state == state and w.low <= value <= w.high)
        orbit.append((window.source, (value - window.offset) / automaton.slope))
    _write_jump(page, proof, "inside a window", "window")
    bars = ((w.state, Bar(w.interval, f"$W_{{{i}}}$")) for i, w in enumerate(windows, 1))
    ticks = [(each.state, each.values.lower.point) for each in reached]
    page.picture(
        by_control_state(bars, orbit, ticks),
        "The windows, some reachable values (ticks), and the first points of the jump.",
    )
    escape = escape_argument(
        page, proof.escape, 1 / automaton.slope, escape_digits(automaton, windows)
    )
    at_seams = ", and a seam $s$ has the digit $s/w$" * bool(seams(windows))
    page.step(
        "The escape",
        f"{escape} A pull-back is such a step{at_seams}. So the points $r_n$ are all different, "
        "and each lies inside a window.",
    )
    page.step("There is no DFA", _FEW_JUMPS)


_FEW_JUMPS = (
    "In a DFA with $N$ states, the words of fewer than $N$ letters tell all states apart. Each "
    "of them is accepted from a finite union of intervals. So only finitely many points could "
    "have reachable values with different futures arbitrarily close on both sides. But every "
    "$r_n$ has."
)
_DENSITY = (
    "Call an interval a gap if the windows cover it and it holds no reachable value. A gap inside "
    "one window pulls back to a gap that is $1/|w|$ times as long, and that cannot go on for ever. "
    "Any other gap holds a whole overlap of two windows, or a seam, where two only touch. The "
    "words below reach a value in each interval that such a gap would hold."
)
_SEAMS = (
    " For each side of a seam, those intervals run from the seam and its first $n$ pull-backs to "
    "the far end of their windows, where $|w|^n < 1/2$. So the longer half of a gap at a seam "
    "pulls back whole $n$ times, and is then longer than the gap was."
)


def write_cover(page: Page, automaton: RegisterAutomaton, proof: FineCoverProof) -> None:
    page.step(
        "The samples",
        "These words reach the values shown. A branch is the part of a guard strictly between two "
        "samples in it, with its letter and update.",
    )
    reached = enumerate(enclosures(automaton, proof.samples, writing_budget()))
    rows = ((q, _sample(page, proof, i), _about(values)) for i, (q, values) in reached)
    page.table(["state", "word", "$y$"], rows, "lP{0.65}l")
    page.step(
        "The cover",
        "Each point of the intervals below lies in $(0,1)$, and is the image of a point of theirs "
        f"that lies in a branch. Their ends are given in units of $2^{{-{COVER_BITS}}}$.",
    )
    page.table(["state", "intervals"], _cover_rows(proof))
    page.step(
        "Reachable values approach each point of the cover from both sides",
        "Pull such a point $x$ back $n$ times through branches, to $x_n$. The samples of the last "
        "branch lie on the two sides of $x_n$. Its letter sends them to reachable values on the "
        "two sides of $x_{n-1}$, at most $|w|$ apart. If one of these is past the samples of the "
        "next branch, replace it by the sample on its side, which is nearer. So the step repeats, "
        "and in the end two reachable values enclose $x$ and are at most $|w|^n$ apart.",
    )
    _write_jump(page, proof, "in the cover", "branch")
    escape = escape_argument(page, proof.escape, 1 / automaton.slope, automaton.digits)
    page.step("The escape", f"{escape} A pull-back is such a step, so the $r_n$ are all different.")
    page.step("There is no DFA", _FEW_JUMPS)


def _write_jump(page: Page, proof: JumpProof | FineCoverProof, where: str, part: str) -> None:
    page.step(
        "The jump",
        f"In control state {proof.state}, the point $r_0 = {page.number(proof.escape.remainder)}$ "
        f"lies {where}. The word {page.word(proof.word)} is accepted from the values just to one "
        "side of $r_0$, and rejected from those just to the other. Pull $r_0$ back through its "
        f"{part} to $r_1$, and put that {part}'s letter before the word: this is another such "
        r"point. So it goes on, with $r_1, r_2, \dots$",
    )


def _cover_rows(proof: FineCoverProof) -> Iterator[tuple[int, str]]:
    for state, ends in enumerate(proof.cover):
        intervals = [f"[{low},{high}]" for low, high in zip(ends[::2], ends[1::2], strict=True)]
        for first in range(0, len(intervals), _INTERVALS_A_ROW):
            yield state, r"\footnotesize " + " ".join(intervals[first : first + _INTERVALS_A_ROW])


def _about(values: Interval) -> str:
    return f"${formula('≈' + decimal(values.lower.point))}$"


def _sample(page: Page, proof: JumpProof | FineCoverProof, number: int) -> str:
    """Its word, in which a loop keeps its exponent."""
    parts: list[str] = []
    plain: list[str] = []
    while number:
        number, positions, times = proof.samples[number - 1]
        letters = [proof.alphabet[letter] for letter in positions]
        if times == 1:
            plain += letters[::-1]
        else:
            parts += [page.word(plain[::-1])] if plain else []
            parts.append(f"({page.word(letters)})$^{{{times}}}$")
            plain = []
    parts += [page.word(plain[::-1])] if plain or not parts else []
    return " ".join(parts[::-1])
