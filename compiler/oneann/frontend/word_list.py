"""A file of words, one a line."""

from oneann.frontend.storage import PathLike, decoded, read_bytes
from oneann.languages.language import Language
from oneann.support.errors import InputError, located


def read_words(path: PathLike, language: Language) -> list[list[int]]:
    """Blank lines are skipped. The empty word is written ε."""
    with located(str(path)):
        words = []
        for number, line in enumerate(decoded(read_bytes(path)).splitlines(), 1):
            if line.strip():
                try:
                    words.append(language.letter_numbers(line))
                except InputError as error:
                    raise InputError(f"line {number}: {error}") from None
        return words
