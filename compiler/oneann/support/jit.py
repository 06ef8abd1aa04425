"""Compiling a kernel with Numba, and keeping the machine code on disk.

Numba's own cache watches only the kernel's file, and trusts what it reads. So Numba picks the
folder and serialises the code, but the files are ours: each begins with a checksum of its contents
and of all the code that the kernel uses. A stale or damaged file is compiled again.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from numbers import Number
from pathlib import Path
from threading import Lock
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import intrinsic, overload, register_jitable

from oneann.support.intrinsics import prefetch

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
"""No checks for division by zero, and no reference counts: with them, each helper that takes a
named tuple would pay two atomic operations for each of its arrays. No wrapper for callers in C
either, which would take a sixth of the time to compile."""

_registering = Lock()
_registered: set[FunctionType] = set()
"""The helpers that compiled code may call so far."""


def compiled(function: Any) -> Callable[..., Any] | None:
    """It is compiled, or loaded, at its first call. None under NUMBA_DISABLE_JIT."""
    if numba.config.DISABLE_JIT:
        return None
    used = [function]
    code = repr([numba.__version__, _OPTIONS, *(_definition(each, used) for each in used)])
    with _registering:
        for each in set(used[1:]) - _registered:
            register_jitable(forceinline=each.inline_in_kernels, **_OPTIONS)(each)
            _registered.add(each)
    dispatcher: Any = numba.jit(function, nopython=True, nogil=True, **_OPTIONS)
    # With no writable folder, or a Numba that keeps its files otherwise, nothing is cached.
    with suppress(RuntimeError, AttributeError):
        cache: Any = FunctionCache(function)
        name = f"{function.__module__}.{function.__name__}"
        del cache._cache_file
        cache._cache_file = _Files(Path(cache.cache_path), name, code)
        dispatcher._cache = cache
    return dispatcher  # type: ignore[no-any-return]


def _definition(function: FunctionType, used: list[Any]) -> Any:
    """Its bytecode, and the values that it reads. The helpers among them are added to `used`."""
    blocks = list(_blocks(function.__code__))
    names = sorted({name for block in blocks for name in block.co_names})

    def described(value: Any) -> Any:
        if hasattr(value, "inline_in_kernels"):
            if value not in used:
                used.append(value)
            return used.index(value), value.inline_in_kernels
        if isinstance(value, tuple):
            return getattr(value, "_fields", ()), [*map(described, value)]
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        if isinstance(value, Number | str | bytes | range | frozenset | np.generic | None):
            return value
        return getattr(value, "__name__", ""), getattr(value, "_fields", ())

    scope = function.__globals__
    scopes = [scope, *(vars(scope[n]) for n in names if isinstance(scope.get(n), ModuleType))]
    return (
        [(b.co_code, b.co_names, b.co_varnames, described(b.co_consts)) for b in blocks],
        [(name, described(each[name])) for each in scopes for name in names if name in each],
        [described(cell.cell_contents) for cell in function.__closure__ or ()],
        described(function.__defaults__),
    )


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


@intrinsic  # type: ignore[untyped-decorator]
def _llvm_prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, __: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        ir = cgutils.ir
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return numba.void(array, numba.intp), generate


@overload(prefetch, jit_options={"forceinline": True, **_OPTIONS}, strict=False)  # type: ignore[untyped-decorator]
def _prefetch(buffer: Any, index: Any) -> Any:
    return lambda buffer, index: _llvm_prefetch(buffer, index)


class _Files:
    """One file for each signature and processor, in the place of Numba's index and data files."""

    def __init__(self, folder: Path, name: str, code: str) -> None:
        self._folder, self._name, self._code = folder, name, code

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            checksum, _, contents = self._path(key).read_bytes().partition(b"\n")
            if checksum == self._checksum(key, contents):
                return pickle.loads(contents)
        return None

    def save(self, key: Any, machine_code: Any) -> None:
        contents, path = dumps(machine_code), self._path(key)
        unfinished = path.with_suffix(f".{uuid4().hex}")
        with suppress(OSError):  # the disk is full, so the next process compiles it too
            try:
                unfinished.write_bytes(self._checksum(key, contents) + b"\n" + contents)
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        variant = sha256(repr((signature, processor, sys.version)).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{variant}.kernel"

    def _checksum(self, key: Any, contents: bytes) -> bytes:
        signature, _, _ = key
        return (
            sha256(repr((self._code, _layout(signature))).encode() + contents).hexdigest().encode()
        )


def _layout(types: Any) -> Any:
    """The classes and fields of the named tuples, which a signature's text leaves out."""
    return [
        (each.instance_class, each.fields, _layout(each))
        for each in types
        if isinstance(each, numba.types.BaseNamedTuple)
    ]
