"""Pictures and LaTeX."""

from collections.abc import Iterable
from typing import Literal, get_args, overload

from oneann.api.compiling import compile
from oneann.api.explaining import state_regions
from oneann.api.sources import Source, load, load_network, load_system
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import unwrapped
from oneann.automata.languages.letters import WordLike
from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.conditions import Conditions
from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike
from oneann.machines.networks.network import Network
from oneann.machines.programs.alphabets import over_alphabet
from oneann.machines.system import System
from oneann.middle.expansions.expansions import Expansions
from oneann.render.graphs import graph_picture
from oneann.render.latex import explanation_latex
from oneann.render.maps import map_picture
from oneann.render.picture import PICTURE_FORMATS, Picture
from oneann.render.runs import Thresholds, run_picture
from oneann.render.scatter import scatter_picture
from oneann.render.state_plot import intervals_picture
from oneann.support.errors import InputError, located, unknown
from oneann.support.limits import DEFAULT_LIMITS, MAX_DRAWN_LETTERS, Budget, Limits
from oneann.support.progress import time_limit
from oneann.sweeps.results import Sweep

View = Literal["network", "dfa", "intervals", "states"]
VIEWS: tuple[View, ...] = get_args(View)


@overload
def draw(
    source: Source,
    path: None = None,
    limits: Limits = ...,
    *,
    view: View | None = ...,
    word: WordLike | None = ...,
    columns: Iterable[str] | None = ...,
) -> Picture: ...
@overload
def draw(
    source: Source,
    path: PathLike,
    limits: Limits = ...,
    *,
    view: View | None = ...,
    word: WordLike | None = ...,
    columns: Iterable[str] | None = ...,
) -> None: ...
def draw(
    source: Source,
    path: PathLike | None = None,
    limits: Limits = DEFAULT_LIMITS,
    *,
    view: View | None = None,
    word: WordLike | None = None,
    columns: Iterable[str] | None = None,
) -> Picture | None:
    """Write an SVG, PNG, PDF or TikZ file or, with no path, return the picture.

    By default a network is drawn as itself, `Expansions` as the remainder graph, a `Sweep` as its
    map, and anything else as its DFA. With a word, it is the run: every variable, or `columns`.
    """
    if path is not None:
        with located(str(path)):
            format_of(path, PICTURE_FORMATS)  # before the work
    if view not in (None, *VIEWS):
        raise unknown("view", view, VIEWS)
    if view is not None and word is not None:
        raise InputError("give a view or a word, not both")
    if columns is not None and word is None:
        raise InputError("columns are for the picture of a run: give a word")
    with time_limit(limits.timeout):
        if word is None:
            picture = _picture(source, view, limits)
        else:
            picture = _run(load_system(source), word, columns)
    if path is None:
        return picture
    picture.save(path)
    return None


def _picture(source: Source, view: View | None, limits: Limits) -> Picture:
    if isinstance(source, Expansions):
        return graph_picture(source)
    if isinstance(source, Sweep):
        return map_picture(source)
    language = load(source)
    if view == "intervals":
        found = state_regions(language, limits)
        limits.check_states(len(found.dfa))
        return intervals_picture(*found, load_system(language).program.constants)
    if view == "states":
        return _states(load_system(language), limits)
    if view == "network" or (view is None and isinstance(unwrapped(language), Network)):
        return graph_picture(load_network(language))
    return graph_picture(language if isinstance(language, Dfa) else compile(language, limits))


def _states(system: System, limits: Limits) -> Picture:
    from oneann.domains.affine.drawn_points import reached_points

    dfa = compile(system, limits)
    program = over_alphabet(system.program, dfa.alphabet)
    return scatter_picture(dfa, *reached_points(program, dfa, Budget(limits, "the picture")))


def _run(system: System, word: WordLike, columns: Iterable[str] | None) -> Picture:
    if len(system.letters(word)) > MAX_DRAWN_LETTERS:
        raise InputError(
            f"a word of over {MAX_DRAWN_LETTERS:,} letters is too long to read as a picture"
        )
    signals, thresholds = system.signals(word, columns), None
    if isinstance(system, Network) and len(system.analogs) == 1:
        thresholds = Thresholds(*system.analogs, system.trace(word).thresholds(), system.constants)
    return run_picture(signals, system.program.accepts_empty, thresholds)


def latex(representation: Representation, met: Conditions | None = None) -> str:
    """A representation, and perhaps the network's conditions, as a fragment that needs amsmath."""
    return explanation_latex(representation, met)
