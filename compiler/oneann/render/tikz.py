"""A diagram as a `tikzpicture`, with the places that Graphviz gives. It needs no TikZ library."""

import json
from collections.abc import Iterator
from typing import Any

from oneann.render.diagram import Diagram, Formula, Line, Name, Node
from oneann.render.layout import FONT_POINTS, laid_out
from oneann.render.tex import formula, text

_TEX_FONT_POINTS = 10
"""That of LaTeX's `article`."""
_PAGE_POINTS = 340, 500
"""A picture is shrunk to this, which fits the text block of LaTeX's `article`."""
_STYLES = r"""  band/.style={fill=black!4, rounded corners},
  title/.style={font=\scriptsize, text=black!60},
  vertex/.style={draw, align=center, inner sep=1pt},
  box/.style={vertex, rectangle},
  rounded/.style={vertex, rectangle, rounded corners=%.1fpt},
  round/.style={vertex, circle},
  ringed/.style={double, double distance=%.1fpt},
  link/.style={-stealth}]"""

_Placed = dict[str, Any]
"""A node, edge or cluster in Graphviz's JSON, where a point is `x,y` in points."""


def tikz(diagram: Diagram) -> str:
    layout = json.loads(laid_out(diagram, "json0"))
    return "\n".join(_lines(diagram, layout)) + "\n"


def _lines(diagram: Diagram, layout: _Placed) -> Iterator[str]:
    natural = _TEX_FONT_POINTS / FONT_POINTS
    sizes = map(float, layout["bb"].split(",")[2:])
    # Points are shrunk by the unit, not by a transformation, so none passes TeX's largest length.
    unit = min(natural, *(room / size for room, size in zip(_PAGE_POINTS, sizes, strict=True)))
    yield r"% Needs \usepackage{tikz}."
    yield rf"\begin{{tikzpicture}}[x={unit:.4f}pt, y={unit:.4f}pt, line width={unit * 0.7:.2f}pt,"
    yield rf"  font=\fontsize{{{_TEX_FONT_POINTS}}}{{11}}\selectfont,"
    yield f"  every node/.style={{scale={unit / natural:.3f}}},"
    yield _STYLES % (8 * unit, 2 * unit)
    objects = {placed["name"]: placed for placed in layout["objects"]}
    for layer, title in enumerate(diagram.bands):
        band = objects[f"cluster{layer}"]
        left, bottom, right, top = band["bb"].split(",")
        yield rf"  \path[band] ({left},{bottom}) rectangle ({right},{top});"
        yield rf"  \node[title] at ({band['lp']}) {{{title}}};"
    for i, node in enumerate(diagram.nodes):
        yield _node(i, node, objects[str(i)], natural)
    if diagram.start is not None:
        yield rf"  \draw[link] ({objects['start']['pos']}) -- (n{diagram.start});"
    curves = {placed.get("id"): placed for placed in layout["edges"]}
    for i, edge in enumerate(diagram.edges):
        colour = f"color={_colour(edge.colour)}" if edge.colour else ""
        curve = curves[str(i)]
        style = f"link, {colour}" if colour else "link"
        yield rf"  \draw[{style}] (n{edge.source}) {_route(curve)} (n{edge.target});"
        yield rf"  \node{f'[{colour}]' * bool(colour)} at ({curve['lp']}) {{{_line(edge.label)}}};"
    yield r"\end{tikzpicture}"


def _node(number: int, node: Node, placed: _Placed, scale: float) -> str:
    width, height = (float(placed[inches]) * 72 * scale for inches in ("width", "height"))
    options = [
        "round" if node.shape == "circle" else node.shape,  # `circle` is a key of TikZ's own
        *["ringed"] * node.ringed,
        *([f"fill={_colour(node.fill)}"] if node.fill else []),
        f"minimum width={width:.0f}pt, minimum height={height:.0f}pt",
    ]
    label = r" \\ ".join(map(_line, node.lines))
    return rf"  \node[{', '.join(options)}] (n{number}) at ({placed['pos']}) {{{label}}};"


def _route(curve: _Placed) -> str:
    """The Bézier curves between two nodes. TikZ finds where they meet the nodes' borders."""
    points = [f"({point})" for point in curve["pos"].split() if point[0] not in "se"]
    inner = points[-2:0:-1] if curve.get("dir") == "back" else points[1:-1]
    # Two control points, then a point on the curve, and so on.
    forms = ".. controls {}", "and {} ..", "{}"
    return " ".join(forms[i % 3].format(point) for i, point in enumerate(inner))


def _line(line: Line) -> str:
    def part(words: str) -> str:
        if isinstance(words, Formula):
            return f"${formula(words)}$"
        return text(words) if isinstance(words, Name) else words

    return " ".join(map(part, line))


def _colour(digits: str) -> str:
    red, green, blue = bytes.fromhex(digits)
    return f"{{rgb,255:red,{red}; green,{green}; blue,{blue}}}"
