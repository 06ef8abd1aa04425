"""The argument for each kind of evidence for a claim or a comparison, in LaTeX."""

from itertools import pairwise

from oneann.automata.languages.letters import Alphabet
from oneann.checker import certificate as file
from oneann.machines.registers.pieces import Affine, Piece
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import ABOVE, BELOW, TOP, Cut, Interval
from oneann.numbers.real import ZERO, Real
from oneann.numbers.syntax import number, read_interval
from oneann.render.automaton_tables import write_register
from oneann.render.invariant_proofs import write_boxes, write_response, write_sets
from oneann.render.number_lines import Bar, NumberLine
from oneann.render.proof_page import Page
from oneann.render.tex import text


def write_evidence(page: Page, evidence: file.Evidence, alphabet: Alphabet) -> None:
    """Direct evidence has no argument beyond the DFAs that `Automata` prints."""
    match evidence:
        case file.Witness(word=word, constants=constants):
            given = "".join(
                f"{text(n)} $= {page.number(number(x))}$ and " for n, x in constants.items()
            )
            page.add(f"An exact run with {given}this word shows it:", page.word(word))
        case file.Boxes():
            write_boxes(page, evidence)
        case file.AffineSets():
            write_sets(page, evidence)
        case file.ImpulseResponse():
            write_response(page, evidence)
        case file.Cells():
            page.add(*[_EXACT_VALUES] * bool(evidence.exact_values))
            automaton = write_lowered(page, evidence, alphabet, "the language")
            page.step("The invariant", _CELLS)
            _cells(page, automaton, evidence.cells, "state of the DFA")
        case file.SafeCells():
            automaton = write_lowered(page, evidence, alphabet, "every word that breaks the claim")
            if evidence.ratio is not None:
                page.add(_IN_STEP.format(page.number(number(evidence.ratio))))
            page.step("The invariant", _SAFE_CELLS)
            _cells(page, automaton, evidence.cells, "")
        case file.Antichains(backwards=backwards, pairs=pairs):
            page.add(_ANTICHAINS)
            for way, is_reversed, listed in zip(
                ["A in B", "B in A"], backwards, pairs, strict=False
            ):
                page.step(way + ", both reversed" * is_reversed, "The pairs are:")
                page.listing([f"{state}: {others}" for state, others in listed])
        case file.StatePairs(words=tree):
            page.count(len(tree))
            words: list[tuple[str, ...]] = [()]
            words += ((*words[earlier], alphabet[letter]) for earlier, letter in tree)
            page.add(_STATE_PAIRS, "; ".join(map(page.word, words)))


_CELLS = (
    "After any word, $y$ lies in one of the cells below, and the DFA is in a state with the same "
    "moves as that of the cell. This holds at the start. From each cell, each piece gives the "
    "DFA's output, and sends all its values into cells of the DFA's next state. So both accept the "
    "same words, the empty one being checked by itself."
)
_EXACT_VALUES = (
    "Some guards are single points. All but finitely many of the values that could lead to them "
    "escape, and so never occur. The control state remembers the others, in place of those guards."
)
_IN_STEP = (
    "This is the product of the two sides' automata, whose registers move in step: the second is "
    "${}$ times the first, $y$, plus a shift that the control state remembers."
)
_SAFE_CELLS = (
    "The cells below hold the start. No piece that meets one of them gives the output 1, or sends "
    "one of its values outside them. So no word of one letter or more breaks the claim."
)
_ANTICHAINS = (
    "A word leads the NFA of one side to some states, and that of the other to a set of states. "
    "Each such pair of a state and a set is covered by one below, with the same state and a "
    "subset: that holds at the start, and each letter keeps it. In each pair below whose state "
    "accepts, so does a member of the set."
)
_STATE_PAIRS = (
    "The words below lead the two sides to pairs of states that keep the claim. Each letter leads "
    "from such a pair to another of them, so these are all the pairs that any word reaches."
)


def write_lowered(
    page: Page, evidence: file.OnRegister, alphabet: Alphabet, accepts: str
) -> RegisterAutomaton:
    """Prints the register automaton that the evidence holds, and returns it."""
    page.count(len(evidence.automaton))
    steps = tuple(
        tuple(
            tuple(
                Piece(read_interval(g), q, out, Affine(number(w), number(b)))
                for g, q, out, w, b in step
            )
            for step in row
        )
        for row in evidence.automaton
    )
    automaton = RegisterAutomaton(alphabet, steps, False)
    write_register(page, automaton, accepts)
    return automaton


def _cells(page: Page, automaton: RegisterAutomaton, cells: file.Partition, heading: str) -> None:
    page.count(len(cells.labels) // 2)  # at least so many are no gaps
    basis = list(map(number, cells.basis))
    starts = [
        Cut(sum(map(Real.__mul__, basis, factors), ZERO) / denominator, ABOVE if is_open else BELOW)
        for is_open, denominator, *factors in zip(
            cells.is_open, cells.denominators, *cells.numerators, strict=True
        )
    ]
    bars: list[list[Bar]] = [[] for _ in automaton.steps]
    rows = pairwise([*zip(cells.controls, starts, cells.labels, strict=True), (-1, TOP, 0)])
    for (state, lower, label), (following, upper, _) in rows:
        if label != file.NO_STATE:
            values = Interval(lower, upper if following == state else TOP)
            bars[state].append(Bar(values, str(label) * bool(heading), label))
    page.table(
        ["control state", "values of $y$", heading],
        (
            (q, f"${page.number.interval(bar.interval)}$", bar.label)
            for q, own in enumerate(bars)
            for bar in own
        ),
    )
    page.picture([NumberLine(f"state {q}", own) for q, own in enumerate(bars)], "The cells.")
