"""Rechecks a certificate from nothing but itself, with no search.

Sets of states and runs share only the reading of the source with the verifier. Other evidence also
trusts the lowering and the constructions on finite automata, which are loaded only for it.
"""

from oneann.checker import certificate as file
from oneann.checker.claim_check import check_break, check_inductive
from oneann.checker.statement import Statement
from oneann.support.limits import Budget, Limits


def recheck(certificate: file.Certificate, statement: Statement, limits: Limits) -> None:
    """Raises InvalidProofError, InputError for what is malformed, or LimitError."""
    budget = Budget(limits, "checking the certificate")
    match statement.claim, certificate.lemmas, certificate.evidence:
        case file.SignalClaim(holds=True), [], file.OnProgram() as found:
            check_inductive(statement.question.program, statement.question.monitor, found, budget)
        case file.SignalClaim(holds=False), [], file.Witness() as witness:
            check_break(statement, witness, budget)
        case _:
            from oneann.checker.language_check import check_by_automata

            check_by_automata(certificate, statement, budget)
