"""Checks a linear change of variables as an identity, and gives the program in the new ones.

Each new variable is a weighted sum of the old. Every sum that matters is written out, and must
read the old variables only through the new. So the two programs take the same steps.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from oneann.checker.certificate import NewVariable
from oneann.machines.claims.monitor import Monitor
from oneann.machines.programs.linear import Linear, constant, total, value_of
from oneann.machines.programs.operations.nonlinear import Product
from oneann.machines.programs.operations.piecewise import Greatest, Least, Sum
from oneann.machines.programs.program import Before, Leaf, Node, Program, Range, Variable
from oneann.numbers.real import ONE, ZERO, Real
from oneann.numbers.syntax import number
from oneann.support.numbering import Numbering
from oneann.support.progress import report
from oneann.support.requirements import require

_ACTIVITY = "checking the change of variables"


def changed(
    program: Program, monitor: Monitor, variables: Sequence[NewVariable]
) -> tuple[Program, Monitor]:
    """A program whose conditions have the same values in every run. Raises InvalidProofError.

    Its variables are the new ones that are not fixed, in their order. It has no signals.
    """
    is_whole = all(len(each.weights) == len(program.variables) for each in variables)
    require(is_whole, "a new variable needs a weight for each of the program's")
    rows = list(map(weights_of, variables))
    starts = [sum_at_start(program, row) for row in rows]
    nodes: Numbering[Node] = Numbering()
    span = _Span()
    for each, row, start in zip(variables, rows, starts, strict=True):
        if not each.is_fixed:
            value = value_of(nodes(Before(len(nodes))))
        else:
            require(start.low == start.high, "a fixed variable starts in a range")
            value = constant(start.low)
        span.add(Linear({program.befores[i]: weight for i, weight in row.items()}), value)

    forms = _written_out(program)
    conditions = monitor.bits
    nexts = [total(forms[program.variables[i].after].scaled(r[i]) for i in r) for r in rows]
    befores, numbers = set(program.befores), dict[int, int]()

    def rewritten(form: Linear) -> Linear:
        state = Linear({i: w for i, w in form.weights.items() if i in befores})
        rest = (value_of(numbers[i]).scaled(w) for i, w in form.weights.items() if i not in befores)
        return total([constant(form.constant), span.value(state), *rest])

    # Equal nodes are shared, so those that differ only by a fixed 0 cancel.
    for i in _needed(program, forms, [*nexts, *(forms[i] for i in conditions)]):
        if not isinstance(node := program.nodes[i], Leaf):
            operands = [node_of(rewritten(forms[j]), nodes) for j in node.operands]
            commutes = isinstance(node, Least | Greatest | Product)
            node = replace(node, operands=tuple(sorted(operands) if commutes else operands))
        numbers[i] = nodes(node)
    moving = []
    for each, start, after in zip(variables, starts, map(rewritten, nexts), strict=True):
        if each.is_fixed:
            require(after == constant(start.low), "a fixed variable does not keep its value")
        else:
            first = start.low if start.low == start.high else start
            moving.append(Variable(each.name, first, node_of(after, nodes)))
    watching = monitor.renumbered({i: node_of(rewritten(forms[i]), nodes) for i in conditions})
    return with_nodes(program, moving, nodes), watching


def node_of(value: Linear, nodes: Numbering[Node]) -> int:
    """The node that holds a sum just as it is written."""
    operands = tuple(sorted(value.weights))
    weights = tuple(value.weights[i] for i in operands)
    if weights == (ONE,) and not value.constant:
        return operands[0]
    return nodes(Sum(operands, weights, value.constant))


def with_nodes(program: Program, variables: Iterable[Variable], nodes: Iterable[Node]) -> Program:
    """Another step on the same inputs, with no signals or output."""
    return replace(program, variables=tuple(variables), nodes=tuple(nodes), signals={}, output=None)


def weights_of(variable: NewVariable) -> dict[int, Real]:
    return {i: weight for i, weight in enumerate(map(number, variable.weights)) if weight}


def sum_at_start(program: Program, weights: Mapping[int, Real]) -> Range:
    """The hull of a weighted sum of the variables at the start."""
    low = high = ZERO
    for i, weight in weights.items():
        start = program.variables[i].start
        ends = [weight * end for end in (start if isinstance(start, Range) else [start])]
        low, high = low + min(ends), high + max(ends)
    return Range(low, high)


def _written_out(program: Program) -> list[Linear]:
    """Each node, over the nodes that are no sums."""
    forms: list[Linear] = []
    for i, node in enumerate(program.nodes):
        if isinstance(node, Sum):
            terms = map(Linear.scaled, [forms[j] for j in node.operands], node.weights)
            forms.append(total([constant(node.constant), *terms]))
            report(_ACTIVITY, i)
        else:
            forms.append(value_of(i))
    return forms


def _needed(program: Program, forms: list[Linear], wanted: list[Linear]) -> list[int]:
    """The nodes, other than variables, that these forms read within one step. In their order."""
    needed = {i for form in wanted for i in form.weights}
    for i in reversed(range(len(forms))):
        if i in needed:
            needed.update(*(forms[j].weights for j in program.nodes[i].operands))
    return sorted(i for i in needed if not isinstance(program.nodes[i], Before))


class _Span:
    """Equations between a sum of old variables and a sum of new ones, in row echelon form."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, Linear, Linear]] = []
        """A pivot, whose weight is 1 in this row and 0 in later ones, and the two sides."""

    def add(self, old: Linear, new: Linear) -> None:
        rest, known = self._reduced(old)
        require(rest.weights, "the new variables are not independent")
        pivot, weight = next(iter(rest.weights.items()))
        self._rows.append((pivot, rest.scaled(1 / weight), (new - known).scaled(1 / weight)))

    def value(self, old: Linear) -> Linear:
        rest, known = self._reduced(old)
        require(not rest.weights, "a step reads more than the new variables")
        return known

    def _reduced(self, rest: Linear) -> tuple[Linear, Linear]:
        """The sum, split into a rest that has no pivot and a sum of new variables."""
        parts = []
        for pivot, old, new in self._rows:
            if weight := rest.weights.get(pivot):
                rest -= old.scaled(weight)
                parts.append(new.scaled(weight))
        report(_ACTIVITY, len(self._rows))
        return rest, total(parts)
