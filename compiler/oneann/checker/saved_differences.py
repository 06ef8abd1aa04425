"""The program that a certificate with `differences` speaks of, as formats 1 and 2 define it.

An *average* is a variable that leaks and reads no other. A sum that reads just two, as w·(a + r·b),
reads a further variable d instead. That starts at a + r·b, and its next value is a′ + r·b′, so it
equals a + r·b for ever. Each rewrite only adds a multiple of d − (a + r·b), which is 0.
"""

from dataclasses import replace

from oneann.checker.change_check import node_of, with_nodes
from oneann.checker.nodes import needed_for
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.linear import Linear, constant, total, value_of
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.program import Before, Leaf, Program, Variable
from oneann.numbers.real import ONE, ZERO, Real
from oneann.support.numbering import Numbering
from oneann.support.progress import report

_WRITTEN_OUT = 16
"""The format looks through so many nodes, of at most so many operands, for the terms of a sum."""


def with_saved_differences(program: Program, monitor: Monitor) -> tuple[Program, Monitor]:
    return with_differences_as_sums(program, monitor)[:2]


def with_differences_as_sums(
    program: Program, monitor: Monitor
) -> tuple[Program, Monitor, list[dict[int, Real]]]:
    """The new program and monitor, and each new variable as a weighted sum of the old ones."""
    needed, nodes = needed_for(program, monitor.bits), Numbering(*program.nodes)
    averages = _averages(program, needed)
    differences: dict[tuple[int, int, Real], int] = {}
    numbers: dict[int, int] = {}

    def reading(key: tuple[int, int, Real], form: Linear) -> int:
        """The node for a form, with the difference in place of its first average."""
        a, b, ratio = key
        weight = form.weights[a]
        rest = form - Linear({a: ONE, b: ratio}).scaled(weight)
        terms = (value_of(numbers[i]).scaled(w) for i, w in rest.weights.items())
        own = value_of(differences[key]).scaled(weight)
        return node_of(total([constant(rest.constant), own, *terms]), nodes)

    for i in needed:
        form, node = _written_out(program, i), program.nodes[i]
        if len(pair := sorted(form.weights.keys() & averages.keys())) == 2:
            key = pair[0], pair[1], form.weights[pair[1]] / form.weights[pair[0]]
            if key not in differences:
                differences[key] = nodes(Before(len(program.variables) + len(differences)))
            numbers[i] = reading(key, form)
        elif isinstance(node, Leaf):
            numbers[i] = i
        else:
            numbers[i] = nodes(replace(node, operands=tuple(numbers[j] for j in node.operands)))
    variables = [v._replace(after=numbers.get(v.after, v.after)) for v in program.variables]
    for a, b, ratio in differences:
        (first, start_a, next_a), (second, start_b, next_b) = averages[a], averages[b]
        assert isinstance(start_a, Real) and isinstance(start_b, Real)
        form = _written_out(program, next_a) + _written_out(program, next_b).scaled(ratio)
        name, after = f"{first} - ({-ratio})*{second}", reading((a, b, ratio), form)
        variables.append(Variable(name, start_a + ratio * start_b, after))
    position = {before: i for i, before in enumerate(program.befores)}
    sums = [{i: ONE} for i in position.values()]
    sums += [{position[a]: ONE, position[b]: ratio} for a, b, ratio in differences]
    return with_nodes(program, variables, nodes), monitor.renumbered(numbers), sums


def _averages(program: Program, needed: list[int]) -> dict[int, Variable]:
    """Each average, by the node of its value before a step."""
    befores = {i: node for i in needed if isinstance(node := program.nodes[i], Before)}
    found = {}
    for i, before in befores.items():
        variable = program.variables[before.variable]
        weights = _written_out(program, variable.after).weights
        is_alone = weights.keys() & befores.keys() == {i}
        if is_alone and abs(weights[i]) < 1 and isinstance(variable.start, Real):
            found[i] = variable
    return found


def _written_out(program: Program, position: int) -> Linear:
    report("finding the differences", position)
    form, pending = value_of(position), {position}
    for _ in range(_WRITTEN_OUT):
        if not pending:
            break
        pending.remove(i := max(pending))
        if isinstance(node := program.nodes[i], Sum) and len(node.operands) <= _WRITTEN_OUT:
            terms = map(Linear.scaled, map(value_of, node.operands), node.weights)
            zero = total([constant(node.constant), *terms]) - value_of(i)
            form += zero.scaled(form.weights.get(i, ZERO))
            pending.update(node.operands)
    return form
