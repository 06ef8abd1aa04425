"""Checks a word that tells two languages apart, by running it on both."""

from contextlib import suppress

from oneann.automata.evaluate import evaluate, is_plainly_regular
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Concatenation, Language, Repetition, unwrapped
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.checker.certificate import Witness
from oneann.checker.replay import pay_for_run, replay
from oneann.checker.statement import Statement
from oneann.machines.claims.question import Run
from oneann.machines.system import System
from oneann.middle.claim_forms import differing
from oneann.support.errors import LimitError
from oneann.support.limits import Budget, Limits
from oneann.support.requirements import require

_SMALL_DFA = Limits(max_states=20_000)


def check_difference(statement: Statement, witness: Witness, budget: Budget) -> None:
    index, answers = statement.sources[0].letter_index, []
    require(not witness.constants, "a comparison has no constant with a range")
    require(index.keys() >= set(witness.word), "the witness has a foreign letter")
    for side in (_quickest(source, budget.limits) for source in statement.sources):
        answers.append(_accepts(side, [index[letter] for letter in witness.word], budget))
    require(differing(statement.both_ways)(*answers), "the witness does not break the claim")


def _accepts(side: Language, word: list[int], budget: Budget) -> bool:
    core, letters = unwrapped(side), [side.alphabet[letter] for letter in word]
    accepts_empty = side.accepts_numbers(())  # it refuses a system that has no language
    if not (word and isinstance(core, System) and core.letter_index.keys() >= set(letters)):
        pay_for_run(budget, len(word), _work(side, len(word)))
        return side.accepts_numbers(word) if word else accepts_empty
    program, run = core.program, Run(core.letters(letters))
    assert program.output is not None
    [[bit]] = replay(
        program, run.start(program), run.letters, [program.output], budget, len(word) - 1
    )
    return bit


def _quickest(language: Language, limits: Limits) -> Language:
    """A pattern's derivatives can be quadratic on a long word, so a small DFA answers for it."""
    if is_plainly_regular(language) and not isinstance(language, Dfa):
        with suppress(LimitError):
            return evaluate(language, limits.within(_SMALL_DFA))
    return language


def _work(language: Language, letters: int) -> int:
    """About the most operations for one of so many letters."""
    match core := unwrapped(language):
        case System():
            return sum(len(node.operands) for node in core.program.nodes)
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
