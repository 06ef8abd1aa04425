"""Reading and writing sources."""

import os
from typing import Any, TypeAlias

from oneann.frontend.automata_lib import from_automata, is_from_automata_lib
from oneann.frontend.files import parse, read_file, serialise, write_file
from oneann.frontend.storage import PathLike
from oneann.languages.language import Language, common_alphabet, unwrapped
from oneann.languages.representation import Representation
from oneann.languages.words import Alphabet, WordLike, make_alphabet
from oneann.machines.network import Network
from oneann.support.errors import InputError, located

Source: TypeAlias = Any
"""A language, a path, `"re:PATTERN"`, or a DFA or NFA of automata-lib."""

_PATTERN = "re:"


def pattern(text: str, alphabet: WordLike | None = None, *, textbook: bool = False) -> Language:
    """The language of a pattern. With no alphabet, it takes that of what it is combined with."""
    return _pattern(text, _alphabet(alphabet), textbook, ())


def load(
    source: Source,
    alphabet: WordLike | None = None,
    *,
    textbook: bool = False,
    morphism: bool = True,
) -> Language:
    """The language of any source. `morphism=False` drops the images of a representation."""
    letters = _alphabet(alphabet)
    if _is_pattern(source):
        return pattern(source.removeprefix(_PATTERN), letters, textbook=textbook)
    if isinstance(source, str | os.PathLike):
        language = read_file(source, letters if morphism else None)
    elif isinstance(source, Language):
        language = source
    elif is_from_automata_lib(source):
        language = from_automata(source)
    else:
        raise InputError(f"a {type(source).__name__} is not a source")
    if not morphism and isinstance(language, Representation):
        language = language.without_morphism()
    return language if letters is None else language.over(letters)


def load_pair(
    a: Source,
    b: Source,
    alphabet: WordLike | None = None,
    *,
    textbook: bool = False,
    morphism: bool = True,
) -> tuple[Language, Language]:
    """Two sources over one alphabet. A pattern takes the other's."""
    letters = _alphabet(alphabet)
    if letters is None and _is_pattern(a) and _is_pattern(b):
        texts = [source.removeprefix(_PATTERN) for source in (a, b)]
        named = tuple(x for text in texts for x in pattern(text, textbook=textbook).alphabet)
        return _pattern(texts[0], None, textbook, named), _pattern(texts[1], None, textbook, named)
    if _is_pattern(a) and not _is_pattern(b):
        return load_pair(b, a, letters, textbook=textbook, morphism=morphism)[::-1]
    first = load(a, letters, textbook=textbook, morphism=morphism)
    if letters is None and _is_pattern(b) and not first.can_widen:
        letters = first.alphabet
    second = load(b, letters, textbook=textbook, morphism=morphism)
    with located(" and ".join(map(_name, (a, b)))):
        common_alphabet([first, second])
    return first, second


def load_network(source: Source) -> Network:
    if not isinstance(network := unwrapped(load(source)), Network):
        raise InputError(f"{_name(source)}: this needs a network; build one first")
    return network


def load_analog_network(source: Source) -> Network:
    if (network := load_network(source)).analog is None:
        raise InputError("the network has no analog neuron")
    return network


def loads(text: str, format: str = "toml") -> Language:
    """The language in the text of a `toml`, `json`, `jff` or `dot` file."""
    return parse(text.encode(errors="surrogatepass"), format.lower())


def save(value: Source, path: PathLike) -> None:
    """Write the file whole or not at all. Its extension picks the format."""
    write_file(load(value), path)


def dumps(value: Source, format: str = "toml") -> str:
    """The text that `save` would write."""
    return serialise(load(value), format.lower()).decode()


def _is_pattern(source: Source) -> bool:
    return isinstance(source, str) and source.startswith(_PATTERN)


def _name(source: Source) -> str:
    if _is_pattern(source):
        return "the pattern"
    return str(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"


def _alphabet(letters: WordLike | None) -> Alphabet | None:
    with located("alphabet"):
        return None if letters is None else make_alphabet(letters)


def _pattern(text: str, alphabet: Alphabet | None, textbook: bool, also: Alphabet) -> Language:
    from oneann.frontend.patterns import parse_pattern

    with located("pattern"):
        return parse_pattern(text, alphabet, textbook=textbook, also=also)
