"""A hint to the processor. It does nothing in the interpreter, and `jit` gives it its code."""

from typing import Any


def prefetch(buffer: Any, index: int) -> None:
    """In a compiled kernel, start to load an item that will be needed soon. Any index is safe."""
