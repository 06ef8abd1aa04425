"""What a picture of a graph shows. Graphviz and TikZ both draw from this one description."""

from typing import Literal, NamedTuple


class Name(str):
    """Users' text, which is shown as it was typed."""


class Formula(str):
    """Numbers in the syntax of `show`, which TeX sets as mathematics."""


LabelLine = tuple[str, ...]
"""Names, formulas and plain words, with a space between each two."""


class Vertex(NamedTuple):
    lines: tuple[LabelLine, ...]
    shape: Literal["circle", "rounded", "box"]
    layer: int
    """Layers run from left to right, or upwards if the diagram has bands."""
    ringed: bool = False
    fill: str | None = None
    """Red, green and blue, in six hexadecimal digits."""


class Arrow(NamedTuple):
    """Nodes are numbered by their place in the diagram."""

    source: int
    target: int
    label: LabelLine
    colour: str | None = None


class Diagram(NamedTuple):
    nodes: tuple[Vertex, ...]
    edges: tuple[Arrow, ...]
    start: int | None = None
    """The node that has an arrow from nowhere."""
    bands: tuple[str, ...] = ()
    """The title of each layer, if layers are to be shaded."""
