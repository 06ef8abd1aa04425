"""Reading and writing sources."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from oneann.automata.languages.language import Language, common_alphabet, unwrapped
from oneann.automata.languages.letters import Alphabet, WordLike, make_alphabet
from oneann.automata.languages.representation import Representation
from oneann.frontend.automata_lib import from_automata, is_from_automata_lib
from oneann.frontend.claim_text import Claim, named_claims
from oneann.frontend.documents import without_collecting
from oneann.frontend.drafts import Draft
from oneann.frontend.files import parse, read_file, serialise, write_file
from oneann.frontend.patterns import parse_pattern
from oneann.frontend.schemas import typed
from oneann.frontend.storage import PathLike
from oneann.machines.models.constants import converted, names_in
from oneann.machines.models.model import Model, claim_definition, constant_definition
from oneann.machines.models.model_program import names_read
from oneann.machines.networks.network import Network
from oneann.machines.system import System
from oneann.support.errors import InputError, listed, located, quoted, unknown

Source: TypeAlias = Any
"""A language, a path, `"re:PATTERN"`, or a DFA or NFA of automata-lib."""
Settings: TypeAlias = Mapping[str, Any]
"""New values of constants: numbers, or ranges such as `"0.9+-0.001"`."""

_PATTERN = "re:"


@dataclass(frozen=True)
class Template:
    """A source that has been read, and can be made with any constants. It can be pickled."""

    content: Language | Draft
    path: str = ""
    alphabet: Alphabet | None = None
    morphism: bool = True

    @property
    def defined(self) -> Iterable[str]:
        """The names of its constants."""
        with self._located():
            return self.content.constants if isinstance(self.content, Draft | Model) else ()

    @property
    def claims(self) -> list[Claim]:
        """The claims under `[claims]` in a model, and none for any other source."""
        content = self.content
        table = content.claims if isinstance(content, Model) else {}
        with self._located():
            if isinstance(content, Draft):
                with located("claims"):
                    table = typed(content.document.get("claims", {}), dict[str, Any])
            return named_claims(converted("claims", table, claim_definition))

    def uses(self, names: Iterable[str]) -> set[str]:
        """Those of the names that it defines as constants, or reads without defining them."""
        with self._located():
            return self.content.uses(names) if isinstance(self.content, Draft | Model) else set()

    def unread(self, given: Settings, also: Collection[str]) -> set[str]:
        """Its constants that have no effect on it or on the names in `also`, once these are set."""
        if not isinstance(content := self.content, Draft | Model):
            return set()
        with self._located():
            definitions = {**content.constants, **given}
            if isinstance(content, Draft):
                read = content.reads(definitions)
            else:
                read = names_read(content.__getstate__() | {"constants": {}}, definitions)
            return content.constants.keys() - _with_sources(read.union(also), definitions)

    def make(self, constants: Settings | None = None) -> Language:
        """Constants that it does not use are left out."""
        language, changes = self.content, self._changes(constants) if constants else {}
        with self._located():
            if isinstance(language, Draft) or (changes and isinstance(language, Model)):
                with without_collecting():
                    language = language.with_constants(changes)
            if not self.morphism and isinstance(language, Representation):
                language = language.without_morphism()
            return language if self.alphabet is None else language.over(self.alphabet)

    def _changes(self, constants: Settings) -> Settings:
        given = converted("constants", constants, constant_definition)
        used = _with_sources(self.uses(given), given)
        return {name: given[name] for name in given if name in used}

    def _located(self) -> located | nullcontext[None]:
        return located(self.path) if self.path else nullcontext()


def template(
    source: Source,
    alphabet: WordLike | None = None,
    *,
    textbook: bool = False,
    morphism: bool = True,
) -> Template:
    """Read a source, and leave its constants open."""
    letters = _alphabet(alphabet)
    if isinstance(source, Template):
        return source if letters is None else replace(source, alphabet=letters)
    if is_pattern(source):
        return Template(pattern(source.removeprefix(_PATTERN), letters, textbook=textbook))
    if isinstance(source, str | os.PathLike):
        return Template(read_file(source, letters), str(source), letters, morphism)
    if isinstance(source, Language):
        return Template(source, "", letters, morphism)
    if is_from_automata_lib(source):
        return Template(from_automata(source), "", letters, morphism)
    raise InputError(f"{quoted(source)} is not a source: give a path, re:PATTERN or a language")


def check_used(given: Settings, templates: Sequence[Template], also: Collection[str] = ()) -> None:
    """Refuse a constant that neither a source nor, through `also`, anything else uses."""
    if not given:
        return
    used = set(also).union(*(each.uses(given) - each.unread(given, also) for each in templates))
    used = _with_sources(used, given)
    if unused := [name for name in given if name not in used]:
        known = [name for each in templates for name in each.defined]
        if unused[0] in known:
            raise InputError(
                f"nothing reads the constant {quoted(unused[0])}, so its value would change "
                "nothing: write its name where it is meant, or do not set it"
            )
        there = f"the constants are {listed(known)}" if known else "there are none to set"
        if not known and any(isinstance(each.content, Network) for each in templates):
            there = "a network's constants can be set only while its file is loaded"
        raise InputError(f"{unknown('constant', unused[0], known)}: {there}")


def _with_sources(names: set[str], given: Settings) -> set[str]:
    """The names, and each given constant that their given values read, however indirectly."""
    while names and (more := names_in(map(given.get, names), given) - names):
        names = names | more
    return names


def pattern(text: str, alphabet: WordLike | None = None, *, textbook: bool = False) -> Language:
    """The language of a pattern. With no alphabet, it takes that of what it is combined with."""
    return _pattern(text, _alphabet(alphabet), textbook, ())


@without_collecting()
def load(
    source: Source,
    alphabet: WordLike | None = None,
    *,
    textbook: bool = False,
    morphism: bool = True,
    constants: Settings | None = None,
) -> Language:
    """The language of any source. `morphism=False` drops the images of a representation.

    `constants` overrides those of a file or a model, as in `{"leak": "0.9"}`.
    """
    read = template(source, alphabet, textbook=textbook, morphism=morphism)
    return _made(read, constants)


def load_pair(
    a: Source,
    b: Source,
    alphabet: WordLike | None = None,
    *,
    textbook: bool = False,
    morphism: bool = True,
    constants: Settings | None = None,
) -> tuple[Language, Language]:
    """Two sources over one alphabet. A pattern takes the other's. Both get the constants."""
    letters = _alphabet(alphabet)
    if letters is None and is_pattern(a) and is_pattern(b):
        check_used(constants or {}, [])
        texts = [source.removeprefix(_PATTERN) for source in (a, b)]
        named = tuple(x for text in texts for x in pattern(text, textbook=textbook).alphabet)
        return _pattern(texts[0], None, textbook, named), _pattern(texts[1], None, textbook, named)
    if is_pattern(a) and not is_pattern(b):
        pair = load_pair(b, a, letters, textbook=textbook, morphism=morphism, constants=constants)
        return pair[::-1]
    read_a = template(a, letters, textbook=textbook, morphism=morphism)
    first = read_a.make(constants)
    if letters is None and is_pattern(b) and not first.can_widen:
        with located(_name(a)):
            letters = first.alphabet
    read_b = template(b, letters, textbook=textbook, morphism=morphism)
    check_used(constants or {}, [read_a, read_b])
    second = read_b.make(constants)
    with located(" and ".join(map(_name, (a, b)))):
        common_alphabet([first, second])
    return first, second


def load_system(source: Source) -> System:
    if not isinstance(system := unwrapped(load(source)), System):
        raise InputError(f"{_name(source)}: this needs a model or a network")
    return system


def load_network(source: Source) -> Network:
    if not isinstance(network := unwrapped(load(source)), Network):
        network.alphabet  # noqa: B018 (if it has none, that is the better message)
        raise InputError(f"{_name(source)}: this needs a network; build one first")
    return network


def load_analog_network(source: Source) -> Network:
    if (network := load_network(source)).analog is None:
        raise InputError("the network has no analog neuron")
    return network


def loads(text: str, format: str = "toml", *, constants: Settings | None = None) -> Language:
    """The language in the text of a `toml`, `json`, `jff` or `dot` file."""
    read = Template(parse(text.encode(errors="surrogatepass"), format.lower()))
    return _made(read, constants)


def _made(read: Template, constants: Settings | None) -> Language:
    """A model keeps its claims, so a constant that only they read may be set."""
    if constants:
        claimed = {name for claim in read.claims for name in claim.names}
        check_used(constants, [read], claimed.intersection(read.defined))
    return read.make(constants)


def save(value: Source, path: PathLike) -> None:
    """Write the file whole or not at all. Its extension picks the format."""
    write_file(load(value), path)


def dumps(value: Source, format: str = "toml") -> str:
    """The text that `save` would write."""
    return serialise(load(value), format.lower()).decode()


def is_pattern(source: Source) -> bool:
    return isinstance(source, str) and source.startswith(_PATTERN)


def _name(source: Source) -> str:
    if isinstance(source, Template):
        return source.path or _name(source.content)
    if is_pattern(source):
        return "the pattern"
    if isinstance(source, str | os.PathLike):
        return str(source)
    return source.description if isinstance(source, Language) else "the automaton"


def _alphabet(letters: WordLike | None) -> Alphabet | None:
    if letters is None:
        return None
    with located("alphabet"):
        return make_alphabet(letters)


def _pattern(text: str, alphabet: Alphabet | None, textbook: bool, also: Alphabet) -> Language:
    with located("pattern"):
        return parse_pattern(text, alphabet, textbook=textbook, also=also)
