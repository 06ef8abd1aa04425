"""The proofs that there is no DFA, in LaTeX. docs/theory/no-dfa.md has the same arguments."""

from itertools import combinations

from oneann.automata.languages.language import Language
from oneann.backend.analysis.prefixes import Inequivalent
from oneann.checker.proofs import CutProof, FineCoverProof, JumpProof, Proof, SeparationProof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.middle.acceptance import Acceptance
from oneann.middle.moves import after, is_within, only_move, spelt
from oneann.numbers.intervals import point
from oneann.render.jump_proofs import write_cover, write_windows
from oneann.render.number_lines import Bar, NumberLine, by_control_state
from oneann.render.orbit_text import DRAWN_POINTS, escape_argument, writing_budget
from oneann.render.proof_page import Page
from oneann.render.tex import text

_SIGNS = {"below": "<", "at_most": r"\le", "at_least": r"\ge", "above": ">"}


def write_refutation(page: Page, automaton: RegisterAutomaton, proof: Proof) -> None:
    match proof:
        case JumpProof():
            write_windows(page, automaton, proof)
        case FineCoverProof():
            write_cover(page, automaton, proof)
        case SeparationProof():
            _separation(page, automaton, proof)
        case CutProof():
            _cut(page, proof)


def _separation(page: Page, automaton: RegisterAutomaton, proof: SeparationProof) -> None:
    number, letters, windows = page.number, automaton.alphabet, proof.windows
    moves = [only_move(automaton, state, letter, interval) for state, interval, letter in windows]
    page.step("The windows", "The letter of each window sends it into the windows.")
    page.table(
        ["", "state", "window", "letter", "next state", "image"],
        [
            (
                f"$W_{{{i}}}$",
                state,
                f"${number.interval(interval)}$",
                text(letters[letter]),
                move.target,
                f"${number.interval(move.image(interval))}$",
            )
            for i, ((state, interval, letter), move) in enumerate(
                zip(windows, moves, strict=True), 1
            )
        ],
    )
    page.step(
        "The tests",
        rf"Let $\varepsilon = {number(proof.distance)}$. Two values of one control state look "
        r"alike if they are at most $\varepsilon$ apart, and each word below is accepted from both "
        r"or from neither. The table shows that if $y'$ looks like a $y$ in a window, then "
        r"$|y' - y| \le \varepsilon/|w|$, and the window's letter moves both by one update, with "
        "no saturation.",
    )
    acceptance, rows = Acceptance(automaton, writing_budget()), []
    for state in sorted({window.state for window in windows}):
        for test in proof.tests:
            values = acceptance.values(state, spelt(automaton, test))
            page.count(len(values) // 4)
            union = r" \cup ".join(map(number.interval, values)) or r"\emptyset"
            rows.append((state, page.word(test), f"${union}$"))
    page.table(["state", "test", "accepted from"], rows, "lP{0.25}P{0.55}")
    page.step(
        "Close values have different futures",
        r"Let $y$ lie in a window, and let $y' \ne y$ be within $\varepsilon$ of it and have the "
        "same future. They look alike. So the window's letter gives two such values again, which "
        "are $|w|$ times as far apart. That cannot go on for ever, so there are none.",
    )
    start = after(automaton, proof.prefix, writing_budget())
    orbit = [(start.control, start.value)]
    while len(orbit) < DRAWN_POINTS:
        control, value = orbit[-1]
        own = zip(windows, moves, strict=True)
        move = next(
            m for w, m in own if w.state == control and is_within([w.interval], point(value))
        )
        orbit.append((move.target, move.apply(value)))
    escape = escape_argument(page, proof.escape, automaton.slope, (-move.offset for move in moves))
    page.step(
        "The escape",
        f"The word {page.word(proof.prefix)} leads to $r_0 = {number(start.value)}$, in a window. "
        rf"The windows' letters lead on to $r_1, r_2, \dots$ {escape}",
    )
    bars = ((w.state, Bar(w.interval, f"$W_{{{i}}}$")) for i, w in enumerate(windows, 1))
    page.picture(
        by_control_state(bars, orbit, []), "The windows, and the first values of the escape."
    )
    page.step(
        "There is no DFA",
        "The $r_n$ are infinitely many reachable values in the windows. A DFA would give one state "
        r"to two of them that share a control state and are within $\varepsilon$ of each other.",
    )


def _cut(page: Page, proof: CutProof) -> None:
    number, cut, divergence = page.number, proof.language, proof.divergence
    digits = ", ".join(f"${number(digit)}$ for {text(x)}" for x, digit in cut.digits.items())
    page.step(
        "The quotient",
        f"Let $u$ = {page.word(proof.prefix)} and $v$ = {page.word(proof.suffix)}. After $u$, no "
        "step saturates, and the offset depends only on the letter. So the automaton accepts "
        rf"$u\,x_n \cdots x_1\,v$ just if \[ \sum_{{k=1}}^n a(x_k)\,\gamma^{{-k}} "
        rf"{_SIGNS[cut.comparison]} {number(cut.threshold)}, \] where $\gamma = "
        rf"{number(cut.base)}$ and the digit $a$ is {digits}. The words $x_1 \cdots x_n$ are a cut "
        "language.",
    )
    path = r",\allowbreak ".join(map(number, divergence.prefix))
    start = f"The sequence ${path}$ takes the threshold to" if path else "The threshold is"
    page.step(
        "The threshold is not quasi-periodic",
        rf"A digit $a$ takes a remainder $r$ to $\gamma r - a$. {start} "
        f"$r_0 = {number(divergence.escape.remainder)}$, which lies in "
        f"$I = {number.interval(divergence.covered)}$. For each point of $I$ some digit stays in "
        "$I$, so the expansion goes on for ever. "
        + escape_argument(page, divergence.escape, cut.base, cut.digits.values()),
    )
    values, orbit = sorted(set(cut.digits.values())), [divergence.escape.remainder]
    while len(orbit) < DRAWN_POINTS:
        following = (cut.base * orbit[-1] - digit for digit in values)
        orbit.append(next(filter(divergence.covered.holds, following)))
    bars = [Bar(divergence.covered, "$I$")]
    bars += (
        Bar(divergence.covered.pulled_back(cut.base, -a), f"$a = {number(a)}$", 1) for a in values
    )
    page.picture(
        [NumberLine("", bars, [(r, f"$r_{i}$") for i, r in enumerate(orbit)])],
        "$I$, the points that each digit sends into $I$, and the first remainders.",
    )
    if proof.remainders:
        escaping = (each.remainder for each in proof.remainders.escaping)
        page.step(
            "Equality",
            f"Every remainder of the threshold is in ${page.set_of(proof.remainders.kept)}$, until "
            f"it leaves the range of all values or is in ${page.set_of(escaping)}$, whose members "
            "escape in the same way. So the words whose value is the threshold form a regular "
            "language, and it does not matter whether the inequality is strict.",
        )
    page.step(
        "The language is not context-free",
        "A cut language whose threshold is not quasi-periodic is not context-free (Theorem 2 of "
        r"the paper). Context-free languages are closed under quotients by a word and reversal.",
    )


def write_prefixes(page: Page, language: Language, found: Inequivalent) -> None:
    count = len(found.prefixes)
    page.section(
        "Prefixes that no DFA can merge",
        f"No two of these {count} words may lead to one state, so a DFA would need at least "
        f"{count} states (Myhill and Nerode). The proof above shows that such a list can be made "
        "as long as one likes.",
    )
    names = [f"$u_{{{i + 1}}}$" for i in range(count)]
    page.table(
        ["", "prefix"],
        zip(names, map(page.word, found.prefixes), strict=True),
        "lP{0.8}",
    )
    page.add(
        "For each pair, a suffix completes one to an accepted word, and the other to a rejected "
        "one."
    )
    rows = []
    for pair in combinations(range(count), 2):
        suffix = found.suffixes[pair]
        accepted, rejected = (
            pair if language.accepts(found.prefixes[pair[0]] + suffix) else pair[::-1]
        )
        rows.append((names[accepted], names[rejected], page.word(suffix)))
    page.table(["accepted after", "rejected after", "suffix"], rows, "llP{0.5}")
