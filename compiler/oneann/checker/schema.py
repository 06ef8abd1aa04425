"""The one schema of proofs about regularity: the key `kind`, and then their fields in order.

The saved format departs from that in five ways, which are all here. The alphabet is left out, and
letters go by name. Two fields have other keys. An escaping remainder is repeated as `point`. A cut
language's keys stand among the proof's own. A sample of one letter has a short form.
"""

from collections.abc import Container
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

import msgspec

from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.letters import Alphabet, Word
from oneann.frontend.json_forms import BASIC_FORMS, JsonForm, JsonForms, form_of, object_form
from oneann.middle.enclosures import Sample
from oneann.middle.exact_points import Place
from oneann.middle.moves import LetterNumber
from oneann.numbers.real import Real
from oneann.support.errors import InputError, quoted

_KEYS = {"suffix": "word", "of_reversal": "reversed"}
_COMPARISONS = "below", "at_most", "at_least", "above"


@dataclass(frozen=True, repr=False)
class ArgumentRecord:
    """A value that a certificate can hold. To rename a field is to change the saved format."""

    kind: ClassVar[str]

    def as_json(self) -> dict[str, Any]:
        """Plain data, which `proof_json` reads back."""
        values = {_KEYS.get(name, name): value for name, value in vars(self).items()}
        if cut := values.get("language"):
            values |= {"base": cut.base, "digits": cut.digits, cut.comparison: cut.threshold}
        values |= {"kind": self.kind, "point": _escaping_point(values)}
        data: dict[str, Any] = self._form(values, values.get("alphabet", ())).write(values)
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any], alphabet: Alphabet) -> Self:
        """Raises InputError or msgspec.ValidationError."""
        form = cls._form(data, alphabet)
        values = form.read(msgspec.convert(data, form.shape)) | {"alphabet": alphabet}
        if values.get("point") != _escaping_point(values):
            raise InputError("the point is not the remainder that escapes")
        if "digits" in values:
            bounds = {key: values[key] for key in _COMPARISONS if key in values}
            values["language"] = CutLanguage(values["base"], values["digits"], **bounds)
        return cls(**{each.name: values[_KEYS.get(each.name, each.name)] for each in fields(cls)})

    @classmethod
    def _form(cls, keys: Container[str], alphabet: Alphabet) -> JsonForm:
        """The JSON form of this kind of record. `keys` tell which comparison a cut language has."""
        given, members = _forms(alphabet), {"kind": JsonForm(Literal[cls.kind])}
        text = JsonForm(str, str)
        for each in sorted(fields(cls), key=lambda each: each.kw_only is True):
            if each.name in ("escape", "divergence"):
                members["point"] = given[Real]
            if each.name == "language":  # it reads its own numbers
                digits = JsonForm(
                    dict[str, str], lambda d: {x: str(digit) for x, digit in d.items()}
                )
                members |= {"base": text, "digits": digits}
                members |= {key: text for key in _COMPARISONS if key in keys}
            elif each.name != "alphabet":
                members[_KEYS.get(each.name, each.name)] = form_of(each.type, given)
        return object_form(members)


def _escaping_point(values: dict[str, Any]) -> Real | None:
    escape = values["divergence"].escape if "divergence" in values else values.get("escape")
    return None if escape is None else escape.remainder


def _forms(alphabet: Alphabet) -> JsonForms:
    positions = {letter: position for position, letter in enumerate(alphabet)}

    def position(letter: str) -> int:
        if letter not in positions:
            raise InputError(f"{quoted(letter)} is not in the alphabet")
        return positions[letter]

    def write_sample(sample: Sample) -> list[Any]:
        word = [alphabet[letter] for letter in sample.letters]
        is_one_step = len(word) == sample.times == 1
        return [sample.parent, *word] if is_one_step else [sample.parent, word, sample.times]

    def read_sample(entry: list[Any]) -> Sample:
        if len(entry) == 2:
            parent, letter = msgspec.convert(entry, tuple[int, str])
            return Sample(parent, (position(letter),))
        parent, word, times = msgspec.convert(entry, tuple[int, Word, int])
        return Sample(parent, tuple(map(position, word)), times)

    pair = form_of(tuple[int, Real])
    return {
        **BASIC_FORMS,
        LetterNumber: JsonForm(str, alphabet.__getitem__, position),
        Sample: JsonForm(list[Any], write_sample, read_sample),
        Place: pair._replace(read=lambda data: Place(*pair.read(data))),
    }
