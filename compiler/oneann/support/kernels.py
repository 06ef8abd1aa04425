"""Hot loops are written once, over flat buffers, and run interpreted or under Numba.

Small work is interpreted on memoryviews, which give Python integers, check bounds and refuse a
value that does not fit. It never imports Numba. A kernel is compiled once interpreting it has
cost about as much as loading it would. Arrays of Python objects are always interpreted.

Compiled integers wrap and interpreted ones do not, so a kernel masks or guards every product.
"""

import sys
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Buffer = Any
"""A flat array inside a kernel: a memoryview or an ndarray."""
Array = np.ndarray[Any, np.dtype[Any]]

DONE, PAUSED, FULL, OVERFLOW, TIE = range(5)
"""What a resumable kernel returns."""

SLICE = 1 << 20
"""Items that a resumable kernel handles before it lets progress and Ctrl-C through."""

HASH_MASK = (1 << 62) - 1

_IMPORT_COST, _LOAD_COST = 150_000, 2_000
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_unregistered: list[Callable[..., Any]] = []


def helper(function: _Function) -> _Function:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    return function


@helper
def mix(value: int) -> int:
    """Scramble 62 bits, alike in both engines."""
    value = (value * 0x2545F4914F6CDD1D) & HASH_MASK
    return value ^ (value >> 31)


class Kernel(Generic[_Arguments, _Result]):
    """A loop that is called with its own signature, and picks its engine at each call."""

    def __init__(self, function: Callable[_Arguments, _Result], cost: Callable[..., int]) -> None:
        self._function, self._cost = function, cost
        self._compiled: Callable[..., _Result] | None = None
        self._spent = 0

    def __call__(self, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> _Result:
        unbounded = _holds_objects(arguments)
        if unbounded or not self._worth_compiling(self._cost(*arguments)):
            started = perf_counter_ns()
            result = self._function(*_converted(arguments, viewed), **_)
            self._spent += 0 if unbounded else (perf_counter_ns() - started) // 1000
            return result
        given = _converted(arguments, _writable)
        if self._compiled is None:
            self._compiled = _compile(self._function, given)
        return self._compiled(*given)

    def _worth_compiling(self, cost: int) -> bool:
        if self._compiled is not None:
            return True
        return self._spent + cost > (_LOAD_COST if "numba" in sys.modules else _IMPORT_COST)


def kernel(
    cost: Callable[..., int],
) -> Callable[[Callable[_Arguments, _Result]], Kernel[_Arguments, _Result]]:
    """Decorate a loop. From its arguments, `cost` guesses its microseconds if interpreted.

    An argument is a number, a flat array, or a named tuple of these.
    """
    return lambda function: Kernel(function, cost)


def _holds_objects(arguments: tuple[Any, ...]) -> bool:
    return any(
        a.dtype.hasobject
        if isinstance(a, np.ndarray)
        else isinstance(a, tuple) and _holds_objects(a)
        for a in arguments
    )


def _converted(arguments: tuple[Any, ...], convert: Callable[[Array], Any]) -> Any:
    """With each array converted, in named tuples too."""
    items = [
        convert(a)
        if isinstance(a, np.ndarray)
        else _converted(a, convert)
        if isinstance(a, tuple)
        else a
        for a in arguments
    ]
    return tuple.__new__(type(arguments), items)


def viewed(array: Array) -> Buffer:
    return array if array.dtype.hasobject else array.data


def _writable(array: Array) -> Array:
    """Numba would compile a kernel again for a read-only array."""
    return array if array.flags.writeable else array.copy()


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        register_jitable(forceinline=True, error_model="numpy")(_unregistered.pop())
    signature = tuple(map(numba.typeof, arguments))
    try:
        compiled = numba.njit(function, cache=True, error_model="numpy")
        compiled.compile(signature)
    except (OSError, RuntimeError):  # the cache has no writable folder, or the disk is full
        compiled = numba.njit(function, error_model="numpy")
    return compiled


def grown(buffer: Array, size: int) -> Array:
    """A longer copy, padded with zeros. Pages cost no memory until they are written."""
    longer = np.zeros(size, buffer.dtype)
    longer[: len(buffer)] = buffer
    return longer
