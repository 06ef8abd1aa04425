"""An instruction that Numba has no word for. `jit` gives it its compiled form."""

from typing import Any


def prefetch(buffer: Any, index: int) -> None:
    """In a compiled kernel, start to load an item that will be needed soon. Any index is safe."""
