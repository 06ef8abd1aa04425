"""Proving or refuting a claim about the signals of a model or a network."""

from contextlib import suppress
from dataclasses import replace
from itertools import compress

from frozendict import frozendict

from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.alphabets import first_letter
from oneann.machines.programs.execution import Execution
from oneann.machines.programs.program import Program, Range
from oneann.support.errors import LimitError
from oneann.support.limits import Limits
from oneann.support.progress import Clock
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.findings import Finding, Known, conclusion
from oneann.verifier.policy import program_strategies
from oneann.verifier.single_precision import in_float32
from oneann.verifier.verdict import Verdict


def settle(claim: str, question: Question, limits: Limits, clock: Clock | None = None) -> Verdict:
    """Give a clock if the time limit has begun already."""
    known = Known()
    affine = AffineQuestion(question, known)
    finding, is_final, obstacle = conclusion(program_strategies(affine), known, limits, clock=clock)
    if finding is None:
        return Verdict(claim, None, str(obstacle), agree_up_to=known.cleared)
    if finding.run is None:
        return Verdict(claim, True, finding.method, evidence=finding)
    verdict = _refuted(claim, question.program, finding, None if is_final else known.cleared)
    return replace(verdict, float32=in_float32(affine, finding.run, limits))


def settle_one_step(
    claim: str, question: Question, limits: Limits, clock: Clock | None = None
) -> Verdict:
    """For a monitor that ends after one step. The first run that comes to hand mostly breaks it."""
    run = Run([first_letter(question.program)])
    with suppress(LimitError):  # a test stayed in doubt
        if question.is_broken_by(run):
            return _refuted(claim, question.program, Finding(run, "by trying it"), None)
    return settle(claim, question, limits, clock)


def settle_from_the_start(
    claim: str, question: Question, start: Question, limits: Limits, clock: Clock
) -> Verdict:
    """Both questions take a step to show a broken start, but its witness is the empty word."""
    at_start = settle_one_step(claim, start, limits, clock)
    if at_start.holds is False:
        return _at_the_start(at_start)
    verdict = settle(claim, question, limits, clock)
    if at_start.holds or verdict.holds:
        return verdict
    with suppress(LimitError):
        if verdict.witness and start.is_broken_by(
            Run(verdict.evidence.run.letters[:1], verdict.constants)
        ):
            return _at_the_start(verdict)
    return replace(verdict, shortest=False if verdict.witness else None, agree_up_to=None)


def _at_the_start(verdict: Verdict) -> Verdict:
    return replace(
        verdict,
        reason="found at the start",
        witness=(),
        shortest=True,
        agree_up_to=None,
        float32=None,
    )


def ending_at_a_fault(verdict: Verdict, program: Program) -> Verdict:
    """A witness of a source with this program ends at its first fault, if it has one."""
    if not (program.faults and verdict.witness):
        return verdict
    letters, bits = verdict.evidence.run.letters, [fault.bit for fault in program.faults]
    start = Run(letters, verdict.constants).start(program)
    for time, row in enumerate(Execution(replace(program, faults=()), start).run(letters, bits), 1):
        for fault in compress(program.faults, row):
            return replace(
                verdict, witness=verdict.witness[:time], fault=str(fault.error), float32=None
            )
    return verdict


def _refuted(claim: str, program: Program, finding: Finding, cleared: int | None) -> Verdict:
    """`cleared` is None for a shortest witness."""
    assert finding.run is not None
    starts = zip(program.variables, finding.run.start(program), strict=True)
    return Verdict(
        claim,
        False,
        f"found {finding.method}",
        witness=_spelt(program, finding.run),
        agree_up_to=cleared,
        shortest=cleared is None,
        constants=frozendict({v.name: value for v, value in starts if isinstance(v.start, Range)}),
        alphabet=_short_letters(program),
        evidence=finding,
    )


def _spelt(program: Program, run: Run) -> tuple[str, ...]:
    texts = {letter: program.spelt(letter) for letter in set(run.letters)}
    return tuple(texts[letter] for letter in run.letters)


def _short_letters(program: Program) -> tuple[str, ...] | None:
    """The alphabet of a program with one input, whose words may need no commas."""
    domains = [each.domain for each in program.inputs]
    return domains[0] if len(domains) == 1 and not isinstance(domains[0], Range) else None
