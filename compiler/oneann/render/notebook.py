"""What values look like in a notebook."""

from html import escape
from typing import Any

from oneann.expansions.expansions import Expansions
from oneann.languages.dfa import Dfa
from oneann.languages.representation import Representation
from oneann.machines.network import Network
from oneann.machines.trace import Trace
from oneann.render.expansions import expansions_text
from oneann.render.explanation import explanation_text
from oneann.render.graphs import dfa_picture, network_picture
from oneann.render.tables import trace_table
from oneann.support.errors import InputError

_MOST_LETTERS = 500


def describe(value: Any) -> str:
    """A representation, a trace, expansions or a verdict, as the command prints it."""
    match value:
        case Representation():
            return explanation_text(value, None)
        case Trace():
            return trace_table(value)
        case Expansions():
            return expansions_text(value)
    return str(value)


def mime_bundle(value: Any) -> dict[str, str]:
    text = repr(value)
    if isinstance(value, Network | Dfa):
        try:
            svg = (
                network_picture(value, "svg")
                if isinstance(value, Network)
                else dfa_picture(value, "svg")
            )
        except InputError as error:
            text += f"\n{error}"
        else:
            return {"text/plain": text, "image/svg+xml": svg.decode()}
    elif not isinstance(value, Representation) or len(value.letters) <= _MOST_LETTERS:
        text = describe(value)
    return {
        "text/plain": text,
        "text/html": f'<pre style="white-space: pre-wrap">{escape(text)}</pre>',
    }
