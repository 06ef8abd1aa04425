"""Hashes of the near future of each state: rounds of Moore's algorithm with no sorting.

Equivalent states always get equal signatures, so a collision costs time and never an answer.
"""

import numpy as np

from oneann.support.kernels import HASH_MASK, Array, Buffer, helper, kernel, mix
from oneann.support.progress import report


@helper
def folded(total: int, value: int) -> int:
    """The hash of a sequence with one more value. The multiplier is any large odd number."""
    return (total * 0x1B873593CC9E2D51 + value) & HASH_MASK


@helper
def finished(total: int) -> int:
    """A folded hash is linear in its values, so scramble it. The constant moves 0."""
    return mix(total ^ (total >> 29) ^ 0x5BD1E995)


def deepened(table: Array, signatures: Array, rounds: int) -> Array:
    """Signatures that look that many letters further. The argument is used as scratch space."""
    spare = np.empty_like(signatures)
    for _ in range(rounds):
        report("minimising", len(table))
        _round(table.ravel(), table.shape[1], signatures, spare)
        signatures, spare = spare, signatures
    return signatures


@kernel(cost=lambda table, *_: len(table) // 2)
def _round(table: Buffer, width: int, before: Buffer, after: Buffer) -> None:
    for state in range(len(before)):
        total = before[state]
        for at in range(state * width, (state + 1) * width):
            total = folded(total, before[table[at]])
        after[state] = finished(total)
