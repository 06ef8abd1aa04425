"""Leaving out the values that the register never has.

Most cuts of a long run can lie in such gaps, and so do all the cuts that those pull back to. The
first cuts are a sample of the rest. A cell between them that is not reached is proved empty, and
with more cuts it stays unreached. New cuts in it are only counted, which is all that the table
needs of them. That makes large random networks 1.6 times as quick, in the geometric mean.
"""

import numpy as np

from oneann.backend.dfa.cells import reached_cells
from oneann.backend.dfa.cuts import Cuts, sorted_cuts, tabulate

_SAMPLES = (1024, 8192)
"""Cuts in each sample. The second takes 2 ms and shows narrower gaps. More do not pay."""
_WORTH_DROPPING = 1 / 10
"""The share of a sample that must lie in gaps. Testing each new cut costs about as much."""


def leave_out_gaps(cuts: Cuts) -> None:
    """Pull back the first cuts, and from then on drop those that fall in the gaps they show."""
    orbit = cuts.orbit
    for size in _SAMPLES:
        if orbit.grow(min(size, orbit.room)):
            return
        order = sorted_cuts(cuts)
        is_reached = reached_cells(tabulate(cuts, order), ~orbit.expanded[order.nodes])
        if 1 - is_reached.mean() < _WORTH_DROPPING:
            return
        # A gap ends at a seed, so that it lies within one piece of each letter.
        is_bound = (order.nodes < cuts.seeds) | np.append(True, is_reached[1:] != is_reached[:-1])
        orbit.drop_in_gaps(order.nodes[is_bound], ~is_reached[is_bound])
