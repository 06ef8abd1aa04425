"""Reads a proof back from what its `as_json` gave. The data may be anyone's, so this is strict.

It checks only the form. Whether the proof holds is for `argument_check.check` to say.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, get_args

import msgspec

from oneann.automata.languages.letters import Alphabet
from oneann.checker.exact_values import ExactValues
from oneann.checker.finiteness import RegularityProof
from oneann.checker.proofs import Proof
from oneann.checker.schema import ArgumentRecord
from oneann.support.errors import InputError, located, printable

_Kind = TypeVar("_Kind", bound=ArgumentRecord)


def read_proof(data: Any, alphabet: Alphabet) -> Proof | RegularityProof:
    """`data` is decoded JSON, and the alphabet is the language's. Raises InputError."""
    kinds: Sequence[type[Proof | RegularityProof]] = get_args(Proof | RegularityProof)
    return _read(data, kinds, alphabet)


def read_exact_values(data: Any) -> ExactValues:
    """Evidence about guards that are single points, which proves no verdict by itself."""
    return _read(data, [ExactValues], ())


def _read(data: Any, kinds: Sequence[type[_Kind]], alphabet: Alphabet) -> _Kind:
    by_tag = {each.kind: each for each in kinds}
    tagged = msgspec.defstruct("Tagged", [("kind", Literal[tuple(by_tag)])])
    with located("proof"):
        try:
            msgspec.convert(data, tagged)
            return by_tag[data["kind"]].from_json(data, alphabet)
        except msgspec.ValidationError as error:
            raise InputError(printable(str(error))) from None
