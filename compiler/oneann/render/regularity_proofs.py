"""The proofs of regularity that need no DFA, in LaTeX. no-dfa.md has the same arguments."""

from oneann.checker.finiteness import FiniteCuts, FiniteValues, PisotBase, RegularityProof
from oneann.checker.transience import Transience
from oneann.numbers.real import Real
from oneann.render.number_lines import Bar, by_control_state
from oneann.render.proof_page import Page


def write_regularity(page: Page, proof: RegularityProof) -> None:
    match proof:
        case Transience():
            _transience(page, proof)
        case FiniteValues(slope):
            page.add(_finite_values(page, slope))
        case PisotBase(base):
            page.add(
                rf"For $\beta = 1/w = {page.number(base)}$, $|\beta|$ is a Pisot number, and all "
                r"offsets and ends of guards lie in $\mathbb{Q}(\beta)$. The pull-backs "
                r"$r \mapsto \beta(r - b)$ of those ends that stay in $[0,1]$ have bounded "
                "denominators and bounded conjugates, so they are finitely many. "
                + _CUTS_ARE_STATES
            )
        case FiniteCuts(points):
            page.add(
                f"The set ${page.set_of(points)}$ holds each inner end of a guard. With a point "
                r"$r$, it holds each pull-back $(r - b)/w$ that lies in $[0,1]$. "
                + _CUTS_ARE_STATES
            )


_CUTS_ARE_STATES = (
    "A letter thus takes each of these points, and each interval between two, into one such part. "
    "With the control states and the last output, the parts are the states of a DFA."
)


def _finite_values(page: Page, slope: Real) -> str:
    if not slope:
        cause = r"As $w = 0$, a value of $y$ is $0$ or $\sigma$ of an offset."
    elif abs(slope) == 1:
        cause = (
            f"We have $w = {page.number(slope)}$, and the offsets of the pieces that do not always "
            r"saturate are whole multiples of one number $d$. So $y$ is $kd$ or $kd \pm 1$ for a "
            "whole number $k$, and lies in $[0,1]$."
        )
    else:
        cause = (
            f"$|w| = {page.number(abs(slope))}$ is a Pisot number, and the offsets of the pieces "
            r"that do not always saturate lie in $\mathbb{Q}(w)$. So $y \in [0,1]$ has a bounded "
            "denominator and bounded conjugates."
        )
    return f"{cause} The values are thus finitely many, and the configurations are a DFA's states."


def _transience(page: Page, proof: Transience) -> None:
    number = page.number
    page.step(
        "Settled cells",
        "The cells of both tables hold the start and their own images. From all settled cells of "
        "one label, a letter gives one output and leads only to cells of one label, unless the "
        "label has just one point. So the values of a label have one future.",
    )
    settled = [(c.state, f"${number.interval(c.interval)}$", c.label) for c in proof.settled]
    page.table(["state", "values", "label"], settled)
    page.step(
        "Transient cells",
        "Each step between two of these lowers the rank, also at the ends of the intervals, and so "
        "by at least a fixed amount. A run enters them only at the start or from a label with one "
        "point. So they hold finitely many reachable values, and the futures are finitely many.",
    )
    page.table(
        ["state", "values", "rank"],
        [
            (q, f"${number.interval(values)}$", f"${direction}\\,y + ({number(potential)})$")
            for q, values, direction, potential in proof.transient
        ],
    )
    bars = [(c.state, Bar(c.interval, str(c.label))) for c in proof.settled]
    bars += ((c.state, Bar(c.interval, "transient", 1)) for c in proof.transient)
    page.picture(
        by_control_state(bars), "The settled cells with their labels, and the transient ones."
    )
