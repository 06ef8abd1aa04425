import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from oneann.support.kernels import helper, kernel

FILES = {
    "far": """
from oneann.support.kernels import helper
FACTOR, UNUSED = 2, 0
@helper(inline=False)
def scaled(x, extra=0):
    return FACTOR * x + extra
""",
    "near": """
from typing import NamedTuple
import far
from oneann.support.kernels import helper
class Pair(NamedTuple):
    left: int
    right: int
@helper
def shifted(x):
    return far.scaled(x) + 1
""",
    "loop": """
from near import shifted
from oneann.support.kernels import kernel
@kernel(cost=lambda *_: 10**9)
def total(pair):
    return shifted(pair.left) - pair.right
""",
}


class Package:
    """A kernel over three files, which is imported anew for each run."""

    def __init__(self, folder):
        self.folder = folder
        for name, text in FILES.items():
            (folder / f"{name}.py").write_text(text)

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def run(self):
        """The result, and whether the machine code came from the cache."""
        try:
            total = importlib.import_module("loop").total
            return total(sys.modules["near"].Pair(10, 3)), bool(total._compiled.stats.cache_hits)
        finally:
            for name in FILES:
                del sys.modules[name]


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    return Package(tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "outcome"),
    [
        ("far", "2, 0", "3, 0", (28, False)),
        ("far", "x + extra", "x * x + extra", (198, False)),
        ("far", "extra=0", "extra=5", (23, False)),
        ("near", "+ 1", "+ 2", (19, False)),
        ("near", "left: int\n    right", "right: int\n    left", (-3, False)),
        ("far", "2, 0", "2, 1", (18, True)),
        ("loop", "@kernel", "# A comment moves the lines.\n@kernel", (18, True)),
    ],
)
def test_the_cache_follows_just_the_code_that_a_kernel_uses(package, name, old, new, outcome):
    assert package.run() == (18, False)
    package.edit(name, old, new)
    assert package.run() == outcome


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda b: b[:-100], lambda b: b[:500] + bytes(200) + b[700:]]
)
def test_a_damaged_cache_file_is_replaced(package, damage):
    package.run()
    [path] = package.folder.rglob("*.kernel")
    path.write_bytes(damage(path.read_bytes()))
    assert package.run() == (18, False)
    assert package.run() == (18, True)


def test_a_cache_that_cannot_be_written(package):
    package.run()
    [path] = package.folder.rglob("*.kernel")
    path.unlink()
    path.mkdir()
    assert package.run() == (18, False)
    assert list(path.parent.iterdir()) == [path]


def test_with_numba_switched_off_kernels_are_interpreted():
    script = "import numba, oneann; print(len(oneann.compile('re:(0|1)*1(0|1){12}')))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"8192\n"


@helper
def _square(x):
    return x * x


def _sum_of_squares(values):
    total = 0
    for value in values:
        total += _square(value)
    return total


def test_objects_are_interpreted_before_and_after_compiling():
    for sizes in (3, 2**70, 3), (2**70, 3, 2**70):
        loop = kernel(cost=lambda _: 10**9)(_sum_of_squares)
        assert [loop(np.array([size, 1])) for size in sizes] == [size**2 + 1 for size in sizes]


def test_threads_make_the_first_call_together():
    loop, barrier = kernel(cost=lambda _: 10**9)(_sum_of_squares), Barrier(4)

    def call(size):
        barrier.wait()
        return loop(np.arange(size))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(1, 5))) == [0, 1, 5, 14]
