"""Checks a witness by running it. The run is paid for first, so a long one is refused at once."""

from contextlib import suppress

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Concatenation, Language, Repetition, unwrapped
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.checker.certificate import Witness
from oneann.checker.statement import Statement
from oneann.machines.claims.question import Run
from oneann.machines.programs.program import Program, Range
from oneann.machines.system import System
from oneann.middle.claim_forms import differing
from oneann.numbers.syntax import number
from oneann.support.errors import LimitError, located
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import require

_OPERATIONS_A_STEP = 64
_LETTERS_A_BIT = 64
"""A run is charged as if its numbers grew this slowly, since floats do most of it."""
_SMALL_DFA = Limits(max_states=20_000)


def check_difference(statement: Statement, witness: Witness, budget: Budget) -> None:
    index, answers = statement.sources[0].letter_index, []
    require(not witness.constants, "a comparison has no constant with a range")
    require(index.keys() >= set(witness.word), "the witness has a foreign letter")
    for side in (_quickest(source, budget.limits) for source in statement.sources):
        _pay(budget, len(witness.word), _work(side, len(witness.word)))
        answers.append(side.accepts_numbers([index[letter] for letter in witness.word]))
    require(differing(statement.both_ways)(*answers), "the witness does not break the claim")


def check_break(statement: Statement, witness: Witness, budget: Budget) -> None:
    program, monitor, is_broken_by = statement.question
    _pay(budget, len(witness.word), _size(program) + monitor.states)
    run = witness_run(statement, witness)
    ranges = {v.name: v.start for v in program.variables if isinstance(v.start, Range)}
    require(run.constants.keys() == ranges.keys(), "the witness has other constants")
    is_inside = all(ranges[n].low <= x <= ranges[n].high for n, x in run.constants.items())
    require(is_inside, "a constant is outside its range")
    require(run.letters and is_broken_by(run), "the witness does not break the claim")


def witness_run(statement: Statement, witness: Witness) -> Run:
    with located("witness"):
        constants = {name: number(value) for name, value in witness.constants.items()}
        return Run(statement.system.letters(witness.word), constants)


def _quickest(language: Language, limits: Limits) -> Language:
    """A pattern's derivatives can be quadratic on a long word, so a small DFA answers for it."""
    if is_plainly_regular(language) and not isinstance(language, Dfa):
        with suppress(LimitError):
            return evaluate(language, limits.within(_SMALL_DFA))
    return language


def _pay(budget: Budget, letters: int, work: int) -> None:
    budget.spend(letters * (1 + work // _OPERATIONS_A_STEP), letters // _LETTERS_A_BIT)


def _size(program: Program) -> int:
    return sum(len(node.operands) for node in program.nodes)


def _work(language: Language, letters: int) -> int:
    """About the most operations for one of so many letters."""
    match core := unwrapped(language):
        case System():
            return _size(core.program)
        case Nfa():
            return len(core.edges)
        case Representation():
            return 1
        case Concatenation() | Repetition():
            if is_plainly_regular(core):
                return core.size
            # A part may have begun at each letter so far.
            return letters * sum(_work(part, letters) for part in core.operands)
    return sum(_work(part, letters) for part in core.operands) or 1
