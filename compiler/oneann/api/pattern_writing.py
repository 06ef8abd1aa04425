"""From a source to a pattern."""

from oneann.api.compiling import compile
from oneann.api.sources import Source
from oneann.frontend.dfa_pattern import dfa_pattern
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit


def to_pattern(source: Source, limits: Limits = DEFAULT_LIMITS) -> str:
    """A short pattern for the language. `re` reads it too, if each letter is one character.

    Raises what `compile` does, and InputError if the pattern would be too long.
    """
    with time_limit(limits.timeout):
        return dfa_pattern(compile(source, limits))
