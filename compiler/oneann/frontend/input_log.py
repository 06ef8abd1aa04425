"""A CSV log as one word: a column for each input, and a row for each step."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from io import StringIO
from pathlib import Path

from oneann.automata.languages.language import Language, unwrapped
from oneann.automata.languages.letters import Word
from oneann.frontend.storage import PathLike, decoded, read_bytes
from oneann.machines.programs.program import Input, Range
from oneann.machines.system import System
from oneann.support.errors import InputError, listed, located, quoted
from oneann.support.spreadsheets import from_csv_text

_DELIMITERS = ",;\t|"
_PLAIN = re.compile(r"(?i)true|false|[-−+]?[0-9]*[.,]?[0-9]*(e[-+]?[0-9]+|/[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[-−+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[-−+]?[1-9][0-9]{0,2},[0-9]{3}")

_Rows = Iterator[tuple[int, list[str]]]
"""Each with its line."""


def is_log(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (".csv", ".tsv")


def read_log(path: PathLike, language: Language) -> Word:
    """Other columns, empty rows and lines above the header are passed over."""
    with located(str(path)):
        if not isinstance(system := unwrapped(language), System):
            raise InputError("a log needs a model or a network, whose inputs name its columns")
        inputs = system.program.inputs
        header, rows = _table(decoded(read_bytes(path)), [each.name for each in inputs])
        columns = [_column(header, each.name) for each in inputs]
        readers: list[Callable[[str], str]] = [
            cache(partial(_value, system, position, each)) for position, each in enumerate(inputs)
        ]
        letters = []
        for line, cells in rows:
            with located(f"line {line}"):
                if any(cells[len(header) :]):
                    raise InputError("it has more cells than the header (a decimal needs a point)")
                cells += [""] * (len(header) - len(cells))
                letters.append(":".join(r(cells[i]) for r, i in zip(readers, columns, strict=True)))
        return tuple(letters)


def _table(text: str, names: list[str]) -> tuple[list[str], _Rows]:
    """The first row that names every input, under any delimiter, and the rows after it."""
    wanted, nearest = set(map(str.casefold, names)), set[str]()
    tables = []
    for delimiter in _DELIMITERS:
        for line, cells in (rows := _rows(text, delimiter)):
            if (named := wanted.intersection(map(str.casefold, cells))) == wanted:
                tables.append((line, -len(cells), cells, rows))
                break
            nearest = max(nearest, named, key=len)
    if not tables:
        missing = listed(name for name in names if name.casefold() not in nearest)
        raise InputError(f"it has no column for {missing}: its header must name each input")
    return min(tables, key=lambda table: table[:2])[2:]


def _rows(text: str, delimiter: str) -> _Rows:
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [from_csv_text(cell.strip()) for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _column(header: list[str], name: str) -> int:
    """Case counts only where it tells two columns apart."""
    found = [i for i, cell in enumerate(header) if cell == name]
    found = found or [i for i, cell in enumerate(header) if cell.casefold() == name.casefold()]
    if len(found) > 1:
        raise InputError(f"it has more than one column for {quoted(name)}: rename the others")
    return found[0]


def _value(system: System, position: int, input_: Input, cell: str) -> str:
    if not cell:
        raise InputError(f"{input_.name} has no value")
    if not isinstance(input_.domain, Range) and cell in input_.domain:
        return cell
    if not _PLAIN.fullmatch(cell):  # as a formula, `(0.25)` or `2027-01-04` would be misread
        raise InputError(f"{input_.name} is {quoted(cell)}: write a plain number, such as -1250.75")
    if _MAYBE_THOUSANDS.fullmatch(cell):
        raise InputError(f"{quoted(cell)} may be a decimal or thousands: write it with no comma")
    return system.logged(
        position, cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell
    )
