"""LaTeX that a reader can follow: all that it speaks of is defined, and it fits the page."""

import re
import shutil
import subprocess
from itertools import combinations, product
from random import Random

import pytest

import oneann
from certified import QUESTIONS, written
from generators import FIXTURES, fixture
from hard_networks import coarse_cover_proof
from oneann import CutLanguage, Dfa, Limits, Model
from oneann.render.no_dfa_proofs import write_refutation
from oneann.render.proof_page import Page

ALARM = FIXTURES / "ema_alarm.toml"
LINE_POINTS, PAGE_POINTS = 345, 550  # of LaTeX's `article`


@pytest.fixture
def proof(tmp_path):
    def asked(function, *arguments, **options):
        function(*arguments, **options, certificate=tmp_path / "proof.tex")
        return (tmp_path / "proof.tex").read_text()

    return asked


def plain(cell):
    cell = re.sub(r"\\texttt\{((?:\\.|[^{}])*)\}", r"\1", cell.replace("\\penalty300 %\n", ""))
    return re.sub(r"\\([ {}_#])", r"\1", cell).strip()


def table_after(title, document):
    body = document.split(title)[1].split(r"\endhead")[1].split(r"\end{longtable}")[0]
    return [[plain(cell) for cell in row.split(" & ")] for row in body.split(" \\\\\n")[:-1]]


def after_moves(moves, states, holds):
    return {target for source, target, when in moves if source in states and holds(when)}


@pytest.mark.parametrize(
    "claim",
    [
        {"never": "[v > 0.9] [x == 0]* [v < 0.2 and x == 1]"},
        {"never": "[v >= 0.8 or not x == 1]{2} [v > 3 - 2*x]"},
        {"always": "abs(v - 0.5) <= 0.5"},
    ],
)
def test_the_printed_automaton_is_the_claim(claim, proof):
    """It is run on made-up values of the signals, against Python's reading of the claim."""
    model = Model(step="v = v/2 + x/2", inputs={"x": [0, 1]}, state={"v": 0})
    moves = table_after("The automaton that watches", proof(oneann.verify, model, **claim))
    text = claim.get("never") or f"[not {claim['always']}]"
    conditions = re.findall(r"\[(.*?)\]", text)
    steps = [{"v": v, "x": x, "true": True} for v in (-0.5, 0.1, 0.85, 1.5, 3.5) for x in (0, 1)]
    for condition in conditions:
        letters = "".join(str(i) for i, step in enumerate(steps) if eval(condition, dict(step)))
        text = text.replace(f"[{condition}]", f"[{letters}]")
    matches = re.compile(f".*{text.replace(' ', '')}").fullmatch
    broken = 0
    for word in product(range(len(steps)), repeat=3):
        states = {"0"}
        for i in word:
            states = after_moves(moves, states, lambda when, i=i: eval(when, dict(steps[i])))
        assert ("broken" in states) == bool(matches("".join(map(str, word)))), word
        broken += "broken" in states
    assert broken


def test_each_state_of_a_box_is_one_of_the_printed_automaton(proof):
    document = proof(oneann.subset, "re:.*(110){20}", ALARM)
    moves = table_after("The automaton that watches", document)
    boxes = table_after("By exact interval arithmetic", document)
    assert {state for state, _ in boxes} == {state for state, _, _ in moves}
    assert len(boxes) > 50


def test_a_filter_is_spoken_of_in_its_own_names(proof):
    document = proof(oneann.verify, FIXTURES / "loops/alphabeta.toml", always="abs(err) <= 1.668")
    sums = [plain(x).replace(r"\,\mbox", "") for x in re.findall(r"\$z_... = (.*)\$", document)]
    assert [re.sub("[ {}]", "", each) for each in sums] == ["x-xh", "v-vh"]
    assert "($z_{1}$, $z_{2}$)" in document and "sum of" not in document
    document = proof(oneann.verify, FIXTURES / "loops/biquad_df1.toml", always="abs(y) <= 1.127")
    assert table_after("that watches", document)[1] == ["0", "broken", "abs(y) > 1.127"]  # not y1


def test_each_piece_of_a_range_is_printed(proof):
    document = proof(oneann.verify, FIXTURES / "loops/pi_robust.toml", always="y <= 1.07")
    pieces = [row[0] for row in table_after("The sets.", document)]
    assert r"\le" in pieces[0] and r"\ge" in pieces[-1] and all("k $" in x for x in pieces)


def test_a_comparison_of_dfas_prints_that_of_the_pattern(proof):
    rows = table_after("The DFA of B", proof(oneann.equivalent, fixture("figure1"), "re:~(.*1.)"))
    for word in product((0, 1), repeat=4):
        state = next(row for row in rows if "start" in row[1])
        for letter in word:
            state = rows[int(state[2 + letter])]
        assert ("accepts" in state[1]) == (word[-2] != 1), word


def test_the_printed_nfa_accepts_its_pattern(proof):
    document = proof(oneann.subset, "re:.*11.{29}", oneann.pattern(".*1.{30}", "01"))
    moves = table_after("The NFA of A", document)
    sets = re.search(r"starts in \$(.*?)\$, and accepts in \$(.*?)\$", document).groups()
    starts, accepting = (set(re.findall(r"\d+", each)) for each in sets)

    def closed(states):
        more = after_moves(moves, states, lambda when: "varepsilon" in when) - states
        return closed(states | more) if more else states

    random = Random(1)
    for word in ("".join(random.choices("01", k=33)) for _ in range(40)):
        states = closed(starts)
        for letter in word:
            states = closed(after_moves(moves, states, lambda when, x=letter: x in when.split()))
        assert bool(states & accepting) == bool(re.fullmatch(".*11.{29}", word)), word


@pytest.mark.parametrize(
    ("base", "definition"),
    [
        ("plastic", r"$\mathit{plastic} \approx 1.32472$, a root of $x^{3} - x - 1$"),
        ("phi", r"$\phi \approx 1.61803$, a root of $x^{2} - x - 1$"),
        ("root(x^3 - x^2 - x - 1)", r"$\mathit{root}(p, d)$ is the real root of $p$"),
    ],
)
def test_built_in_names_are_defined(base, definition, proof):
    language = CutLanguage(base, [0, 1], below="1/2").reverse()
    document = proof(oneann.classify, language)
    assert definition in document
    assert document.count("built-in constant") == ("root" not in base)
    assert "$r_{1} =" not in document  # that is a point of an orbit
    assert definition in oneann.latex(oneann.explain(oneann.build(language)))


def test_each_table_repeats_its_heading_on_a_new_page(proof):
    document = proof(oneann.classify, ALARM)
    assert document.count(r"\begin{longtable}") == document.count(r"\hline \endhead") > 3


def test_no_table_of_an_explanation_is_longer_than_a_page():
    tables = re.findall(
        r"(?s)begin\{tabular\}(.*?)end\{tabular", oneann.latex(oneann.explain(ALARM))
    )
    assert sum("state & to & on" in table for table in tables) > 1
    assert all(1.3 * 12 * table.count(r"\\") < PAGE_POINTS for table in tables)


def test_a_fine_cover_is_printed_whole():
    automaton = oneann.lower(ALARM)
    found, page = coarse_cover_proof(automaton, Limits()), Page(automaton.alphabet, [])
    write_refutation(page, automaton, found)
    rows = table_after("The cover.", "\n".join(page.parts))
    printed = [(int(q), int(end)) for q, ends in rows for end in re.findall(r"\d+", ends)]
    assert printed == [(q, end) for q, ends in enumerate(found.cover) for end in ends] != []


def placed(source):
    """The size of a TikZ picture and of its type, and the box of each edge's label, in points."""
    tikz = oneann.draw(source).render("tex").decode()
    assert r"\noindent\begin{tikzpicture}" in tikz
    unit = float(re.search(r"x=\{?(?:\(0pt,-)?([\d.]+)pt", tikz)[1])
    is_down = "x={(0pt" in tikz
    font = 10 * float(re.search(r"scale=([\d.]+)", tikz)[1])

    def point(x, y):
        return [unit * float(each) for each in ((y, x) if is_down else (x, y))]

    size = point(*re.search(r"useasboundingbox \(0,0\) rectangle \((.*),(.*)\)", tikz).groups())
    labels = re.findall(r"\\node at \((.*),(.*)\) \{(\\texttt.*)\};", tikz)
    boxes = [(*point(x, y), 0.525 * font * len(plain(words)), 0.8 * font) for x, y, words in labels]
    return size[::-1] if "rotate=90" in tikz else size, font, boxes


NARROW_LETTERS = Dfa(
    ["illicit", "little", "fill"], [[1, 1, 2], [2, 0, 0], [3, 3, 1], [0, 0, 3]], [0]
)


@pytest.mark.parametrize(
    ("source", "least_font"),
    [
        (lambda: oneann.compile(fixture("figure3")), 8),
        (lambda: oneann.compile("re:(ab){20}"), 8),
        (lambda: NARROW_LETTERS, 6),
        (lambda: fixture("figure3"), 10),
        (lambda: fixture("trained_rnn"), 5),
    ],
)
def test_a_tikz_picture_fits_the_page_and_can_be_read(source, least_font):
    (width, height), font, boxes = placed(source())
    assert width < LINE_POINTS and height < PAGE_POINTS
    assert font >= least_font
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(boxes, 2):
        assert abs(x - x2) >= (w + w2) / 2 or abs(y - y2) >= (h + h2) / 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_tex_compiles(tmp_path):
    """All proofs go into one document, since TeX is slow to start."""
    odd = Dfa(["%", "a_$", "\\input"], [[0, 0, 0]], [0])
    oneann.compile(odd, certificate=tmp_path / "odd.tex")
    documents = [*(written(name, "tex") for name in QUESTIONS), (tmp_path / "odd.tex").read_text()]
    opening, closing = r"\begin{document}", r"\end{document}"
    bodies = [each.partition(opening)[2].partition(closing)[0] for each in documents]
    (tmp_path / "all.tex").write_text(
        "".join([*documents[0].partition(opening)[:2], *bodies, closing])
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_tex_has_the_windows_the_picture_and_the_prefixes():
    proof = written("jump", "tex")
    assert r"\left(0, \frac{49}{80}\right)" in proof
    for part in "The jump", "The escape", r"\begin{tikzpicture}", "Prefixes that no DFA can merge":
        assert part in proof
