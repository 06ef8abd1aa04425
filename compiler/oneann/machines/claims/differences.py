"""The difference of two moving averages as a variable of its own.

A box forgets that two averages of one input move together. If a′ = v·a + p and b′ = w·b + q, then
d = a + r·b follows d′ = v·d + r·(w − v)·b + (p + r·q). In that, the inputs cancel as far as they
can, and b counts little if the leaks are close. So a sum that reads both is made to read d.
"""

from typing import NamedTuple

from oneann.machines.claims.monitor import ALWAYS
from oneann.machines.claims.question import Question
from oneann.machines.programs.execution import needed_nodes
from oneann.machines.programs.linear import Linear, constant, total, value_of
from oneann.machines.programs.operations.piecewise import Sum
from oneann.machines.programs.program import Before, Program, Variable
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.numbers.real import ONE, Real

_MOST_DIFFERENCES = 3
"""Each is one more dimension of the boxes."""


class Differences(NamedTuple):
    question: Question
    sums: list[dict[int, Real]]
    """What each new variable is, by the weights of the old ones. The new ones come last."""


def with_differences(question: Question) -> Question | None:
    """The same question, or None if no sum in it reads two averages."""
    return found.question if (found := differences_of(question)) else None


def differences_of(question: Question) -> Differences | None:
    program, watching = question.program, question.monitor
    builder = ProgramBuilder.extending(program)
    needed = needed_nodes(program, set(watching.conditions.tolist()) - {ALWAYS})
    averages = _averages(program, needed, builder)
    differences: dict[tuple[int, int, Real], tuple[str, Linear]] = {}
    numbers: dict[int, int] = {}

    def renumbered(value: Linear) -> Linear:
        terms = (value_of(numbers[node]).scaled(w) for node, w in value.weights.items())
        return total([constant(value.constant), *terms])

    for position in needed:
        node = program.nodes[position]
        value = builder.written_out(position) if isinstance(node, Sum) else value_of(position)
        if len(pair := sorted(value.weights.keys() & averages.keys())) != 2:
            numbers[position] = builder.copy(node, numbers)
            continue
        a, b = pair
        key = a, b, (ratio := value.weights[b] / value.weights[a])
        if key not in differences:
            (first, start_a, _), (second, start_b, _) = averages[a], averages[b]
            assert isinstance(start_a, Real) and isinstance(start_b, Real)
            name = f"{first} - ({-ratio})*{second}"
            differences[key] = name, builder.variable(name, start_a + ratio * start_b)
        rest = value - _combined(*key).scaled(value.weights[a])
        difference = differences[key][1].scaled(value.weights[a])
        numbers[position] = builder.node(difference + renumbered(rest))
    if not 0 < len(differences) <= _MOST_DIFFERENCES:
        return None
    pairs = zip(program.befores, program.variables, strict=True)
    after = [(value_of(i), value_of(numbers.get(v.after, v.after))) for i, v in pairs]
    for (a, b, ratio), (_, difference) in differences.items():
        next_a, next_b = (builder.written_out(averages[each].after) for each in (a, b))
        leak = next_a.weights[a]
        rest = next_a + next_b.scaled(ratio) - _combined(a, b, ratio).scaled(leak)
        after.append((difference, difference.scaled(leak) + renumbered(rest)))
    number = {position: program.variables.index(each) for position, each in averages.items()}
    return Differences(
        question._replace(program=builder.finish(after), monitor=watching.renumbered(numbers)),
        [{number[a]: ONE, number[b]: ratio} for a, b, ratio in differences],
    )


def _averages(program: Program, needed: list[int], builder: ProgramBuilder) -> dict[int, Variable]:
    """By the node of its value before a step, each variable that leaks and reads no other."""
    befores = {i: node for i in needed if isinstance(node := program.nodes[i], Before)}
    found = {}
    for position, before in befores.items():
        variable = program.variables[before.variable]
        weights = builder.written_out(variable.after).weights
        is_alone = weights.keys() & befores.keys() == {position}
        if is_alone and abs(weights[position]) < 1 and isinstance(variable.start, Real):
            found[position] = variable
    return found


def _combined(a: int, b: int, ratio: Real) -> Linear:
    return value_of(a) + value_of(b).scaled(ratio)
