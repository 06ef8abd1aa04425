"""Claims about the signals of a model or a network."""

from typing import overload

from oneann.api.certifying import certify, check_certificate_name
from oneann.api.sources import Settings, Source, check_used, template
from oneann.automata.languages.language import unwrapped
from oneann.frontend.claim_text import Claim
from oneann.frontend.storage import PathLike
from oneann.machines.models.constants import converted, definition, resolve
from oneann.machines.programs.program import Range
from oneann.machines.system import System
from oneann.numbers.real import Real
from oneann.support.errors import InputError, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit
from oneann.verifier.bounds import Bounds, bounds
from oneann.verifier.signal_claims import settle
from oneann.verifier.verdict import Verdict


@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    never: str,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict: ...
@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    always: str,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict: ...
@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Bounds: ...
@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    never: str | None,
    always: str | None,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict | Bounds: ...
def verify(
    source: Source,
    limits: Limits = DEFAULT_LIMITS,
    *,
    never: str | None = None,
    always: str | None = None,
    constants: Settings | None = None,
    certificate: PathLike | None = None,
) -> Verdict | Bounds:
    """Prove a claim about every run, or give a run that breaks it.

    `never` is a pattern of conditions, and `always` is one condition. With neither, it bounds each
    signal. `constants` overrides the source's, and may add some that only the claim uses.
    """
    check_certificate_name(certificate)
    claim = None if never is None and always is None else Claim(never, always)
    read, given = template(source), constants or {}
    if given:
        check_used(given, [read], claim.names if claim else ())
    if not isinstance(system := unwrapped(read.make(given)), System):
        raise InputError(
            f"{read.path or system.description}: verify needs a model or a network, which has "
            "signals. For a claim about a language, use subset"
        )
    program = system.program
    if claim is None:
        with time_limit(limits.timeout):
            found = bounds(program, limits)
        certify(certificate, found, [system], limits)
        return found
    own = {name: given[name] for name in given.keys() - read.uses(given)} if given else {}
    if clash := own.keys() & program.signals.keys():
        raise InputError(f"{quoted(min(clash))} is a signal, and only a constant can be set")
    values: dict[str, Real | Range] = {}
    if own:
        fixed, ranges, _ = resolve(converted("constants", {**program.constants, **own}, definition))
        values = {**fixed, **ranges}
    verdict = settle(str(claim), claim.question(program, values, limits), limits)
    added = {name: value for name, value in values.items() if name not in program.constants}
    certify(certificate, verdict, [system], limits, claim, added)
    return verdict
