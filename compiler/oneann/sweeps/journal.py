"""A sweep's CSV file, which is both its result and the record that it resumes from.

Each row ends in a checksum of the question, the point and the answer. A file is taken up only if
every row passes, so rows of another question, or those that a spreadsheet has rounded, are never
believed, and a file that we did not write is never replaced.
"""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from io import StringIO
from typing import Any, NamedTuple

from oneann.frontend.storage import PathLike, decoded, read_bytes, write_bytes
from oneann.numbers.syntax import number
from oneann.support.errors import InputError, LimitError, located
from oneann.support.spreadsheets import csv_text, from_csv_text
from oneann.sweeps.axes import Point
from oneann.sweeps.results import TRUTH, Answer

COLUMNS = "answer", "states", "witness_length", "verdict", "reason", "limits", "checksum"
_VALUE_START = re.compile(r"'?[-0-9\0]|'$|phi|plastic|sqrt|cbrt|root")
"""A crash of the machine can also leave NUL bytes."""
_COMPUTED = re.compile(r"(?!-?[0-9]+(\.[0-9]+)?$)[-0-9]")
"""A value that a spreadsheet would take for a formula or a date, as `-sqrt(2)/2` or `1/3`."""


class _SavedAnswer(NamedTuple):
    answer: Answer
    limits: str
    """Those that left it unknown. Empty if it is settled, or is worth asking again anyhow."""
    question: str


class Journal:
    def __init__(
        self, path: PathLike, names: Sequence[str], question: str, limits: str, earlier: str = ""
    ) -> None:
        """`earlier` is the fingerprint that the same command had when it meant less. Rows with that
        one are kept until their points have been asked again."""
        self._earlier = earlier
        self._path, self._question, self._limits = path, question, limits
        self._header = [*names, *COLUMNS]
        self._entries = self._read()
        self._is_started = False

    def answer(self, point: Point) -> Answer | None:
        """What an earlier sweep found, unless asking again might give more."""
        entry = self._entries.get(point)
        if entry is None or entry.question != self._question:
            return None
        return (
            entry.answer if entry.answer.verdict in TRUTH or entry.limits == self._limits else None
        )

    def add(self, answers: Mapping[Point, Answer]) -> None:
        entries = {
            point: _SavedAnswer(
                answer, self._limits * (answer.verdict == "unknown"), self._question
            )
            for point, answer in answers.items()
        }
        self._entries |= entries
        if not self._is_started:  # this also drops a line that a crash cut short
            self.rewrite()
            self._is_started = True
            return
        try:
            with open(self._path, "ab") as file:
                file.write(_csv(self._cells(*item) for item in entries.items()))
        except OSError as error:
            raise LimitError(f"{self._path}: cannot be written: {error.strerror}") from None

    def rewrite(self) -> None:
        """One row a point, in order. The file is read again, in case it has been changed since."""
        entries, value = self._read() | self._entries, cache(number)
        points = sorted(entries, key=lambda point: tuple(map(value, point)))
        write_bytes(self._path, _csv([self._header, *(self._cells(p, entries[p]) for p in points)]))

    def _cells(self, point: Point, entry: _SavedAnswer) -> list[str]:
        verdict, reason, states, length = entry.answer
        truth = {True: "true", False: "false", None: ""}[TRUTH.get(verdict)]
        facts = [*point, truth, *("" if n is None else str(n) for n in (states, length)), verdict]
        cells = ("'" + fact if _COMPUTED.match(fact) else fact for fact in facts)
        return [*cells, csv_text(reason), entry.limits, _checksum(entry.question, facts)]

    def _read(self) -> dict[Point, _SavedAnswer]:
        if not os.path.exists(self._path):
            return {}
        with located(str(self._path)):
            data = read_bytes(self._path)
            # A crash may cut the last line short, even within a character.
            whole, _, tail = data.rpartition(b"\n")
            lines = [*decoded(whole).split("\n"), tail.decode("utf-8-sig", "replace")]
            rows = [
                (at, cells)
                for at, cells in enumerate(map(_split, lines), 1)
                if any(map(str.strip, cells))
            ]
            if rows and rows[0][1] != self._header:
                raise InputError(
                    f"its first line is not {','.join(self._header)}, so this sweep cannot go on "
                    "from it; the file is left as it is, so choose another name"
                )
            entries = {}
            for at, cells in rows[1:]:
                if found := self._entry(cells):
                    entries.update(found)
                elif at < len(lines) or not self._is_cut_short(cells):
                    raise InputError(
                        f"line {at} answers another question, or has been edited; the file is "
                        "left as it is, so choose another name"
                    )
        return entries

    def _is_cut_short(self, cells: list[str]) -> bool:
        """Whether it is the beginning of a row, and not a whole one or a note that a user typed."""
        whole = len(cells) >= len(self._header) and len(cells[-1]) >= len(_checksum("", ()))
        return not whole and bool(_VALUE_START.match(cells[0]))

    def _entry(self, cells: list[str]) -> dict[Point, _SavedAnswer]:
        """Empty if the row fails its checksum."""
        if len(cells) != len(self._header):
            return {}
        *facts, reason, limits, checksum = cells
        facts = [fact.removeprefix("'") for fact in facts]
        is_current = checksum == _checksum(self._question, facts)
        if not is_current and checksum != _checksum(self._earlier, facts):
            return {}
        question = self._question if is_current else self._earlier
        verdict: Any
        *point, _, states, length, verdict = facts
        sizes = (int(text) if text else None for text in (states, length))
        return {
            tuple(point): _SavedAnswer(
                Answer(verdict, from_csv_text(reason), *sizes), limits, question
            )
        }


def _checksum(question: str, facts: Sequence[str]) -> str:
    # Spreadsheets write the answer as TRUE or FALSE.
    spelling = (cell.lower() if cell in ("TRUE", "FALSE") else cell for cell in facts)
    text = "\n".join([question, *spelling])
    return "c" + sha256(text.encode()).hexdigest()[:12]  # with a letter, it is no number


def _split(line: str) -> list[str]:
    """No cell of ours holds a line break."""
    try:
        return next(csv.reader([line]))
    except csv.Error:
        return [line]


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
