"""Hashes of the near future of each state: rounds of Moore's algorithm with no sorting.

Equivalent states always get equal signatures, so a collision costs time and never an answer.
"""

import numpy as np

from oneann.support.kernels import HASH_MASK, Array, Buffer, kernel, mix


def deepened(table: Array, signatures: Array, rounds: int) -> Array:
    """Signatures that look that many letters further. The argument is used as scratch space."""
    spare = np.empty_like(signatures)
    for _ in range(rounds):
        _round(table.ravel(), table.shape[1], signatures, spare)
        signatures, spare = spare, signatures
    return signatures


@kernel(cost=lambda table, *_: len(table) // 3)
def _round(table: Buffer, width: int, before: Buffer, after: Buffer) -> None:
    for state in range(len(before)):
        value = before[state]
        for at in range(state * width, (state + 1) * width):
            value = (value * 0x1B873593CC9E2D51 + before[table[at]]) & HASH_MASK
        after[state] = mix(value ^ (value >> 29) ^ 0x5BD1E995)
