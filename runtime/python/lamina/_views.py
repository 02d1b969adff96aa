"""What a notebook shows of a model."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Union

FilePath = Union[str, "os.PathLike[str]"]
Draw = Callable[[str, int, str], "tuple[bytes, int]"]  # a view's page, and how many it has


class View:
    """A picture of a model as it is when drawn. As the last value of a cell, it shows itself."""

    def __init__(self, draw: Draw, name: str, title: str, page: int = 0) -> None:
        self._draw, self._page = draw, page
        self.name, self.title = name, title

    def draw(self, format: str = "png") -> bytes:
        """The picture as the bytes of a "png", "svg" or "pdf" file."""
        return self._draw(self.name, self._page, format)[0]

    def save(self, path: FilePath) -> None:
        """Writes a file that ends in .png, .svg or .pdf."""
        Path(path).write_bytes(self.draw(Path(path).suffix.lower().removeprefix(".")))

    @property
    def pages(self) -> list[View]:
        """All the pages of a view that has too much for one; the view itself is the first."""
        count = self._draw(self.name, 0, "svg")[1]
        return [View(self._draw, self.name, self.title, page) for page in range(count)]

    def _repr_png_(self) -> bytes:
        return self.draw("png")

    def __repr__(self) -> str:
        return f"<lamina.View {self.name!r}: {self.title}>"


class Views(Mapping[str, View]):
    """A model's views by name."""

    def __init__(self, draw: Draw, titles: dict[str, str]) -> None:
        self._draw, self._titles = draw, titles

    def __getitem__(self, name: str) -> View:
        if name not in self._titles:
            raise KeyError(f"there is no view {name!r}; choose one of {', '.join(self)}")
        return View(self._draw, name, self._titles[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._titles)

    def __len__(self) -> int:
        return len(self._titles)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:{width}}  {title}" for name, title in self._titles.items())


class Report:
    """The page report.html. As the last value of a cell, it shows itself."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: FilePath) -> None:
        """Writes the page as one file, which needs no network."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's script and the notebook's apart. The height has room
        # for the rows that a click brings up below the map.
        return (
            '<iframe title="Lamina report" sandbox="allow-scripts" '
            f'style="width: 100%; height: 1000px; border: 0" srcdoc="{html.escape(self.html)}">'
            "</iframe>"
        )

    def __repr__(self) -> str:
        return "<lamina.Report>"
