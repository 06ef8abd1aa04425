"""From a model's assignments and branches to straight-line code.

Each branch of an `if` is read with its own assignments laid over the values before it. After the
`if`, each name that a branch assigned becomes a choice between the branches' values.
"""

import ast
from collections import ChainMap
from collections.abc import Mapping, Sequence
from itertools import repeat

from oneann.machines.models.array_operations import position_in
from oneann.machines.models.blends import gain_and_target, kept_between
from oneann.machines.models.expressions import (
    TRUTH_VALUES,
    ExpressionReader,
    indices_of,
    looking_back,
)
from oneann.machines.models.step_syntax import Parsed
from oneann.machines.models.values import Quantity, Value, described, elements, shape
from oneann.machines.programs.linear import negation
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.support.errors import InputError, quoted, too_large, unknown
from oneann.support.progress import report

MAX_CHOICES = 200_000

_Assigned = dict[str, Quantity]


class StepReader:
    def __init__(
        self,
        builder: ProgramBuilder,
        text: Parsed,
        before: Mapping[str, Quantity],
        read_only: Mapping[str, str],
        clips_blends: bool = False,
    ) -> None:
        """`read_only` says what each name is that may not be assigned, such as "an input"."""
        self._builder, self._text, self._read_only = builder, text, read_only
        self._before = before
        look_back = looking_back(builder, self._lasting)
        self.expressions = ExpressionReader(builder, text, self.look_up, look_back)
        self._choices, self._clips_blends = 0, clips_blends
        self.has_blend = False
        """Whether a variable moves towards a target by a computed gain."""
        self.values = ChainMap(dict(before))
        """The value of each name that has one on every path so far."""

    def read(self) -> None:
        assert isinstance(self._text.tree, ast.Module)
        self._block(self._text.tree.body)

    def note_lost_assignments(self) -> None:
        """A name that is assigned on only some paths and never read is most likely misspelt."""
        for name, target in self._text.targets.items():
            if name not in self.values and name not in self._text.read:
                hint = str(unknown("name", name, self._before)).partition(" (")[2]
                cause = f"{quoted(name)} is assigned on only some paths, and never read"
                advice = f" ({hint}" if hint else ": remove it, or assign it on every path"
                self.expressions.note_slip(target, cause + advice)
                return

    def _lasting(self, name: str) -> Quantity:
        if name not in self._before and name in self._text.assigned:
            raise InputError(f"{quoted(name)} does not last between steps: put it under [state]")
        return self._before[name] if name in self._before else self.look_up(name)

    def look_up(self, name: str) -> Quantity:
        if name in self.values:
            return self.values[name]
        if name in self._text.assigned:
            raise InputError(
                f"{quoted(name)} may be read before it is assigned: assign it first on every "
                "path, or give it a starting value under [state]"
            )
        raise unknown("name", name, self.values)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)) if (
                    len(names) == len(values)
                ):
                    computed = list(map(self.expressions.value, values))
                    for name, value in zip(names, computed, strict=True):
                        self._assign(name, value)
                case ast.Assign():
                    value = self.expressions.value(statement.value)
                    for name in statement.targets:
                        self._assign(name, value)
                case ast.AugAssign():
                    update = ast.BinOp(statement.target, statement.op, statement.value)
                    value = self.expressions.value(ast.copy_location(update, statement))
                    self._assign(statement.target, value)
                case ast.If():
                    self._branches(statement)
                case ast.Pass():
                    pass
                case _:
                    hint = ": write out each round of a loop" * isinstance(statement, ast.For)
                    raise self._text.error(statement, f'expected an assignment or an "if"{hint}')

    def _assign(self, target: ast.expr, value: Quantity) -> None:
        with self.expressions.at(target):
            match target:
                case ast.Tuple(elts=parts) | ast.List(elts=parts):
                    if not isinstance(value, list) or len(value) != len(parts):
                        raise InputError(f"{len(parts)} names cannot take {described(value)}")
                    for name, item in zip(parts, value, strict=True):
                        self._assign(name, item)
                case ast.Subscript():
                    old = self.expressions.value(target.value)
                    part = self._shaped_like(self.expressions.value(target), value, "this part")
                    self._assign(target.value, self._with_part(old, indices_of(target), part))
                case _:
                    self._assign_name(target, value)

    def _assign_name(self, target: ast.expr, value: Quantity) -> None:
        name = self._text.spelling(target)
        if not isinstance(target, ast.Name) or name in TRUTH_VALUES:
            raise InputError(f"{quoted(name)} cannot be assigned")
        if name in self._read_only:
            raise InputError(f"{quoted(name)} is {self._read_only[name]}, and cannot be assigned")
        if name in self._before:
            value = self._shaped_like(self._before[name], value, quoted(name))
            value = self.expressions.each(self._blended, self.values[name], value)
        self.values[name] = self.expressions.each(self._with_node, value)

    def _blended(self, old: Value, new: Value) -> Value:
        if found := gain_and_target(self._builder, old.linear, new.linear):
            self.has_blend = True
            if self._clips_blends:
                linear = kept_between(self._builder, old.linear, new.linear, *found)
                return new._replace(linear=linear)
        return new

    def _with_node(self, value: Value) -> Value:
        return value._replace(linear=self._builder.assigned(value.linear))

    def _shaped_like(self, old: Quantity, new: Quantity, what: str) -> Quantity:
        """A number fills an array. A column and a vector stand for each other, as do a number and
        an array of one element."""
        if not shape(new):
            return self.expressions.each(lambda _, value: value, old, new)
        if (*shape(new), 1)[:2] != (*shape(old), 1, 1)[:2]:
            raise InputError(f"{what} is {described(old)}, and cannot become {described(new)}")
        values = iter(elements(new))
        return self.expressions.each(lambda _: next(values), old)

    def _with_part(self, old: Quantity, indices: list[ast.expr], part: Quantity) -> Quantity:
        """The array after `old[indices] = part`. The part has the shape of what it replaces."""
        if not indices:
            return part
        assert isinstance(old, list)
        new, (index, *rest) = list(old), indices
        if isinstance(index, ast.Slice):
            assert isinstance(part, list)
            span = self.expressions.span(index, old)
            new[span] = map(self._with_part, old[span], repeat(rest), part)
        else:
            position = position_in(old, self.expressions.index(index))
            new[position] = self._with_part(old[position], rest, part)
        return new

    def _branches(self, statement: ast.If) -> None:
        """Loops over `elif`. Python's parser bounds all other nesting, at 100 indentations."""
        cases, rest = [], list[ast.stmt]([statement])
        with self.expressions.arithmetic.branching() as assume:
            while len(rest) == 1 and isinstance(case := rest[0], ast.If):
                bit = self.expressions.condition(case.test)
                with self.expressions.arithmetic.branching():
                    assume(bit)
                    cases.append((bit, self._assigned_by(case.body)))
                assume(negation(bit))
                rest = case.orelse
            merged = self._assigned_by(rest)
        for bit, assigned in cases[::-1]:
            then, otherwise = self.values.new_child(assigned), self.values.new_child(merged)
            report("the reading of the model", self._choices)
            with self.expressions.at(statement):
                merged = {
                    name: self.expressions.choice(bit, then[name], otherwise[name])
                    for name in assigned | merged
                    if name in then and name in otherwise
                }
            self._choices += len(merged)
            if self._choices > MAX_CHOICES:
                what = 'the number of assignments, counted once for each "if" around them,'
                raise self._text.error(statement, too_large(what, MAX_CHOICES))
        self.values.update(merged)

    def _assigned_by(self, statements: Sequence[ast.stmt]) -> _Assigned:
        assigned: _Assigned = {}
        self.values = self.values.new_child(assigned)
        self._block(statements)
        self.values = self.values.parents
        return assigned
