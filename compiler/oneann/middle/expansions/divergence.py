"""The proof that a number is not quasi-periodic, as a value. It imports no search."""

from dataclasses import dataclass
from typing import Any

from oneann.frontend.json_forms import form_of
from oneann.middle.expansions.escape_proof import Escape
from oneann.numbers.intervals import Interval
from oneann.numbers.real import Real
from oneann.support.display import Displayable


@dataclass(frozen=True, repr=False)
class Divergence(Displayable):
    """A proof that a number is not quasi-periodic."""

    prefix: tuple[Real, ...]
    """The digits that lead to the escaping remainder."""
    escape: Escape
    covered: Interval
    """It holds that remainder, and its own images under the digits cover it."""

    def __repr__(self) -> str:
        return f"<Divergence: the remainder {self.escape.remainder} never recurs>"

    def __str__(self) -> str:
        return f"the remainder {self.escape.remainder} never recurs: {self.escape.reason}"

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = form_of(Divergence).write(self)
        return data
