"""Checks a proof about regularity against a register automaton, in exact arithmetic.

It searches for nothing and trusts nothing in the proof, which may come from a stranger's file.
"""

from oneann.checker.cover_check import check_cover_proof
from oneann.checker.finiteness import RegularityProof
from oneann.checker.jump_check import check_jump_proof
from oneann.checker.proofs import CutProof, FineCoverProof, JumpProof, Proof, SeparationProof
from oneann.checker.quotient_check import check_cut_proof
from oneann.checker.regularity_check import check_regularity
from oneann.checker.separation_check import check_separation_proof
from oneann.machines.registers.register import RegisterAutomaton
from oneann.support.limits import DEFAULT_LIMITS, Budget, Limits
from oneann.support.requirements import require


def check(
    automaton: RegisterAutomaton, proof: Proof | RegularityProof, limits: Limits = DEFAULT_LIMITS
) -> None:
    """Raises InvalidProofError, or LimitError if the proof is too long to check.

    For a proof that is `of_reversal`, pass the automaton of the reversed language.
    """
    budget = Budget(limits, "checking the proof")
    if isinstance(proof, JumpProof | FineCoverProof | SeparationProof):
        require(proof.alphabet == automaton.alphabet, "the proof is over another alphabet")
    match proof:
        case JumpProof():
            check_jump_proof(automaton, proof, budget)
        case FineCoverProof():
            check_cover_proof(automaton, proof, budget)
        case SeparationProof():
            check_separation_proof(automaton, proof, budget)
        case CutProof():
            check_cut_proof(automaton, proof, budget)
        case _:
            check_regularity(automaton, proof, budget)
