"""A plot that a notebook shows."""

from pathlib import Path

from . import _files, _native
from ._errors import Error


class Figure:
    """The plot of a report.

    Attributes:
        svg: The plot as an SVG document.
    """

    __module__ = "qntk"

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def png(self) -> bytes:
        """The plot as a PNG image, at about 300 dots per inch."""
        return _native.png(self.svg)

    def save(self, path: _files.PathLike) -> None:
        """Writes a .svg or .png file."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".svg", ".png"):
            raise Error(f"{path}: the name of a plot must end in .svg or .png")
        _native.write(path, self.png() if suffix == ".png" else self.svg.encode(), private=False)

    def _repr_svg_(self) -> str:
        return self.svg
