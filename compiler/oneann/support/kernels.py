"""Hot loops are written once, over flat buffers, and run interpreted or under Numba.

Small work is interpreted on memoryviews, which give Python integers, check bounds and refuse a
value that does not fit. It never imports Numba. A kernel is compiled once interpreting it has
cost about as much as loading it would. Arrays of Python objects are always interpreted.

Compiled integers wrap and interpreted ones do not, so a kernel masks or guards every product.
A kernel allocates nothing: its caller gives it every buffer. Any number of threads may call one,
and a compiled one releases the GIL.
"""

import sys
from collections.abc import Callable
from functools import partial
from time import thread_time_ns
from typing import Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

Buffer = Any
"""A flat array inside a kernel: a memoryview or an ndarray."""
Array = np.ndarray[Any, np.dtype[Any]]

DONE, PAUSED, FULL, OVERFLOW, TIE = range(5)
"""What a resumable kernel returns."""

SLICE = 1 << 20
"""Items that a resumable kernel handles before it lets progress and Ctrl-C through: some tens of
milliseconds, if each misses the cache."""

HASH_BITS = 62
HASH_MASK = (1 << HASH_BITS) - 1
"""Hashes stay positive in a signed 64-bit integer, so that both engines shift them alike."""

_IMPORT_COST = 150_000
"""Microseconds that a kernel is interpreted before Numba is imported for it. The import takes
about 0.4 s, and a job that needs one kernel compiled needs two or three."""
_LOAD_COST = 2_000
"""The same once Numba is imported: about what reading a kernel from its cache takes."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def helper(function: _Function, /) -> _Function: ...
@overload
def helper(*, inline: bool) -> Callable[[_Function], _Function]: ...
def helper(function: Any = None, /, *, inline: bool = True) -> Any:
    """Mark a function that kernels call. A large one that they call from several places compiles
    sooner with `inline=False`."""
    if function is None:
        return partial(helper, inline=inline)
    function.inline_in_kernels = inline
    return function


@helper
def mix(value: int) -> int:
    """Scramble 62 bits, alike in both engines. The multiplier is that of xorshift64*."""
    value = (value * 0x2545F4914F6CDD1D) & HASH_MASK
    return value ^ (value >> 31)


@helper
def natural(index: int) -> int:
    """An index below 2⁴⁰ that is not negative. A compiled kernel then need not allow for that."""
    return index & ((1 << 40) - 1)


class Kernel(Generic[_Arguments, _Result]):
    """A loop that is called with its own signature, and picks its engine at each call."""

    def __init__(self, function: Callable[_Arguments, _Result], cost: Callable[..., int]) -> None:
        self._function, self._cost = function, cost
        self._compiled: Callable[..., _Result] | None = None
        self._spent = 0
        """Microseconds so far in the interpreter. Threads may lose an update, which is harmless."""
        self._has_met_objects = False

    def __call__(self, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> _Result:
        # Looking through the arguments takes longer than a short compiled call, so a compiled
        # kernel leaves it to Numba to refuse the first array of objects.
        if (self._has_met_objects or self._compiled is None) and _holds_objects(arguments):
            self._has_met_objects = True
            return self._interpreted(*arguments)
        if not self._worth_compiling(arguments):
            started = thread_time_ns()  # not the wall clock, which a busy machine would stretch
            result = self._interpreted(*arguments)
            self._spent += (thread_time_ns() - started) // 1000
            return result
        if self._compiled is None:
            from oneann.support.jit import compiled  # it loads Numba

            self._compiled = compiled(self._function) or self._interpreted
        try:
            return self._compiled(*arguments)
        except Exception:
            if not _holds_objects(arguments):
                raise
        self._has_met_objects = True
        return self._interpreted(*arguments)

    def _interpreted(self, *arguments: Any) -> _Result:
        function: Callable[..., _Result] = self._function
        return function(*_views(arguments))

    def _worth_compiling(self, arguments: tuple[Any, ...]) -> bool:
        if self._compiled is not None:
            return True
        cost = self._spent + self._cost(*arguments)
        return cost > (_LOAD_COST if "numba" in sys.modules else _IMPORT_COST)


def kernel(
    cost: Callable[..., int],
) -> Callable[[Callable[_Arguments, _Result]], Kernel[_Arguments, _Result]]:
    """Decorate a loop. From its arguments, `cost` guesses its microseconds if interpreted.

    An argument is positional, and is a number, a flat array, or a named tuple of these.
    """
    return lambda function: Kernel(function, cost)


def _holds_objects(arguments: tuple[Any, ...]) -> bool:
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if argument.dtype.hasobject:
                return True
        elif isinstance(argument, tuple) and _holds_objects(argument):
            return True
    return False


def _views(arguments: tuple[Any, ...]) -> Any:
    """The arguments with a memoryview for each array, in named tuples too."""
    items = [
        viewed(a) if isinstance(a, np.ndarray) else _views(a) if isinstance(a, tuple) else a
        for a in arguments
    ]
    return tuple.__new__(type(arguments), items)


def viewed(array: Array) -> Buffer:
    return array if array.dtype.hasobject else array.data


def grown(buffer: Array, size: int) -> Array:
    """A longer copy, padded with zeros. Pages cost no memory until they are written."""
    longer = np.zeros(size, buffer.dtype)
    longer[: len(buffer)] = buffer
    return longer
