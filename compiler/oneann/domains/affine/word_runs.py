"""Runs of many words of a trained network at once, in intervals of floats.

Intervals may widen at every letter. A word on which a comparison comes into doubt is left `OPEN`,
to be run alone at a higher precision.
"""

from itertools import count
from sys import maxsize

import numpy as np

from oneann.automata.languages.batches import Batch
from oneann.domains.affine.plan import Plan, plan_of
from oneann.domains.affine.set_steps import start_of, step_by, with_fewer_symbols
from oneann.machines.claims.monitor import no_claim
from oneann.machines.programs.alphabets import over_alphabet
from oneann.machines.registers.side_by_side import OPEN
from oneann.machines.system import System
from oneann.support.errors import LimitError
from oneann.support.kernels import Array
from oneann.support.limits import DEFAULT_LIMITS, Budget

_ATOMS_AT_ONCE = 1 << 16
"""Times rows. The arrays of a step then stay in the cache."""
_ACTIVITY = "running words"


@np.errstate(all="ignore")
def run_in_intervals(system: System, batch: Batch) -> Array:
    answers = np.full(len(batch.lengths), OPEN, np.int8)
    if (blocks := list(batch.blocks())) and (plan := _plan(system)):
        for block in blocks:
            for words in np.array_split(block, 1 + len(block) * plan.atoms // _ATOMS_AT_ONCE):
                _run(plan, batch, words, answers)
    return answers


def _plan(system: System) -> Plan | None:
    """Its one signal is the output. Errors get no symbols, which cost 15 times as much at 64
    units, and save few words."""
    program = over_alphabet(system.program, system.alphabet)
    monitor = no_claim(len(system.alphabet))
    assert program.output is not None, "a language has an output"
    try:
        plan = plan_of(program, monitor, Budget(DEFAULT_LIMITS, _ACTIVITY), [program.output])
    except LimitError:
        return None
    layers = [layer._replace(has_symbols=False) for layer in plan.layers]
    return plan._replace(layers=layers, names_rests=False)


def _run(plan: Plan, batch: Batch, words: Array, answers: Array) -> None:
    """Row i of the sets holds the state of `words[i]`."""
    start, parameters = start_of(plan, plan.start)
    budget = Budget(DEFAULT_LIMITS, _ACTIVITY, maxsize)  # it only reports: a run has no limit
    sets = start.rows(np.zeros(len(words), np.intp))
    for time in count():
        if not len(words):
            return
        letters = batch.letters[batch.starts[words] + time]
        after = step_by(plan, sets, parameters, np.arange(len(words)), letters, budget)
        words = words[after.sources]
        is_sure = np.bincount(after.sources)[after.sources] == 1  # a doubt takes both branches
        is_last = batch.lengths[words] == time + 1
        answers[words[is_sure & is_last & (after.signals.low[0] > 0)]] = 1
        answers[words[is_sure & is_last & (after.signals.high[0] < 1)]] = 0
        sets, words = after.sets.rows(goes_on := is_sure & ~is_last), words[goes_on]
        sets = with_fewer_symbols(sets, 0)
