"""What the searches found, as the records of a certificate."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import inf
from typing import Any

from oneann.backend.dfa.solution import Cell, Solution
from oneann.checker import certificate as file
from oneann.checker.certificate import NO_STATE, Invariant, Partition, WrittenPiece
from oneann.domains.affine.invariant import AffineInvariant, Impulse, Stored
from oneann.domains.boxes.reaching import Reached
from oneann.machines.claims.question import Question
from oneann.machines.programs.parts import needed_nodes
from oneann.machines.programs.program import Before
from oneann.machines.registers.register import RegisterAutomaton
from oneann.numbers.intervals import ABOVE, BOTTOM, TOP, Cut
from oneann.numbers.points import basis_of, points_of
from oneann.numbers.real import common_field
from oneann.support.kernels import Array
from oneann.support.progress import report
from oneann.verifier.findings import Finding, Safe

_CELLS_A_REPORT = 4096


def read_variables(question: Question) -> set[str]:
    program, monitor, _ = question
    nodes = (program.nodes[i] for i in needed_nodes(program, monitor.bits))
    return {program.variables[node.variable].name for node in nodes if isinstance(node, Before)}


def on_program(
    finding: Finding, only: Collection[str] | None = None, **about: Any
) -> file.Boxes | file.AffineSets | file.ImpulseResponse:
    """Of boxes or affine forms. `about` has the fields that say which forms it speaks of."""
    if finding.variables is not None:
        about["variables"] = [
            file.NewVariable(name, list(map(str, weights)), is_fixed)
            for name, weights, is_fixed in finding.variables
        ]
    if isinstance(evidence := finding.evidence, Reached):
        return file.Boxes(
            invariant=written_boxes(evidence, None if finding.variables else only), **about
        )
    assert finding.layout and isinstance(evidence, AffineInvariant | Impulse)
    layout = file.Layout(**finding.layout._asdict())
    if isinstance(evidence, Impulse):
        return file.ImpulseResponse(layout=layout, steps=evidence.steps, **about)
    parts = [file.Part(depth, list(map(_written_set, sets))) for sets, depth in evidence.parts]
    return file.AffineSets(layout=layout, parts=parts, splits=list(evidence.splits), **about)


def _written_set(stored: Stored) -> file.StoredSet:
    state, low, high, columns, splits = stored
    return file.StoredSet(state, low.tolist(), high.tolist(), columns.T.tolist(), list(splits))


def written_boxes(reached: Reached, only: Collection[str] | None = None) -> Invariant:
    """`only` names the variables that the claim depends on, if the boxes may have more."""
    encoding = reached.system.encoding
    kept = [i for i, each in enumerate(encoding.variables) if only is None or each.name in only]

    def written(keys: Array, boxes: Array) -> list[tuple[int, list[str]]]:
        return [
            (key, [_interval(*map(encoding.exact_end, ends)) for ends in box])
            for key, box in zip(keys.tolist(), boxes[:, kept].tolist(), strict=True)
        ]

    boxes = written(reached.states, reached.ends)
    if reached.holes:  # a hole is a hull, so it may hold the start, which leads to no hole
        start, first = reached.system.start.reshape(-1, 2), reached.ends[: reached.starts]
        parts = start.clip(first[:, :, :1], first[:, :, 1:])
        boxes += written(reached.states[: reached.starts], parts)
    return Invariant(
        variables=[encoding.variables[i].name for i in kept],
        fineness=reached.fineness,
        boxes=boxes,
        holes=written(*reached.holes) if reached.holes else [],
    )


def _interval(low: Any, high: Any) -> str:
    lower = "(-inf" if low == -inf else f"{'[('[low.side > 0]}{low.point}"
    upper = "inf)" if high == inf else f"{high.point}{'])'[high.side < 0]}"
    return f"{lower}, {upper}"


def written_ranges(ranges: Iterable[list[Reached]]) -> list[list[Invariant]]:
    return [list(map(written_boxes, invariants)) for invariants in ranges]


def written_automaton(automaton: RegisterAutomaton) -> list[list[list[WrittenPiece]]]:
    return [
        [
            [
                (str(p.guard), p.target, bool(p.output), str(p.update.slope), str(p.offset))
                for p in step
            ]
            for step in row
        ]
        for row in automaton.steps
    ]


def solution_cells(automaton: RegisterAutomaton, solution: Solution) -> Partition:
    """A cell may stand for two states, which differ only in the last output. Either will do."""
    labels = solution.states().max(axis=1).tolist()
    return _partition(automaton, list(zip(solution.cells(), labels, strict=True)))


def safe_cells(safe: Safe) -> Partition:
    by_state = enumerate(safe.intervals)
    return _partition(safe.automaton, [((q, each), 0) for q, own in by_state for each in own])


def _partition(automaton: RegisterAutomaton, labelled: Sequence[tuple[Cell, int]]) -> Partition:
    controls, cuts, labels = zip(*_starts(len(automaton.steps), labelled), strict=True)
    numbers = [cut.point for cut in cuts]
    field, numerators, denominators = points_of(numbers, common_field(numbers))
    return Partition(
        controls=list(controls),
        basis=list(map(str, basis_of(field))),
        numerators=numerators.tolist(),
        denominators=denominators.tolist(),
        is_open=[1 if cut.side == ABOVE else 0 for cut in cuts],
        labels=list(labels),
    )


def _starts(states: int, labelled: Sequence[tuple[Cell, int]]) -> Iterator[tuple[int, Cut, int]]:
    """Where the label changes. The cells are in ascending order, and may leave gaps."""
    at = 0
    for state in range(states):
        reached, last = BOTTOM, None
        while at < len(labelled):
            (own, (lower, upper)), label = labelled[at]
            if own != state:
                break
            if lower != reached:
                yield state, reached, NO_STATE
            if lower != reached or label != last:
                yield state, lower, label
            reached, last, at = upper, label, at + 1
            if at % _CELLS_A_REPORT == 0:
                report("listing the cells", at)
        if reached != TOP:
            yield state, reached, NO_STATE
