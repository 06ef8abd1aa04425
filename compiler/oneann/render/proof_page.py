"""The parts that a proof in LaTeX is made of: numbers, words, tables and pictures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import inf
from textwrap import wrap

from oneann.automata.languages.letters import Alphabet, show_word
from oneann.numbers.real import Real
from oneann.render.number_lines import NumberLine, number_lines
from oneann.render.tex import text
from oneann.render.tex_numbers import Numbers
from oneann.support.errors import InputError

MAX_PROOF_ROWS = 5_000
"""Of all tables and listings in one proof: about a hundred pages."""
_MOST_LINES, _MOST_BARS = 8, 40
"""A picture with so many number lines, and bars on each, still fits a page."""
_CHARACTERS_A_ROW = 80


class Page:
    """It collects the paragraphs of a document."""

    def __init__(self, alphabet: Alphabet | None, numbers: Iterable[Real]) -> None:
        self.alphabet = alphabet
        self.number = Numbers(numbers, {}, "theta")  # r₁, r₂ and so on are the points of an orbit
        self.parts: list[str] = []
        self._rows: float = 0

    def count(self, rows: int) -> None:
        self._rows += rows
        if self._rows > MAX_PROOF_ROWS:
            raise InputError(f"the proof has over {MAX_PROOF_ROWS:,} rows to print; ask for .json")

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """For rows whose number the caller has bounded."""
        rows, self._rows = self._rows, -inf
        yield
        self._rows = rows

    def add(self, *paragraphs: str) -> None:
        self.parts += paragraphs

    def section(self, title: str, *paragraphs: str) -> None:
        self.add(rf"\section{{{title}}}", *paragraphs)

    def step(self, title: str, paragraph: str) -> None:
        self.add(rf"\paragraph{{{title}.}} {paragraph}")

    def typed(self, words: str) -> str:
        """Users' text. A line may break anywhere in it, but rather at a space."""
        self.number.note(words)
        self.count(len(words) // _CHARACTERS_A_ROW)
        return "\\penalty300 %\n".join(map(text, wrap(words, 10, drop_whitespace=False)))

    def word(self, letters: Sequence[str]) -> str:
        return self.typed(show_word(letters, self.alphabet))

    def set_of(self, numbers: Iterable[Real]) -> str:
        members = sorted(set(numbers))
        self.count(len(members) // 8)
        return r"\{" + r",\allowbreak ".join(map(self.number, members)) + r"\}"

    def listing(self, lines: Sequence[str]) -> None:
        self.count(len(lines))
        rows = (rf"\hangindent=2em {self.typed(line)}\par" for line in lines)
        self.add("\n".join([r"{\small\raggedright\parskip=0pt", *rows, "}"]))

    def table(
        self, heading: Sequence[str], rows: Iterable[Sequence[object]], columns: str = ""
    ) -> None:
        """The heading is repeated on each page. A column `P{0.5}` wraps at half a line."""
        cells = []
        for row in rows:
            self.count(1)
            cells.append(list(map(str, row)))
        # TeX sets the heading before it has seen a row, so an unprinted one gives it the widths.
        widest = (max(column, key=_printed_length) for column in zip(heading, *cells, strict=True))
        lines = [
            rf"\begin{{longtable}}{{{columns or 'l' * len(heading)}}}",
            " & ".join(widest) + r" \kill",
            " & ".join(heading) + r" \\ \hline \endhead",
            *(" & ".join(row) + r" \\" for row in cells),
        ]
        self.add("\n".join([*lines, r"\end{longtable}"]))

    def picture(self, lines: Sequence[NumberLine], caption: str) -> None:
        shown = [line for line in lines if 0 < len(line.bars) <= _MOST_BARS][:_MOST_LINES]
        if shown:
            caption += " Only some control states are drawn." * (len(shown) < len(lines))
            drawing = number_lines(shown)
            self.add(f"\\begin{{center}}\n{drawing}\n\n\\small {caption}\n\\end{{center}}")


def _printed_length(cell: str) -> int:
    """Roughly: a command counts as one character."""
    return len(re.sub(r"\\texttt|(?<=\\)[a-zA-Z]+|[{}$]", "", cell))
