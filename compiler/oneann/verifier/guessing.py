"""The DFA of a model: guess it from points, prove the guess as an equivalence, and learn from the
witness if it is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from operator import ne

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.minimize import minimize
from oneann.backend.analysis.regularity import Settled
from oneann.domains.affine.observations import Observations
from oneann.machines.claims.constructions import against_dfa
from oneann.machines.claims.question import Question, Run
from oneann.middle.claim_forms import Form
from oneann.middle.lowering import RangeSearch
from oneann.support.errors import LimitError, counted
from oneann.support.limits import Budget, Limits
from oneann.support.strategies import Strategy, Turns, first_answer
from oneann.verifier.affine_question import AffineQuestion
from oneann.verifier.findings import ACTIVITY, Finding, Known
from oneann.verifier.policy import program_strategies


def by_guessing(model: Language, limits: Limits) -> Settled:
    """Raises LimitError. The guesses and their refutations share one budget, and the proof of the
    last has all the limits, as an `equiv` has."""
    program, budget = Form(model).program, Budget(limits, "guessing")
    assert program, "a model has a step program"
    observations = Observations(program, model.alphabet, budget)
    dfa = minimize(observations.guess())
    while True:
        guess = f"a guess of {counted(len(dfa), 'state')}"
        question = Question(*against_dfa(program, dfa, ne), partial(_differ, model, dfa))
        try:
            finding, spent = _proof_or_witness(question, limits)
        except LimitError as error:
            cause = f"{guess} was neither proved nor refuted, for {error.cause}"
            raise LimitError(cause, error.limits) from None
        if finding.run is None:
            assert dfa.is_accepting(dfa.start) == program.accepts_empty, "no step judges that word"
            return Settled(model, dfa, RangeSearch(), proof=finding)
        try:
            budget.spend(spent)
            observations.learn(finding.run.word)
            dfa = minimize(observations.guess())
        except LimitError as error:
            wrong = f"{guess} is wrong on a word of {counted(len(finding.run.word), 'letter')}"
            raise LimitError(f"{wrong}, and {error.cause}", error.limits) from None


def _differ(model: Language, dfa: Dfa, run: Run) -> bool:
    return model.accepts_numbers(run.word) != dfa.accepts_numbers(run.word)


def _proof_or_witness(question: Question, limits: Limits) -> tuple[Finding, int]:
    """A proof or any witness, shortest or not, and the steps that the search took."""
    known, budgets = Known(), list[Turns]()
    strategies = program_strategies(AffineQuestion(question, known))

    def hasty(strategy: Strategy[Finding]) -> Strategy[Finding]:
        def search(turns: Turns) -> Iterator[Finding | None]:
            budgets.append(turns)
            return (finding or known.best for finding in strategy.search(turns))

        return replace(strategy, search=search)

    try:
        finding = first_answer(map(hasty, strategies), limits, ACTIVITY)
    except LimitError:
        if known.best is None:
            raise
        finding = known.best
    return finding, sum(turns.spent for turns in budgets)
