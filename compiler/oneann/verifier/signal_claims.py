"""Proving or refuting a claim about the signals of a model or a network."""

from frozendict import frozendict

from oneann.machines.claims.question import Question, Run
from oneann.machines.programs.program import Program, Range
from oneann.support.limits import Limits
from oneann.verifier.findings import Known, conclusion
from oneann.verifier.policy import program_strategies
from oneann.verifier.verdict import Verdict


def settle(claim: str, question: Question, limits: Limits) -> Verdict:
    known, program = Known(), question.program
    finding, is_final, obstacle = conclusion(program_strategies(question, known), known, limits)
    if finding is None:
        return Verdict(claim, None, str(obstacle), agree_up_to=known.cleared)
    if finding.run is None:
        return Verdict(claim, True, finding.method, evidence=finding)
    starts = zip(program.variables, finding.run.start(program), strict=True)
    return Verdict(
        claim,
        False,
        f"found {finding.method}",
        witness=_spelt(program, finding.run),
        agree_up_to=None if is_final else known.cleared,
        shortest=is_final,
        constants=frozendict({v.name: value for v, value in starts if isinstance(v.start, Range)}),
        alphabet=_short_letters(program),
    )


def _spelt(program: Program, run: Run) -> tuple[str, ...]:
    texts = {letter: program.spelt(letter) for letter in set(run.letters)}
    return tuple(texts[letter] for letter in run.letters)


def _short_letters(program: Program) -> tuple[str, ...] | None:
    """The alphabet of a program with one input, whose words may need no commas."""
    domains = [each.domain for each in program.inputs]
    return domains[0] if len(domains) == 1 and not isinstance(domains[0], Range) else None
