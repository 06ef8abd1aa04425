"""From a model's assignments and branches to straight-line code.

Each branch of an `if` is read with its own assignments laid over the values before it. After the
`if`, each name that a branch assigned becomes a choice between the branches' values.
"""

import ast
from collections import ChainMap
from collections.abc import Mapping, Sequence

from oneann.machines.models.expressions import TRUTH_VALUES, ExpressionReader, Value
from oneann.machines.models.step_syntax import Parsed
from oneann.machines.programs.linear import negation
from oneann.machines.programs.program_builder import ProgramBuilder
from oneann.support.errors import InputError, quoted, too_large, unknown

MAX_CHOICES = 200_000

_Assigned = dict[str, Value]


class StepReader:
    def __init__(
        self,
        builder: ProgramBuilder,
        text: Parsed,
        before: Mapping[str, Value],
        read_only: Mapping[str, str],
    ) -> None:
        """`read_only` says what each name is that may not be assigned, such as "an input"."""
        self._builder, self._text, self._read_only = builder, text, read_only
        self.expressions = ExpressionReader(builder, text, self.look_up)
        self._choices = 0
        self.values = ChainMap(dict(before))
        """Of the names that have one on every path."""

    def read(self) -> None:
        assert isinstance(self._text.tree, ast.Module)
        self._block(self._text.tree.body)

    def look_up(self, name: str) -> Value:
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
                    raise self._text.error(statement, 'expected an assignment or an "if"')

    def _assign(self, target: ast.expr, value: Value) -> None:
        name = self._text.spelling(target)
        if not isinstance(target, ast.Name) or name in TRUTH_VALUES:
            raise self._text.error(target, f"{quoted(name)} cannot be assigned")
        if name in self._read_only:
            cause = f"{quoted(name)} is {self._read_only[name]}, and cannot be assigned"
            raise self._text.error(target, cause)
        self.values[name] = value._replace(linear=self._builder.assigned(value.linear))

    def _branches(self, statement: ast.If) -> None:
        """Loops over `elif`. Python's parser bounds all other nesting, at 100 indentations."""
        cases, rest = [], list[ast.stmt]([statement])
        with self.expressions.branching() as assume:
            while len(rest) == 1 and isinstance(case := rest[0], ast.If):
                bit = self.expressions.truth(self.expressions.value(case.test))
                with self.expressions.branching():
                    assume(bit)
                    cases.append((bit, self._assigned_by(case.body)))
                assume(negation(bit))
                rest = case.orelse
            merged = self._assigned_by(rest)
        for bit, assigned in cases[::-1]:
            then, otherwise = self.values.new_child(assigned), self.values.new_child(merged)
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
