"""A diagram as a `tikzpicture`, with the places that Graphviz gives. It needs no TikZ library."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from oneann.render.diagram import Diagram, Formula, LabelLine, Name, Vertex
from oneann.render.layout import FONT_POINTS, laid_out
from oneann.render.tex import formula, printed_length, text

_FULL_POINTS, _LEGIBLE_POINTS = 10, 6
"""The type of LaTeX's `article`, and the size below which a picture is turned to gain room."""
_PAGE_POINTS = 340, 500
"""A picture is shrunk to this, which fits the text block of LaTeX's `article`."""
_TYPEWRITER_EMS, _LINE_EMS, _LEADING_EMS = 0.525, 0.85, 1.1
"""In Computer Modern: a typewriter character's width, a line's height, and that of each further."""
_ROMAN_EMS = {" ": 0.3, ".": 0.28, ",": 0.45, "*": 0.17, "-": 0.78, "+": 0.78, "≈": 0.78, "…": 1.2}
"""Digits and most letters are no wider than in typewriter type."""
_STYLES = r"""  band/.style={fill=black!4, rounded corners},
  title/.style={font=\footnotesize, text=black!60},
  vertex/.style={draw, align=center, inner sep=0.5pt},
  box/.style={vertex, rectangle},
  rounded/.style={vertex, rectangle, rounded corners=%.1fpt},
  round/.style={vertex, circle},
  ringed/.style={double, double distance=%.1fpt},
  link/.style={-stealth}]"""

_Placed = dict[str, Any]
"""A node, edge or cluster in Graphviz's JSON, where a point is `x,y` in points."""


class _Fit(NamedTuple):
    """How a layout is set on the page."""

    turn: str
    """`upright`; `downwards`, with the axes exchanged under upright labels; or `sideways`."""
    unit: float
    """TeX's points for one of Graphviz's."""
    font: float
    """The size of the labels, in points."""


def tikz(diagram: Diagram) -> str:
    layout = json.loads(laid_out(diagram, "json"))
    turns = ["upright", *["downwards"] * (not diagram.bands), "sideways"]
    fits = [_fit(diagram, layout, turn) for turn in turns]
    # The first that is legible, or else the one that comes nearest.
    best = max(fits, key=lambda fit: min(fit.font, _LEGIBLE_POINTS))
    return "\n".join(_lines(diagram, layout, best)) + "\n"


def _fit(diagram: Diagram, layout: _Placed, turn: str) -> _Fit:
    """Graphviz leaves each label room for its own font, with wide margins. So labels need not
    shrink as far as the picture does, but only until each fits its room in TeX's fonts."""
    font_a_unit = min(
        room / ems
        for lines, rooms in _rooms(diagram, layout, turn)
        for room, ems in zip(rooms, _ems(lines), strict=True)
        if ems
    )
    sizes = [float(size) for size in layout["bb"].split(",")[2:]][:: 1 if turn == "upright" else -1]
    roomy = _FULL_POINTS / min(font_a_unit, FONT_POINTS)
    unit = min(roomy, *(page / size for page, size in zip(_PAGE_POINTS, sizes, strict=True)))
    return _Fit(turn, unit, min(_FULL_POINTS, font_a_unit * unit))


def _rooms(
    diagram: Diagram, layout: _Placed, turn: str
) -> Iterator[tuple[tuple[LabelLine, ...], list[float]]]:
    """Each label, with the width and the height that it may fill, in Graphviz's points."""
    objects = {placed["name"]: placed for placed in layout["objects"]}
    for i, node in enumerate(diagram.nodes):
        width, height = _size(objects[str(i)], turn)
        is_round = node.shape == "circle"
        yield node.lines, [0.8 * width, 0.6 * height] if is_round else [width - 6, height - 4]
    curves = {placed.get("id"): placed for placed in layout["edges"]}
    for i, edge in enumerate(diagram.edges):
        width = max(drawn["width"] for drawn in curves[str(i)]["_ldraw_"] if drawn["op"] == "T")
        yield (edge.label,), _turned([width, 1.2 * FONT_POINTS], turn)


def _size(node: _Placed, turn: str) -> list[float]:
    return _turned([72 * float(node[inches]) for inches in ("width", "height")], turn)


def _turned(size: list[float], turn: str) -> list[float]:
    """Graphviz's width and height, as those along a label and across it."""
    return size[::-1] if turn == "downwards" else size


def _ems(lines: tuple[LabelLine, ...]) -> tuple[float, float]:
    """About the width and the height of a label as TeX sets it."""

    def width(words: str) -> float:
        if isinstance(words, Name):
            return _TYPEWRITER_EMS * printed_length(words)
        return sum(_ROMAN_EMS.get(c, _TYPEWRITER_EMS) for c in words)

    widest = max(sum(map(width, line)) + _ROMAN_EMS[" "] * (len(line) - 1) for line in lines)
    return widest, _LINE_EMS + _LEADING_EMS * (len(lines) - 1)


def _lines(diagram: Diagram, layout: _Placed, fit: _Fit) -> Iterator[str]:
    turn, unit, scale = fit.turn, f"{fit.unit:.4f}pt", fit.font / _FULL_POINTS
    # Points are shrunk by the unit, not by a transformation, so none passes TeX's largest length.
    axes = {
        "upright": f"x={unit}, y={unit}",
        "downwards": f"x={{(0pt,-{unit})}}, y={{(-{unit},0pt)}}",
        "sideways": f"x={unit}, y={unit}, rotate=90, transform shape",
    }
    yield r"% Needs \usepackage{tikz}."
    yield rf"\noindent\begin{{tikzpicture}}[{axes[turn]}, line width={fit.unit * 0.7:.2f}pt,"
    yield rf"  font=\fontsize{{{_FULL_POINTS}}}{{11}}\selectfont,"
    yield f"  every node/.style={{scale={scale:.3f}}},"
    yield _STYLES % (8 * fit.unit, 2 * fit.unit)
    # TikZ would also count the curves' control points, and the margins of the labels.
    yield rf"  \useasboundingbox (0,0) rectangle ({layout['bb'].split(',', 2)[2]});"
    objects = {placed["name"]: placed for placed in layout["objects"]}
    for layer, title in enumerate(diagram.bands):
        band = objects[f"cluster{layer}"]
        left, bottom, right, top = band["bb"].split(",")
        yield rf"  \path[band] ({left},{bottom}) rectangle ({right},{top});"
        yield rf"  \node[title] at ({band['lp']}) {{{title}}};"
    for i, node in enumerate(diagram.nodes):
        yield _node(i, node, objects[str(i)], fit)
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


def _node(number: int, node: Vertex, placed: _Placed, fit: _Fit) -> str:
    sizes = _size(placed, fit.turn)
    width, height = (size * fit.unit * _FULL_POINTS / fit.font for size in sizes)  # before `scale`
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


def _line(line: LabelLine) -> str:
    def part(words: str) -> str:
        if isinstance(words, Formula):
            return f"${formula(words)}$"
        return text(words) if isinstance(words, Name) else words

    return " ".join(map(part, line))


def _colour(digits: str) -> str:
    red, green, blue = bytes.fromhex(digits)
    return f"{{rgb,255:red,{red}; green,{green}; blue,{blue}}}"
