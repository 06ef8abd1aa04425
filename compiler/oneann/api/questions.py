"""The question of a sweep, as a value that can be sent to a machine without our files."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from math import inf
from time import monotonic
from typing import Any, Literal, cast, get_args

from oneann.api.classifying import classify
from oneann.api.comparing import equivalent, subset
from oneann.api.compiling import compile
from oneann.api.sources import (
    Settings,
    Source,
    check_used,
    dumps,
    is_pattern,
    load,
    load_pair,
    template,
)
from oneann.api.verifying import verify_claims
from oneann.checker.proofs import NotRegularError
from oneann.frontend.claim_reader import assumed_names
from oneann.frontend.claim_text import Claim
from oneann.frontend.storage import read_bytes
from oneann.machines.models.array_constants import FloatArray
from oneann.machines.models.constants import converted
from oneann.machines.models.model import constant_definition
from oneann.support.errors import InputError, LimitError, counted, quoted, unknown
from oneann.support.limits import Limits
from oneann.sweeps.axes import Point
from oneann.sweeps.results import Answer, Outcome
from oneann.verifier.verdict import Verdict, Verdicts

Command = Literal["classify", "compile", "verify", "equiv", "subset"]
COMMANDS: tuple[Command, ...] = get_args(Command)

_REGULAR: Mapping[bool | None, Outcome] = {True: "regular", False: "not regular", None: "unknown"}
_HOLDS: Mapping[bool | None, Outcome] = {True: "holds", False: "fails", None: "unknown"}


class SweepQuestion:
    """Its sources are read once, when it is made. Call it with a point."""

    def __init__(
        self,
        command: Command,
        sources: Sequence[Source],
        reading: Mapping[str, Any],
        claims: Sequence[Claim],
        constants: Settings,
        varied: Sequence[str],
        limits: Limits,
        assume: Sequence[str] = (),
    ) -> None:
        _check_arguments(command, len(sources), bool(claims or assume))
        if both := [name for name in varied if name in constants]:
            raise InputError(f"{quoted(both[0])} is both set and varied")
        self._command, self._reading, self._assume = command, reading, assume
        self._constants = converted("constants", constants, constant_definition)
        self._varied, self._limits = varied, limits
        # A pattern stays text, because it takes its alphabet from the other source.
        self._sources: list[Source] = [
            x if is_pattern(x) else template(x, **reading) for x in sources
        ]
        if command == "verify" and not claims:
            claims = [] if is_pattern(self._sources[0]) else self._sources[0].claims
            if not claims:
                raise InputError(
                    "a sweep of verify needs a claim: give --never or --always, or put [claims] "
                    "in the model"
                )
        self.claims = claims
        check_used(
            {**self._constants, **dict.fromkeys(varied, "0")},
            [source for source in self._sources if not is_pattern(source)],
            assumed_names(assume).union(*(claim.names for claim in claims)),
        )

    def fingerprint(self, covers_the_start: bool = True) -> str:
        """It covers all that could change an answer. Limits can only leave one open.

        Up to 0.3.0, `always` did not cover the start, which makes it another question.
        """
        digest = sha256()
        for source in self._sources:
            if is_pattern(source):
                content = source.encode(errors="surrogatepass")
            elif source.path:
                content = read_bytes(source.path)
            else:
                content = dumps(source.content, "json").encode()
            digest.update(sha256(content).digest())
        # Saved checksums rest on this form: under each option null, one text, or a list of them.
        texts: dict[str, Any] = {}
        for option in "never", "always":
            own = [claim.text for claim in self.claims if claim.option == option]
            texts[option] = own[0] if len(own) == 1 else own or None
        texts |= {"start": True} if covers_the_start and texts["always"] else {}
        texts |= {"assume": self._assume} if self._assume else {}
        settings = self._reading, texts, self._constants
        asked = [self._command, self._varied, settings]
        digest.update(json.dumps(asked, sort_keys=True, default=FloatArray.written).encode())
        return digest.hexdigest()

    def __call__(self, point: Point) -> Answer:
        """A point that ran out of time while a library was being loaded gets its time again."""
        modules, started = len(sys.modules), monotonic()
        try:
            answer = self._answer(
                {**self._constants, **dict(zip(self._varied, point, strict=True))}
            )
        except LimitError as error:
            answer = Answer("unknown", str(error))
        is_late = answer.verdict == "unknown" and monotonic() - started > (
            self._limits.timeout or inf
        )
        return self(point) if is_late and len(sys.modules) > modules else answer

    def _answer(self, constants: Settings) -> Answer:
        first, limits = self._sources[0], self._limits
        if self._command == "classify":
            found = classify(load(first, constants=constants), limits)
            return Answer(_REGULAR[found.regular], found.reason, found.states)
        if self._command == "compile":
            try:
                return Answer("regular", "", len(compile(load(first, constants=constants), limits)))
            except NotRegularError as error:
                return Answer("not regular", error.reason)
        if self._command == "verify":
            verdict = cast(
                Verdict | Verdicts,
                verify_claims(first, self.claims, limits, constants, None, self._assume),
            )
        else:
            a, b = load_pair(first, self._sources[1], constants=constants, **self._reading)
            verdict = (equivalent if self._command == "equiv" else subset)(a, b, limits)
        if isinstance(verdict, Verdicts):
            one = verdict.deciding
            reason = "each claim holds" if one.holds else f"{one.title}: {one.reason}"
            verdict = replace(one, reason=reason)
        length = None if verdict.witness is None else len(verdict.witness)
        return Answer(_HOLDS[verdict.holds], verdict.reason, None, length)


def _check_arguments(command: Command, sources: int, has_claim: bool) -> None:
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    if sources != (wanted := 2 if command in ("equiv", "subset") else 1):
        raise InputError(f"{command} takes {counted(wanted, 'source')}, not {sources}")
    if command != "verify" and has_claim:
        raise InputError("only verify takes a claim or an assumption")
