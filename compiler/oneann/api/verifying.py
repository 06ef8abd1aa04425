"""Claims about the signals of a model or a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any, overload

from oneann.api.certifying import certify, check_certificate_name
from oneann.api.sources import Settings, Source, Template, check_used, template
from oneann.automata.languages.language import unwrapped
from oneann.frontend.claim_text import Claim, ClaimTexts, read_claims
from oneann.frontend.storage import PathLike
from oneann.machines.claims.monitor import BROKEN
from oneann.machines.claims.question import Question
from oneann.machines.models.constants import converted, definition, resolve
from oneann.machines.programs.program import Program, Range
from oneann.machines.system import System
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit
from oneann.verifier.bounds import bounds
from oneann.verifier.scope import Scope, scope_of
from oneann.verifier.signal_claims import settle
from oneann.verifier.spans import Bounds
from oneann.verifier.vacuity import vacuity_search
from oneann.verifier.verdict import Verdict, Verdicts

_MOMENT = 0.001
"""Seconds: what is left of a time limit that has run out, for a limit must be positive."""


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
    never: ClaimTexts = ...,
    always: ClaimTexts = ...,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict | Verdicts | Bounds: ...
def verify(
    source: Source,
    limits: Limits = DEFAULT_LIMITS,
    *,
    never: ClaimTexts = None,
    always: ClaimTexts = None,
    constants: Settings | None = None,
    certificate: PathLike | None = None,
) -> Verdict | Verdicts | Bounds:
    """Prove a claim about every run, or give a run that breaks it.

    `never` is a pattern of conditions, and `always` is one condition. Either may be a list, or a
    dict by name. One text gives a `Verdict`, and anything more `Verdicts`. With neither, it bounds
    each signal. `constants` overrides the source's, and may add some that only claims use.
    """
    claims = read_claims(never, always)
    given = [texts for texts in (never, always) if texts is not None]
    if given and not claims:
        raise InputError("the list of claims is empty")
    found = verify_claims(source, claims, limits, constants or {}, certificate)
    is_one_text = len(given) == 1 and isinstance(given[0], str)
    return Verdicts((found,)) if isinstance(found, Verdict) and not is_one_text else found


def verify_claims(
    source: Source,
    claims: Sequence[Claim],
    limits: Limits,
    given: Settings,
    certificate: PathLike | None = None,
) -> Verdict | Verdicts | Bounds:
    """The bounds if there is no claim, and a `Verdict` if there is one. Each has all the limits."""
    check_certificate_name(certificate)
    if certificate is not None and len(claims) > 1:
        raise InputError(
            f"a certificate holds one claim, and there are {len(claims):,}: verify each by itself"
        )
    read = template(source)
    check_used(given, [read], {name for claim in claims for name in claim.names} if given else ())
    try:
        with time_limit(limits.timeout):
            system = unwrapped(read.make(given))
    except LimitError as error:
        if not claims:
            raise
        undecided = tuple(Verdict(str(x), None, str(error), name=x.name) for x in claims)
        return Verdicts(undecided) if len(claims) > 1 else undecided[0]
    if not isinstance(system, System):
        raise InputError(
            f"{read.path or system.description}: verify needs a model or a network, which has "
            "signals. For a claim about a language, use subset"
        )
    program = system.program
    if not claims and getattr(system, "claims", None):
        raise InputError("the model's [claims] are not checked yet: give --always or --never")
    if not claims:
        with time_limit(limits.timeout):
            found = bounds(program, limits)
        certify(certificate, found, [system], limits)
        return found
    added = _added_constants(read, program, given)
    scope = scope_of(program, given, added)

    def ask(claim: Claim) -> Question:
        return claim.question(program, added, limits)

    # A slip in the last claim is reported before the search for the first.
    searches = [_prepared(claim, ask, scope, limits) for claim in claims]
    if len(claims) > 1:
        return Verdicts(tuple(search() for search in searches))
    verdict = searches[0]()
    certify(certificate, verdict, [system], limits, claims[0], added)
    return verdict


def _added_constants(
    read: Template, program: Program, given: Settings
) -> Mapping[str, Real | Range]:
    """The values of those that only claims use."""
    own = {name: given[name] for name in given.keys() - read.uses(given)} if given else {}
    if clash := own.keys() & program.signals.keys():
        raise InputError(f"{quoted(min(clash))} is a signal, and only a constant can be set")
    if not own:
        return {}
    fixed, ranges, _ = resolve(converted("constants", {**program.constants, **own}, definition))
    values: dict[str, Real | Range] = {**fixed, **ranges}
    return {name: x for name, x in values.items() if name not in program.constants}


def _prepared(
    claim: Claim, ask: Callable[[Claim], Question], scope: Scope, limits: Limits
) -> Callable[[], Verdict]:
    """Builds the claim's question now, and gives the search. The time limit is for the two."""
    started = monotonic()
    try:
        with time_limit(limits.timeout):
            question = ask(claim)
    except LimitError as error:
        return partial(Verdict, str(claim), None, str(error), name=claim.name, scope=scope)
    if claim.option == "never" and BROKEN not in question.monitor.targets:
        with claim.located():
            raise InputError(
                f"{quoted(claim.text)} matches no stretch of one step or more, so it would hold "
                "of any source. To say that a is never true, write [a]"
            )
    left = _after(limits, started)

    def search() -> Verdict:
        started = monotonic()
        verdict = settle(str(claim), question, left)
        found: dict[str, Any] = {"name": claim.name, "scope": scope}
        if verdict.holds:
            found["find_unchanging"] = vacuity_search(claim, ask, _after(left, started))
        elif limits.timeout:  # the advice names the limit that the user set
            found["reason"] = verdict.reason.replace(
                f"(now {left.timeout:g} seconds)", f"(now {limits.timeout:g} seconds)"
            )
        return replace(verdict, **found)

    return search


def _after(limits: Limits, started: float) -> Limits:
    """With the time that is left."""
    if limits.timeout is None:
        return limits
    return replace(limits, timeout=max(limits.timeout - (monotonic() - started), _MOMENT))
