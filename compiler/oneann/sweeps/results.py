"""What a sweep found."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple

from oneann.numbers.printing import spelt
from oneann.numbers.real import Real
from oneann.support.display import Displayable
from oneann.support.errors import InputError, counted

Outcome = Literal["regular", "not regular", "holds", "fails", "unknown", "error"]
TRUTH: Mapping[Outcome, bool] = {
    "regular": True,
    "holds": True,
    "not regular": False,
    "fails": False,
}
_MARKS = {True: "#", False: ".", None: "?"}
_LINE = 100
"""Characters on a line of a terminal."""


class Answer(NamedTuple):
    """What the question gave at one point."""

    verdict: Outcome
    reason: str = ""
    states: int | None = None
    witness_length: int | None = None


@dataclass(frozen=True, slots=True)
class Row:
    constants: Mapping[str, Real]
    verdict: Outcome
    reason: str
    states: int | None
    witness_length: int | None

    @property
    def answer(self) -> bool | None:
        """Whether the language is regular, or the claim holds. None unless that was proved."""
        return TRUTH.get(self.verdict)

    def as_json(self) -> dict[str, Any]:
        keys = "answer", "states", "witness_length", "verdict", "reason"
        values = {name: spelt(value) for name, value in self.constants.items()}
        return values | {key: getattr(self, key) for key in keys}


class SweepRun(NamedTuple):
    """Neighbouring points with one verdict. Nothing is claimed of the values between points."""

    first: Real
    last: Real
    verdict: Outcome
    rows: tuple[Row, ...]

    def __str__(self) -> str:
        return f"{self._points()}: {self.verdict}{_sizes(self.rows)}"

    def _points(self) -> str:
        """A bare "to" is kept for a run of all the integers between its ends."""
        values = [value for row in self.rows for value in row.constants.values()]
        if len(values) <= 2:
            return " and ".join(map(spelt, values))
        ends = f"{spelt(self.first)} to {spelt(self.last)}"
        if not self.first % 1 and all(high - low == 1 for low, high in pairwise(values)):
            return ends
        return f"{len(values):,} points from {ends}"


@dataclass(frozen=True, repr=False)
class Sweep(Displayable):
    """The rows ascend by their constants, and the last constant varies fastest."""

    names: tuple[str, ...]
    rows: tuple[Row, ...]

    @property
    def runs(self) -> list[SweepRun]:
        if len(self.names) != 1:
            raise InputError("only a sweep over one constant has runs")
        [name] = self.names
        groups = (tuple(rows) for _, rows in groupby(self.rows, lambda row: row.verdict))
        return [
            SweepRun(g[0].constants[name], g[-1].constants[name], g[0].verdict, g) for g in groups
        ]

    def values(self, name: str) -> list[Real]:
        """The values that one constant took, in ascending order."""
        return list(dict.fromkeys(row.constants[name] for row in self.rows))

    def __str__(self) -> str:
        lines = self._run_lines() if len(self.names) == 1 else [*self._map(), self._counts()]
        for verdict in "unknown", "error":
            if row := next((row for row in self.rows if row.verdict == verdict), None):
                place = ", ".join(f"{name} = {spelt(x)}" for name, x in row.constants.items())
                lines.append(f"first {verdict}, at {place}: {row.reason}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Sweep over {', '.join(self.names)}: {self._counts()}>"

    def as_json(self) -> dict[str, Any]:
        return {"rows": [row.as_json() for row in self.rows]}

    def _counts(self) -> str:
        counts = Counter(row.verdict for row in self.rows).most_common()
        parts = "; ".join(f"{verdict} at {count:,}" for verdict, count in counts)
        return f"{counted(len(self.rows), 'point')}: {parts}"

    def _run_lines(self) -> list[str]:
        runs = list(map(str, self.runs))
        line = f"{self.names[0]} = {'; '.join(runs)}"
        return [line] if len(line) <= _LINE else [f"{self.names[0]} = {run}" for run in runs]

    def _map(self) -> list[str]:
        """One character a point, if two constants vary and a terminal has room."""
        if len(self.names) != 2:
            return []
        across, up = (list(map(spelt, self.values(name))) for name in self.names)
        margin = max(map(len, [*up, self.names[1]]))
        if margin + 1 + len(across) > _LINE or len(up) > _LINE // 2:
            return []
        marks = ["!" if row.verdict == "error" else _MARKS[row.answer] for row in self.rows]
        key = {mark: row.verdict for mark, row in zip(marks, self.rows, strict=True)}
        lines = [f"{y:>{margin}} {''.join(marks[i :: len(up)])}" for i, y in enumerate(up)]
        return [
            f"{self.names[1]:>{margin}}",
            *reversed(lines),
            f"{'':{margin}} {self.names[0]} = {across[0]} to {across[-1]}",
            "   ".join(f"{mark} {verdict}" for mark, verdict in sorted(key.items())),
        ]


def _sizes(rows: Iterable[Row]) -> str:
    """The range of the DFAs' sizes, if each is known."""
    sizes = [row.states or 0 for row in rows]
    if not min(sizes):
        return ""
    return ", " + f"{min(sizes):,} to " * (min(sizes) < max(sizes)) + counted(max(sizes), "state")
