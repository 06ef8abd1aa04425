"""A picture as a value."""

from collections.abc import Callable
from typing import Any

from oneann.frontend.files import format_of
from oneann.frontend.storage import PathLike, write_bytes
from oneann.support.errors import located, unknown

IMAGE_FORMATS = ("svg", "png", "pdf")
PICTURE_FORMATS = (*IMAGE_FORMATS, "tex")


class Picture:
    """It shows inline in a notebook, and is rendered when it is shown or saved."""

    def __init__(self, subject: str, render: Callable[[str], bytes]) -> None:
        self._subject = subject
        self._render = render

    def render(self, format: str = "svg") -> bytes:
        """The bytes of an `svg`, `png`, `pdf` or `tex` file."""
        if format.lower() not in PICTURE_FORMATS:
            raise unknown("format", format, PICTURE_FORMATS)
        return self._render(format.lower())

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all. Its extension picks the format."""
        with located(str(path)):
            format_ = format_of(path, PICTURE_FORMATS)
        write_bytes(path, self._render(format_))

    def __repr__(self) -> str:
        return f"<Picture of {self._subject}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "image/svg+xml": self._render("svg").decode()}
