"""Claims about the signals of a model or a network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, TypeAlias, overload

from oneann.api.certifying import Stated, certify, check_certificate_name
from oneann.api.sources import Settings, Source, Template, check_used, template
from oneann.automata.languages.language import unwrapped
from oneann.automata.languages.letters import show_word
from oneann.frontend.claim_reader import ClaimReader, Terms, assumed_names, starts_of, unclaimed
from oneann.frontend.claim_text import Claim, ClaimTexts, read_claims
from oneann.frontend.storage import PathLike
from oneann.machines.claims.question import Question
from oneann.machines.models.array_constants import plain_number
from oneann.machines.models.constants import converted, definition, resolve
from oneann.machines.models.model import Model
from oneann.machines.programs.program import Program, Range
from oneann.machines.system import System
from oneann.numbers.real import Real
from oneann.support.errors import InputError, LimitError, quoted
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import Clock
from oneann.verifier.bounds import bounds
from oneann.verifier.scope import scope_of
from oneann.verifier.signal_claims import (
    ending_at_a_fault,
    settle,
    settle_from_the_start,
    settle_one_step,
)
from oneann.verifier.spans import Bounds
from oneann.verifier.vacuity import vacuity_search
from oneann.verifier.verdict import Verdict, Verdicts

Assumptions: TypeAlias = str | Iterable[str] | None


@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    never: str,
    assume: Assumptions = ...,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict: ...
@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    always: str,
    assume: Assumptions = ...,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict: ...
@overload
def verify(
    source: Source,
    limits: Limits = ...,
    *,
    bounds: Literal[True],
    assume: Assumptions = ...,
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
    bounds: bool = ...,
    assume: Assumptions = ...,
    constants: Settings | None = ...,
    certificate: PathLike | None = ...,
) -> Verdict | Verdicts | Bounds: ...
def verify(
    source: Source,
    limits: Limits = DEFAULT_LIMITS,
    *,
    never: ClaimTexts = None,
    always: ClaimTexts = None,
    bounds: bool = False,
    assume: Assumptions = None,
    constants: Settings | None = None,
    certificate: PathLike | None = None,
) -> Verdict | Verdicts | Bounds:
    """Prove a claim about every run, or give a run that breaks it.

    `never` is a pattern of conditions, and `always` is one condition. Either may be a list, or a
    dict by name. One text gives a `Verdict`, and anything more `Verdicts`. With neither, it checks
    a model's own claims. If there are none, or with `bounds`, it bounds each signal. Only the runs
    count that meet `assume` at every step. `constants` overrides the source's, and may add some
    that only claims use.
    """
    claims = read_claims(never, always)
    given = [texts for texts in (never, always) if texts is not None]
    if given and not claims:
        raise InputError("the list of claims is empty")
    found = verify_claims(
        source, claims, limits, constants or {}, certificate, read_assumptions(assume), bounds
    )
    is_one_text = len(given) == 1 and isinstance(given[0], str)
    return Verdicts((found,)) if isinstance(found, Verdict) and not is_one_text else found


def read_assumptions(assume: Assumptions) -> tuple[str, ...]:
    if assume is None:
        return ()
    return (
        tuple(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else (assume,)
    )


def verify_claims(
    source: Source,
    claims: Sequence[Claim],
    limits: Limits,
    given: Settings,
    certificate: PathLike | None = None,
    assume: Sequence[str] = (),
    wants_bounds: bool = False,
) -> Verdict | Verdicts | Bounds:
    """With no claim it takes the model's own, and without those gives the bounds. One claim gives a
    `Verdict`. Each has all the limits, and the time of reading the source counts against each."""
    check_certificate_name(certificate)
    if claims and wants_bounds:
        raise InputError("the bounds take the place of claims: ask for one or the other")
    clock, names = Clock(limits.timeout), assumed_names(assume)
    try:
        with clock.running():
            read = template(source)
            claims = claims or ([] if wants_bounds else read.claims)
            check_used(given, [read], names.union(*(claim.names for claim in claims if given)))
            runs = _CountedRuns(read, given, assume, limits)
    except LimitError as error:
        if not claims:
            raise
        return _together([Verdict(str(x), None, str(error), name=x.name) for x in claims])
    if not claims:
        with clock.running():
            found = runs.bounds()
        certify(certificate, found, [runs.system], limits, [runs.stated(None)])
        return found
    check_certificate_name(certificate, len(claims))
    # A slip in the last claim is reported before the search for the first.
    searches = [runs.prepared(claim, replace(clock)) for claim in claims]
    answer = _together([search() for search in searches])
    if certificate is not None:
        certify(certificate, answer, [runs.system], limits, list(map(runs.stated, claims)))
    return answer


def _together(verdicts: Sequence[Verdict]) -> Verdict | Verdicts:
    return Verdicts(tuple(verdicts)) if len(verdicts) > 1 else verdicts[0]


class _CountedRuns:
    """The runs of a source that meet the assumptions. At least one of them has a step."""

    def __init__(
        self, read: Template, given: Settings, assume: Sequence[str], limits: Limits
    ) -> None:
        if not isinstance(system := unwrapped(read.make(given)), System):
            raise InputError(
                f"{read.path or system.description}: verify needs a model or a network, which has "
                "signals. For a claim about a language, use subset"
            )
        self.system, self._program, self._limits = system, system.program, limits
        self._added = _added_constants(read, self._program, given)
        self._terms = Terms(assume, starts_of(system))
        own = [system.assume] if isinstance(system, Model) and system.assume is not None else []
        self._scope = scope_of(self._program, given, self._added, [*own, *assume])
        if self._scope.assume:
            first = ClaimReader(self._program, self._added, self._terms).first_step_question()
            if first and settle_one_step("no first step counts", first, limits).holds:
                assumed = " and ".join(map(quoted, self._scope.assume))
                raise InputError(f"assume: no first step meets {assumed}, so no run would count")

    def bounds(self) -> Bounds:
        program, limits = self._program, self._limits
        if program.faults:
            question = unclaimed(program, self._added, self._terms.assume)
            safe = ending_at_a_fault(settle("no run is in error", question, limits), program)
            if not safe.holds:
                if not safe.witness:
                    raise LimitError(f"{program.faults[0].error} is not ruled out: {safe.reason}")
                word = show_word(safe.witness, safe.alphabet)
                raise InputError(f"{safe.fault}, at the end of the word {word}")
        question = unclaimed(replace(program, faults=()), self._added, self._terms.assume)
        with_signals = replace(question.program, signals=program.signals)
        return bounds(question._replace(program=with_signals), limits)

    def stated(self, claim: Claim | None) -> Stated:
        start = bool(claim and claim.covers_the_start(self._program, self._added, self._terms))
        return Stated(claim, self._added, self._terms.assume, start)

    def _ask(self, claim: Claim) -> Question:
        return claim.question(self._program, self._added, self._limits, self._terms)

    def prepared(self, claim: Claim, clock: Clock) -> Callable[[], Verdict]:
        """Builds the claim's question now, and gives the search. The clock runs for the two."""
        labelled, limits = partial(replace, name=claim.name, scope=self._scope), self._limits
        try:
            with clock.running():
                question = self._ask(claim)
                start = claim.start_question(self._program, self._added, self._terms)
        except LimitError as error:
            return partial(labelled, Verdict(str(claim), None, str(error)))

        def search() -> Verdict:
            if start:
                verdict = settle_from_the_start(str(claim), question, start, limits, clock)
            else:
                verdict = settle(str(claim), question, limits, clock)
            if verdict.holds:
                unchanging = vacuity_search(claim, self._ask, limits, clock)
                verdict = replace(verdict, find_unchanging=unchanging)
            return labelled(ending_at_a_fault(verdict, self._program))

        return search


def _added_constants(
    read: Template, program: Program, given: Settings
) -> Mapping[str, Real | Range]:
    """The values of those that only claims use."""
    own = {name: given[name] for name in given.keys() - read.uses(given)} if given else {}
    if clash := own.keys() & program.signals.keys():
        raise InputError(f"{quoted(min(clash))} is a signal, and only a constant can be set")
    if not own:
        return {}
    numbers = {**program.constants, **{name: plain_number(x) for name, x in own.items()}}
    fixed, ranges, _ = resolve(converted("constants", numbers, definition))
    values: dict[str, Real | Range] = {**fixed, **ranges}
    return {name: x for name, x in values.items() if name not in program.constants}
