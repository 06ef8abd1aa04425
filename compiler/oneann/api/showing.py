"""Pictures and LaTeX."""

from typing import Literal, get_args, overload

from oneann.analysis.conditions import Conditions
from oneann.analysis.regularity import solve
from oneann.api.compiling import compile, lower
from oneann.api.sources import Source, load, load_analog_network, load_network
from oneann.backend.regions import regions
from oneann.expansions.expansions import Expansions
from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike
from oneann.languages.dfa import Dfa
from oneann.languages.language import Language, unwrapped
from oneann.languages.representation import Representation
from oneann.languages.words import WordLike
from oneann.machines.network import Network
from oneann.render.graphs import check_readable, graph_picture
from oneann.render.latex import explanation_latex
from oneann.render.picture import PICTURE_FORMATS as PICTURE_FORMATS
from oneann.render.picture import Picture
from oneann.render.plots import intervals_picture, run_picture
from oneann.support.errors import InputError, located, unknown
from oneann.support.limits import DEFAULT_LIMITS, Limits
from oneann.support.progress import time_limit

View = Literal["network", "dfa", "intervals"]
VIEWS: tuple[View, ...] = get_args(View)


@overload
def draw(
    source: Source,
    path: None = None,
    limits: Limits = ...,
    *,
    view: View | None = ...,
    word: WordLike | None = ...,
) -> Picture: ...
@overload
def draw(
    source: Source,
    path: PathLike,
    limits: Limits = ...,
    *,
    view: View | None = ...,
    word: WordLike | None = ...,
) -> None: ...
def draw(
    source: Source,
    path: PathLike | None = None,
    limits: Limits = DEFAULT_LIMITS,
    *,
    view: View | None = None,
    word: WordLike | None = None,
) -> Picture | None:
    """Write an SVG, PNG, PDF or TikZ file or, with no path, return the picture.

    By default a network is drawn as itself, `Expansions` as the remainder graph, and anything else
    as its DFA. With a word, the picture is the run on that word.
    """
    if path is not None:
        with located(str(path)):
            format_of(path, PICTURE_FORMATS)  # before the work
    if view not in (None, *VIEWS):
        raise unknown("view", view, VIEWS)
    if view is not None and word is not None:
        raise InputError("give a view or a word, not both")
    with time_limit(limits.timeout):
        picture = _picture(source, view, word, limits)
    if path is None:
        return picture
    picture.save(path)
    return None


def _picture(source: Source, view: View | None, word: WordLike | None, limits: Limits) -> Picture:
    if isinstance(source, Expansions):
        return graph_picture(source)
    language = load(source)
    if word is not None:
        network = load_analog_network(language)
        return run_picture(
            network, tuple(network.alphabet[i] for i in network.letter_numbers(word))
        )
    if view == "intervals":
        return _intervals(language, limits)
    if view == "network" or (view is None and isinstance(unwrapped(language), Network)):
        return graph_picture(load_network(language))
    return graph_picture(language if isinstance(language, Dfa) else compile(language, limits))


def _intervals(language: Language, limits: Limits) -> Picture:
    network = load_analog_network(language)
    automaton = lower(network, limits)
    solution = solve(automaton, limits)
    limits.check_states(len(solution.dfa))
    check_readable("the DFA", states=len(solution.dfa))
    return intervals_picture(network, automaton, solution.dfa, regions(automaton, solution, limits))


def latex(representation: Representation, met: Conditions | None = None) -> str:
    """A representation, and perhaps the network's conditions, as a fragment that needs amsmath."""
    return explanation_latex(representation, met)
