"""Graphviz lays a diagram out, in a process of its own, where it can neither hang nor abort ours.

Nothing goes through a temporary file, so nothing is left behind however either process ends.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from time import monotonic

from oneann.frontend.dot import dot_string
from oneann.render.diagram import Arrow, Diagram, LabelLine, Vertex
from oneann.support.errors import InputError
from oneann.support.limits import MAX_LAYOUT_SECONDS

FONT_POINTS = 14
"""Graphviz's default."""
_SLIDE_POINTS = 960, 540
"""A slide of 16:9."""
_LARGEST_PNG_INCHES = 40
"""It bounds the pixels, and so the memory, of a large graph."""
_BEST_EFFORT_EDGES = 320
"""With more edges, Graphviz is told to hurry, or it may not end within the time limit."""
_MOST_EDGES_ON_A_SLIDE = 200
"""With more, no arrangement is likely to fit, and trying each takes seconds."""
_FOLDS = 2, 3, 5, 8
"""Into how many rows a long automaton may be folded. Eight rows hold the longest that is drawn."""
_FEWEST_COLUMNS, _MOST_COLUMNS = 6, 22
"""A narrower fold only grows tall. More columns cannot be legible, and are slow to lay out."""
_LEGIBLE = 0.75
"""Shrunk by no more than this, labels stay above 10 points."""

# The timer needs neither the interpreter, which Graphviz blocks, nor a living parent.
_SCRIPT = """
import faulthandler, sys
faulthandler.dump_traceback_later(float(sys.argv[2]), exit=True)
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""
_FONT = f'fontname="Helvetica,Arial,DejaVu Sans,sans-serif", fontsize={FONT_POINTS}'
_BAND = 'style="filled,rounded"; color=gray96; fontcolor=gray40; fontsize=10; labeljust=l;'
_UNSEEN = "shape=point, style=invis, width=0"


def laid_out(diagram: Diagram, format_: str) -> bytes:
    """In any format of Graphviz's. Node i is named `i`, edge i has the id `i`."""
    header = f"graph [{_FONT}, pad=0.2]; node [{_FONT}]; edge [{_FONT}, arrowsize=0.75];"
    if format_ == "png":
        header += f"dpi=144; size={_LARGEST_PNG_INCHES};"
    if len(diagram.edges) > _BEST_EFFORT_EDGES:
        header += "nslimit=1; nslimit1=1; mclimit=0.1;"
    if diagram.bands:
        return _graphviz([header, *_in_bands(diagram)], format_)
    arrangements = ([header, *body] for body in _arrangements(diagram))
    may_fit = len(diagram.edges) <= _MOST_EDGES_ON_A_SLIDE
    return _graphviz(_best_for_a_slide(arrangements) if may_fit else next(arrangements), format_)


def _best_for_a_slide(arrangements: Iterator[list[str]]) -> list[str]:
    """The first that is legible on a slide, or else the one that comes nearest."""
    best = next(arrangements)
    best_scale = _scale_to_slide(best, MAX_LAYOUT_SECONDS)
    while best_scale < _LEGIBLE and (other := next(arrangements, None)):
        with suppress(InputError):  # Graphviz may abort on labelled edges within a column
            if (scale := _scale_to_slide(other, MAX_LAYOUT_SECONDS / 4)) > best_scale:
                best, best_scale = other, scale
    size = ",".join(str(points / 72) for points in _SLIDE_POINTS)
    return [*best, f'size="{size}";'] if best_scale >= _LEGIBLE else best


def _scale_to_slide(statements: list[str], seconds: float) -> float:
    layout = json.loads(_graphviz(statements, "json0", seconds))
    if not all("pos" in edge for edge in layout["edges"]):
        return 0  # Graphviz found no route for an edge, and would leave it out
    sizes = map(float, layout["bb"].split(",")[2:])
    return min(room / size for room, size in zip(_SLIDE_POINTS, sizes, strict=True))


def _in_bands(diagram: Diagram) -> Iterator[str]:
    yield "rankdir=BT; nodesep=0.35; ranksep=0.15; newrank=true;"
    for layer, title in enumerate(diagram.bands):
        members = [i for i, node in enumerate(diagram.nodes) if node.layer == layer]
        yield f"subgraph cluster{layer} {{ {_label((title,))}; {_BAND}"
        yield from (_node(i, diagram.nodes[i]) for i in members)
        yield "}"
        # An unseen point between two layers keeps all of one below all of the next.
        if layer:
            yield f"below{layer} [{_UNSEEN}];"
            yield from (f"below{layer} -> {i} [style=invis, weight=0];" for i in members)
        if layer + 1 < len(diagram.bands):
            yield from (f"{i} -> below{layer + 1} [style=invis, weight=0];" for i in members)
    for i, edge in enumerate(diagram.edges):
        yield _edge(i, edge, diagram.nodes[edge.source].layer > diagram.nodes[edge.target].layer)


def _arrangements(diagram: Diagram) -> Iterator[Iterator[str]]:
    """From the clearest to the most compact."""
    layers = [node.layer for node in diagram.nodes]
    count = max(layers) + 1
    folded = (-(-count // rows) for rows in _FOLDS)
    for width in dict.fromkeys([count, *(width for width in folded if width >= _FEWEST_COLUMNS)]):
        if width <= _MOST_COLUMNS:
            # The layers wind to and fro, so that neighbours stay neighbours.
            places = (divmod(layer, width) for layer in layers)
            columns = [width - 1 - column if row % 2 else column for row, column in places]
            yield _in_columns(diagram, columns, strict=False)
            yield _in_columns(diagram, columns, strict=True)


def _in_columns(diagram: Diagram, columns: list[int], strict: bool) -> Iterator[str]:
    """Unless strict, Graphviz moves nodes to the right until no edge stays within a column."""
    yield "rankdir=LR; ranksep=0.25; nodesep=0.2;"
    yield from (_node(i, node) for i, node in enumerate(diagram.nodes))
    yield f"start [{_UNSEEN}]; start -> {diagram.start} [id=start, weight=8];"
    for i, edge in enumerate(diagram.edges):
        gap = columns[edge.target] - columns[edge.source]
        onwards = diagram.nodes[edge.target].layer > diagram.nodes[edge.source].layer
        # Heavy edges are kept straight, which shows the shortest paths from the start.
        placing = f", weight={4 if onwards else 1}" + f", minlen={abs(gap)}" * strict
        yield _edge(i, edge, (gap, edge.target) < (0, edge.source), placing)


def _node(number: int, node: Vertex) -> str:
    shape = "circle, width=0.4, margin=0.02" if node.shape == "circle" else "box, height=0.4"
    style = ",".join(["rounded"] * (node.shape == "rounded") + ["filled"] * bool(node.fill))
    look = f', fillcolor="#{node.fill}"' * bool(node.fill) + ", peripheries=2" * node.ringed
    return f'{number} [shape={shape}, style="{style}"{look}, {_label(*node.lines)}];'


def _edge(number: int, edge: Arrow, backwards: bool, placing: str = "") -> str:
    """Graphviz ranks by the direction written, so an edge that leads back is written reversed."""
    colour = f', color="#{edge.colour}", fontcolor="#{edge.colour}"' * bool(edge.colour)
    attributes = f"id={number}, {_label(('', *edge.label, ''))}{colour}{placing}"
    if backwards:
        return f"{edge.target} -> {edge.source} [dir=back, {attributes}];"
    return f"{edge.source} -> {edge.target} [{attributes}];"


def _label(*lines: LabelLine) -> str:
    return 'label="' + "\\n".join(dot_string(" ".join(line))[1:-1] for line in lines) + '"'


def _graphviz(statements: list[str], format_: str, seconds: float | None = None) -> bytes:
    started, seconds = monotonic(), seconds or MAX_LAYOUT_SECONDS
    process = subprocess.run(
        [sys.executable, "-P", "-c", _SCRIPT, format_, str(seconds)],
        input="\n".join(["digraph picture {", *statements, "}"]).encode(),
        env={**os.environ, **_fonts()},
        capture_output=True,
    )
    if not process.returncode:
        return process.stdout
    if monotonic() - started >= seconds:
        raise InputError("the picture is too tangled to read: its layout did not end")
    cause = process.stderr.decode(errors="replace").strip().splitlines()[-1:]
    raise InputError(" ".join(["Graphviz could not lay out this picture.", *cause]))


def _fonts() -> dict[str, str]:
    """Graphviz's wheel has no fonts and the system may have none, so offer it matplotlib's.

    Fontconfig searches $XDG_DATA_HOME/fonts, even when it has no settings.
    """
    spec = find_spec("matplotlib")
    if spec is None or spec.origin is None:
        return {}
    return {"XDG_DATA_HOME": str(Path(spec.origin).with_name("mpl-data"))}
