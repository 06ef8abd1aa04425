"""Any value in full, as text."""

from typing import Any

from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Expression, Relettered, unwrapped
from oneann.automata.languages.nfa import Nfa
from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.conditions import Conditions
from oneann.backend.dfa.regions import Region
from oneann.checker.proofs import Proof
from oneann.frontend.files import serialise
from oneann.machines.networks.trace import Trace
from oneann.machines.programs.signals import Signals
from oneann.machines.registers.register import RegisterAutomaton
from oneann.machines.system import System
from oneann.middle.expansions.expansions import Expansions
from oneann.numbers.printing import NO_CONSTANTS, show_with_decimal
from oneann.numbers.real import Real
from oneann.render import run_tables, tables
from oneann.render.expansion_text import expansions_text
from oneann.render.explanation import conditions_text, explanation_text
from oneann.render.languages import cut_language_text, expression_text

# What a notebook shows of a long value: about two screens.


def describe(value: Any) -> str:
    """Any value of this package in full, as text. What a command prints is printed alike."""
    match value:
        case Representation():
            return explanation_text(value, None)
        case Conditions():
            return conditions_text(value, NO_CONSTANTS)
        case Expansions():
            return expansions_text(value)
        case Trace():
            return run_tables.trace_table(value)
        case Signals():
            return run_tables.signals_table(value)
        case Dfa():
            return tables.dfa_table(value)
        case Nfa():
            return tables.nfa_table(value)
        case RegisterAutomaton():
            return tables.register_table(value)
        case System():
            return serialise(value, "toml").decode().rstrip()
        case CutLanguage():
            return cut_language_text(value)
        case Relettered() if not isinstance(unwrapped(value), Expression):
            return describe(unwrapped(value))
        case Expression():
            return expression_text(value)
        case Real():
            return show_with_decimal(value)
        case [[Region(), *_], *_]:
            return tables.regions_table(value)
    return value.reason if isinstance(value, Proof) else str(value)
