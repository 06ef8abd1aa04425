"""The open-addressing hash table that kernels use to number rows.

A slot holds 31 bits of the row's hash above its number plus one, or 0 when it is free. The top
bits of the hash pick the slot, so growing the table reads and writes memory in order.
"""

import numpy as np

from oneann.support.kernels import Array, Buffer, helper, kernel, mix

NUMBER_MASK = (1 << 31) - 1
"""The low bits of a slot, which hold its row's number plus one."""

_CHEAP_SLOTS = 1 << 18
"""Each growth moves every entry, so a table grows eightfold while it is under these 2 MB."""


@helper
def home(slots: Buffer, fingerprint: int) -> int:
    """The first slot to try for a fingerprint, which is 31 bits of a hash."""
    return (fingerprint * len(slots)) >> 31


@helper
def probe(slots: Buffer, fingerprint: int, slot: int) -> int:
    """The first slot from this one on that is free or has the fingerprint (linear probing).

    A lookup probes from `home`, and again from the slot after each `occupant` that is another row.
    """
    slot &= len(slots) - 1
    while slots[slot] != 0 and slots[slot] >> 31 != fingerprint:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@helper
def occupant(slots: Buffer, slot: int) -> int:
    """The number of the row in the slot, or −1 if it is free."""
    return int(slots[slot] & NUMBER_MASK) - 1


@helper
def occupy(slots: Buffer, slot: int, fingerprint: int, row: int) -> None:
    slots[slot] = fingerprint << 31 | (row + 1)


@helper
def slot_of_key(slots: Buffer, keys: Buffer, key: int) -> tuple[int, int]:
    """For rows that are one number each: the key's slot, or a free one, and its fingerprint."""
    fingerprint = mix(mix(key)) >> 31
    slot = probe(slots, fingerprint, home(slots, fingerprint))
    while occupant(slots, slot) >= 0 and keys[occupant(slots, slot)] != key:
        slot = probe(slots, fingerprint, slot + 1)
    return slot, fingerprint


def capacity(slots: Array) -> int:
    """At a load of 5/8 a failed lookup reads four slots on average, half a cache line."""
    return len(slots) * 5 // 8


def new_slots(rows: int) -> Array:
    return np.zeros(1 << (2 * rows).bit_length(), np.int64)


def more_slots(slots: Array) -> Array:
    factor = 8 if len(slots) < _CHEAP_SLOTS else 2
    larger = np.zeros(len(slots) * factor, np.int64)
    _rehash(slots, larger)
    return larger


@kernel(cost=lambda old, _: len(old) // 4)
def _rehash(old: Buffer, new: Buffer) -> None:
    for entry in old:
        if entry != 0:
            at = home(new, entry >> 31)
            while new[at] != 0:
                at = (at + 1) & (len(new) - 1)
            new[at] = entry
