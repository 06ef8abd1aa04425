"""Pictures and LaTeX."""

from typing import Literal

from oneann.analysis.conditions import Conditions
from oneann.analysis.regularity import solve
from oneann.api.compiling import compile, lower
from oneann.api.sources import Source, load, load_analog_network, load_network
from oneann.backend.regions import regions
from oneann.expansions.expansions import Expansions
from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike, write_bytes
from oneann.languages.dfa import Dfa
from oneann.languages.language import unwrapped
from oneann.languages.representation import Representation
from oneann.languages.words import WordLike
from oneann.machines.network import Network
from oneann.render.graphs import check_readable, dfa_picture, network_picture, remainder_picture
from oneann.render.plots import intervals_picture, run_picture
from oneann.support.errors import InputError, located, unknown
from oneann.support.limits import DEFAULT_LIMITS, Limits

PICTURE_FORMATS = ("svg", "png", "pdf")
VIEWS = ("network", "dfa", "intervals")

View = Literal["network", "dfa", "intervals"]


def draw(
    source: Source,
    path: PathLike,
    limits: Limits = DEFAULT_LIMITS,
    *,
    view: View | None = None,
    word: WordLike | None = None,
) -> None:
    """Write an SVG, PNG or PDF.

    By default a network is drawn as itself, `Expansions` as the remainder graph, and anything else
    as its DFA. With a word, the picture is the network's analog value along that word.
    """
    with located(str(path)):
        format_ = format_of(path, PICTURE_FORMATS)
    if view not in (None, *VIEWS):
        raise unknown("view", view, VIEWS)
    if isinstance(source, Expansions):
        picture = remainder_picture(source, format_)
    elif word is not None:
        picture = _run(load_analog_network(source), word, view, format_)
    else:
        picture = _picture(source, view, format_, limits)
    write_bytes(path, picture)


def _run(network: Network, word: WordLike, view: View | None, format_: str) -> bytes:
    if view is not None:
        raise InputError("give a view or a word, not both")
    return run_picture(
        network, tuple(network.alphabet[i] for i in network.letter_numbers(word)), format_
    )


def _picture(source: Source, view: View | None, format_: str, limits: Limits) -> bytes:
    language = load(source)
    if view == "network" or (view is None and isinstance(unwrapped(language), Network)):
        return network_picture(load_network(language), format_)
    if view == "intervals":
        network = load_analog_network(language)
        automaton = lower(network, limits)
        solution = solve(automaton, limits)
        limits.check_states(len(solution.dfa))
        check_readable("the DFA", states=len(solution.dfa))
        return intervals_picture(
            network, solution.dfa, regions(automaton, solution, limits), format_
        )
    return dfa_picture(
        language if isinstance(language, Dfa) else compile(language, limits), format_
    )


def latex(representation: Representation, met: Conditions | None = None) -> str:
    """A representation, and perhaps the network's conditions, as a fragment that needs amsmath."""
    from oneann.render.latex import explanation_latex

    return explanation_latex(representation, met)
