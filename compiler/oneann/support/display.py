"""How values show themselves in a notebook, without their knowing how pictures are made."""

from collections.abc import Callable
from typing import Any, ClassVar


class Displayable:
    """A notebook shows it in full. Its `repr` is one short line, which is what a list shows."""

    __slots__ = ()

    renderer: ClassVar[Callable[[Any], dict[str, str]]]
    """From a value to its forms by MIME type. The public API sets it."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return Displayable.renderer(self)
