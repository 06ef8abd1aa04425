"""Clocks, and the command as a process."""

import gc
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import oneann

_SCRATCH = TemporaryDirectory()
FOLDER = Path(_SCRATCH.name)
COMMAND = Path(sys.executable).with_name("oneann")


def best(job, runs=3, prepare=tuple):
    """The least seconds of a few runs. `prepare` makes fresh arguments, off the clock."""
    times = []
    for _ in range(runs):
        arguments = prepare()
        gc.collect()
        started = time.perf_counter()
        job(*arguments)
        times.append(time.perf_counter() - started)
    return min(times)


def warm(job, prepare=tuple, seconds=1):
    """After enough runs for its kernels to be loaded."""
    started = time.perf_counter()
    for _ in range(50):
        job(*prepare())
        if time.perf_counter() - started > seconds:
            break
    return best(job, prepare=prepare)


def process(*arguments, runs=2):
    """The least seconds, and the least peak memory in bytes."""
    # A small parent starts it, because a child's peak counts the memory of its parent.
    results = [
        subprocess.check_output(
            [sys.executable, "-S", "-c", _MEASURE, *map(str, arguments)], env=_ENVIRONMENT
        ).split()
        for _ in range(runs)
    ]
    assert all(int(code) in (0, 1) for code, _, _ in results), (arguments, results)
    return min(float(r[1]) for r in results), min(int(r[2]) for r in results) * 1024


def command(*arguments, runs=2):
    return process(COMMAND, *arguments, runs=runs)


def saved(value, name):
    oneann.save(value, FOLDER / name)
    return FOLDER / name


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(rows):
    """As Markdown. The first row is the headings."""
    print()
    for i, row in enumerate(rows):
        print("| " + " | ".join(row) + " |", flush=True)
        if i == 0:
            print("|---" * len(row) + "|")


def ratio(value):
    if value < 0.05:
        return "under 0.05×"
    return f"{value:,.0f}×" if value >= 20 else f"{value:.1f}×"


_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(code, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
