"""The script that `layout.py` runs: of several forms of a graph, draw the one that fits best."""

import faulthandler
import json
import sys
from time import monotonic

_LEGIBLE = 0.75
"""Shrunk by no more than this, 14-point labels stay above 10 points."""


def _draw(seconds: float, candidates: list[str], format: str, page: list[int]) -> bytes:
    # This timer needs neither the interpreter, which Graphviz blocks, nor a living parent.
    faulthandler.dump_traceback_later(seconds, exit=True)
    import pygraphviz

    started, best, best_scale = monotonic(), candidates[0], 0.0
    for text in candidates if len(candidates) > 1 else ():
        graph = pygraphviz.AGraph(string=text)
        box = json.loads(graph.draw(format="json0", prog="dot"))["bb"].split(",")
        scale = min(room / float(size) for room, size in zip(page, box[2:], strict=True))
        if scale > best_scale:
            best, best_scale = text, scale
        # Most of the time is kept for the last layout, which draws.
        if scale >= _LEGIBLE or monotonic() - started > seconds / 8:
            break
    graph = pygraphviz.AGraph(string=best)
    if best_scale >= _LEGIBLE:
        graph.graph_attr["size"] = ",".join(str(points / 72) for points in page)
    return bytes(graph.draw(format=format, prog="dot"))


if __name__ == "__main__":
    sys.stdout.buffer.write(_draw(float(sys.argv[1]), **json.load(sys.stdin)))
