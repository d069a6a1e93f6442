"""Formats that draw each cell as one character."""

import collections
import dataclasses
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lrl_jax.mazes.files.text import Rows
from lrl_jax.mazes.layout import Layout, Position, check_size
from lrl_jax.mazes.maze import Cell


@dataclasses.dataclass(frozen=True)
class Alphabet:
    """The characters of each kind of cell, in either case, and the format's customary rules."""

    name: str
    free: str
    wall: str = ""
    goal: str = ""
    pit: str = ""
    start: str = ""
    moves: int = 4
    corner_cutting: bool = False

    @property
    def characters(self) -> str:
        return self.free + self.wall + self.start + self.goal + self.pit

    def read(self, rows: Rows) -> Layout:
        # The commonest length is taken as meant, so that the odd row is blamed even when it is the first.
        width = collections.Counter(len(line) for line in rows.lines if line).most_common(1)[0][0]
        check_size(rows.name, len(rows.lines), width)
        unknown = re.compile(f"[^{re.escape(self.characters)}]", re.IGNORECASE | re.ASCII)
        for row, line in enumerate(rows.lines):
            if found := unknown.search(line):
                cause = f"unknown character {found[0]!r}. The {self.name} format has {' '.join(self.characters)}"
                raise rows.error(row, found.start(), cause)
        rows.check_width(width)
        return self.layout(as_codes(rows), rows, lambda row, column: (row, column))

    def layout(self, codes: NDArray[np.uint8], rows: Rows, drawn_at: Callable[[int, int], Position]) -> Layout:
        """The layout of one known character for each cell. `drawn_at` finds a cell in `rows`."""
        grid = np.zeros(codes.shape, np.uint8)
        for kind, marks in ((Cell.WALL, self.wall), (Cell.GOAL, self.goal), (Cell.PIT, self.pit)):
            grid[_among(codes, marks)] = kind
        starts = tuple((row, column) for row, column in np.argwhere(_among(codes, self.start))[:2].tolist())
        if len(starts) > 1:
            first = rows.place(*drawn_at(*starts[0]))
            raise rows.error(*drawn_at(*starts[1]), f"a second start; the first is at {first}. Keep one.")
        return Layout(grid, starts, None, rows.name, self.moves, self.corner_cutting)


PLAIN = Alphabet("plain", free=".", wall="#", goal="G", pit="~", start="S", moves=8, corner_cutting=True)
JAXUED = Alphabet("jaxued", free=".", wall="#", goal="G", start=">v<^")
FROZENLAKE = Alphabet("frozenlake", free="F", goal="G", pit="H", start="S")
SIMPLE_RL = Alphabet("simple_rl", free="-", wall="w", goal="g", pit="l", start="a")
MOVINGAI = Alphabet("movingai", free=".GS", wall="@OTW", moves=8)


def read_simple_rl(rows: Rows) -> Layout:
    """Where it is not marked, the start is at the bottom left and the goal at the top right."""
    layout = SIMPLE_RL.read(rows)
    height, width = layout.grid.shape
    if not layout.starts and layout.grid[height - 1, 0] == Cell.FREE:
        layout = layout.with_ends(start=(height - 1, 0))
    if not layout.goals and layout.grid[0, width - 1] == Cell.FREE:
        layout = layout.with_ends(goal=(0, width - 1))
    return layout


def as_codes(rows: Rows) -> NDArray[np.uint8]:
    """The upper-case codes of ASCII rows of one length."""
    return np.frombuffer("".join(rows.lines).upper().encode(), np.uint8).reshape(len(rows.lines), -1)


def _among(codes: NDArray[np.uint8], marks: str) -> NDArray[np.bool_]:
    return np.isin(codes, list(marks.upper().encode()))
