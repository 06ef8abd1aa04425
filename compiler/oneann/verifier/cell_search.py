"""The search for any witness among reachable points, one for each cell of ever finer grids."""

from collections.abc import Iterator

from oneann.domains.affine.cloud import clouds, network_clouds
from oneann.domains.affine.shrinking import shrunk
from oneann.machines.programs.shapes import is_like_a_trained_network
from oneann.support.strategies import Turns
from oneann.verifier.affine_question import AffineQuestion, in_floats
from oneann.verifier.findings import Finding

_FALSE_ALARMS = 3
"""In one grid. More words that only floats take for witnesses mean a tie, and would all fail."""


@in_floats
def by_cells(asked: AffineQuestion, turns: Turns) -> Iterator[Finding | None]:
    plan, known = asked.plan(turns.limits), asked.known
    has_units = plan.size and not plan.pieces.leaves.ranged and not plan.pieces.leaves.parameters
    is_network = has_units and is_like_a_trained_network(plan.program)
    for cloud, words in (network_clouds if is_network else clouds)(plan, turns):
        alarms = 0
        for word in words:
            if known.best or alarms == _FALSE_ALARMS:
                break
            if word is not None:
                alarms += 1
                for start, letters in shrunk(plan, cloud.samples, word, turns), word:
                    if asked.offer(cloud.samples.run(start, letters), "by simulation", turns):
                        break
            elif turns.is_over:
                yield None
        if known.best or not is_network:  # a short turn would lose half of its share to landing
            yield None
        if known.best:
            return
