"""Checks evidence about a step program and its monitor: an invariant, or a run that breaks it.

The check of each kind of invariant is imported when it is used, so that a file loads only its own.
"""

from oneann.checker.certificate import AffineSets, Boxes, ImpulseResponse, OnProgram, Witness
from oneann.checker.replay import replay
from oneann.checker.statement import Statement
from oneann.machines.claims.monitor import ALWAYS, BROKEN, Monitor
from oneann.machines.claims.question import Run
from oneann.machines.programs.alphabets import first_letter
from oneann.machines.programs.program import Program, Range
from oneann.numbers.syntax import number
from oneann.support.errors import located
from oneann.support.limits import Budget
from oneann.support.requirements import InvalidProofError, require

_STATES_A_STEP = 64


def check_inductive(
    program: Program, monitor: Monitor, evidence: OnProgram, budget: Budget
) -> None:
    if isinstance(evidence, Boxes) and evidence.differences:
        from oneann.checker.saved_differences import with_saved_differences

        program, monitor = with_saved_differences(program, monitor)
    if evidence.variables is not None:
        from oneann.checker.change_check import changed

        program, monitor = changed(program, monitor, evidence.variables)
    match evidence:
        case Boxes(invariant=invariant):
            from oneann.checker.box_check import check_boxes

            check_boxes(program, monitor, invariant, budget)
        case AffineSets():
            from oneann.checker.affine_check import check_affine

            check_affine(program, monitor, evidence, budget)
        case _:
            from oneann.checker.impulse_check import check_impulse

            assert isinstance(evidence, ImpulseResponse)
            check_impulse(program, monitor, evidence, budget)


def check_break(statement: Statement, witness: Witness, budget: Budget) -> None:
    program, monitor = statement.question.program, statement.question.monitor
    run = witness_run(statement, witness)
    ranges = [(v.name, v.start) for v in program.variables if isinstance(v.start, Range)]
    require(run.constants.keys() == dict(ranges).keys(), "the witness has other constants")
    is_inside = all(low <= run.constants[name] <= high for name, (low, high) in ranges)
    require(is_inside, "a constant is outside its range")
    breaking_path(program, monitor, run, budget)


def witness_run(statement: Statement, witness: Witness) -> Run:
    with located("witness"):
        constants = {name: number(value) for name, value in witness.constants.items()}
        if statement.is_broken_at_start:
            require(not witness.word, "the witness of a broken start is the empty word")
            return Run([first_letter(statement.system.program)], constants)
        return Run(statement.system.letters(witness.word), constants)


def breaking_path(program: Program, monitor: Monitor, run: Run, budget: Budget) -> list[int]:
    """The condition at each step of a path of the monitor on which the run's last step breaks the
    claim. Raises InvalidProofError if there is none."""
    budget.spend(len(run.letters) * (monitor.states // _STATES_A_STEP))
    read = monitor.bits
    steps = replay(program, run.start(program), run.letters, read, budget)
    incoming: dict[int, list[tuple[int, int]]] = {}
    for source, edges in enumerate(monitor.edges()):
        for condition, target in edges:
            incoming.setdefault(target, []).append((source, condition))
    # Backwards, because few states lead to the break, while a long run may start many stretches.
    ahead = [{BROKEN: (ALWAYS, BROKEN)}]
    for bits in reversed(steps):
        holds = dict(zip(read, bits, strict=True)) | {ALWAYS: True}
        ahead.append({s: (c, t) for t in ahead[-1] for s, c in incoming.get(t, ()) if holds[c]})
    if 0 not in ahead[-1]:
        raise InvalidProofError("the witness does not break the claim")
    state, path = 0, []
    for moves in ahead[:0:-1]:
        condition, state = moves[state]
        path.append(condition)
    return path
