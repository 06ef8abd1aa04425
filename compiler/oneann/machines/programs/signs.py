"""The signs that each value of a step program can have, as far as its text shows."""

from oneann.machines.programs.linear import Linear, negation, value_of
from oneann.machines.programs.operations.nonlinear import Inverse, Product, Tanh
from oneann.machines.programs.operations.piecewise import Choice, Greatest, Least, Sum, Test
from oneann.machines.programs.program import Before, Lookup, Node, Program, Range, Reading
from oneann.numbers.real import Real
from oneann.support.progress import report

_ANY = frozenset({-1, 0, 1})


def signs(program: Program) -> list[set[int]]:
    """For each node, a part of {−1, 0, 1}. Those of a variable grow until they hold every step."""
    found: list[set[int]] = [set() for _ in program.nodes]
    count = -1
    while count < (count := sum(map(len, found))):
        report("the reading of the model", count)
        for own, node in zip(found, program.nodes, strict=True):
            own |= _of_node(program, node, found)
    return found


def _of_value(value: Real | Range) -> set[int]:
    if isinstance(value, Real):
        return {value.sign()}
    return set(range(value.low.sign(), value.high.sign() + 1))


def _of_node(program: Program, node: Node, found: list[set[int]]) -> set[int]:
    operands = [found[operand] for operand in node.operands]
    match node:
        case Before(variable):
            _, start, after = program.variables[variable]
            return _of_value(start) | found[after]
        case Reading():
            return _of_value(program.range_of(node))
        case Lookup(input_, table):
            has_gaps = len(table) < len(program.inputs[input_].domain)
            return {value.sign() for value in table.values()} | ({0} if has_gaps else set())
        case Sum():
            total = {node.constant.sign()}
            for weight, operand in zip(node.weights, operands, strict=True):
                pairs = [(a, weight.sign() * b) for a in total for b in operand]
                total = (
                    set(_ANY) if any(a * b < 0 for a, b in pairs) else {a or b for a, b in pairs}
                )
            return total
        case Product((left, right)):
            return {a * b for a in operands[0] for b in operands[1] if left != right or a == b}
        case Least() | Greatest():
            extreme = min if isinstance(node, Least) else max
            return {extreme(a, b) for a in operands[0] for b in operands[1]}
        case Choice():
            return {0, 1} if _is_absolute(program, node) else operands[1] | operands[2]
        case Inverse() | Tanh():
            return operands[0]
        case Test():
            return {0, 1}
    return set(_ANY)


def _is_absolute(program: Program, node: Choice) -> bool:
    """Whether it is `x if x >= 0 else -x`. A test has x scaled, and is negated if that flips x."""

    def form(position: int) -> Linear:
        found = program.nodes[position]
        return found.linear if isinstance(found, Sum) else value_of(position)

    bit, then, otherwise = node.operands
    x, flips = -form(otherwise), isinstance(program.nodes[bit], Sum)
    if x.is_constant or form(bit).is_constant or x not in (form(then), value_of(then)):
        return False
    test, leading = min(form(bit).weights), x.weights[min(x.weights)]
    if not isinstance(found := program.nodes[test], Test) or flips != (leading < 0):
        return False
    [gap] = found.operands
    is_plain = not flips or form(bit) == negation(value_of(test))
    return is_plain and x.scaled(leading.inverse()) in (form(gap), value_of(gap))
