"""Instructions that Numba has no word for. `jit` gives them their compiled forms."""

from typing import Any


def prefetch(buffer: Any, index: int) -> None:
    """In a compiled kernel, start to load an item that will be needed soon. Any index is safe."""


def copy_bytes(source: Any, start: int, target: Any, at: int, count: int) -> None:
    """Copy bytes between two buffers. Compiled, a small constant count takes one load and store."""
    target[at : at + count] = source[start : start + count]
