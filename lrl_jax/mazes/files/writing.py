"""Mazes as text that the readers take back."""

from pathlib import Path

import numpy as np

from lrl_jax.core.errors import InputError
from lrl_jax.mazes.files.alphabets import PLAIN
from lrl_jax.mazes.layout import Layout
from lrl_jax.mazes.maze import Maze


def draw_text(layout: Layout | Maze) -> str:
    """Plain text, or a micromouse drawing if there are walls between cells. The last line has no line end."""
    layout = layout if isinstance(layout, Layout) else Layout.from_maze(layout)
    marks = np.array([PLAIN.free, PLAIN.wall, PLAIN.goal, PLAIN.pit])[layout.grid]
    for start in layout.starts:
        marks[start] = PLAIN.start
    if layout.barriers is None:
        return "\n".join(map("".join, marks.tolist()))
    edge = "o" + "---o" * marks.shape[1]
    lines = []
    for row, walls in zip(np.where(marks == PLAIN.free, " ", marks).tolist(), layout.barriers.tolist(), strict=True):
        lines.append("o" + "".join("---o" if wall & 1 else "   o" for wall in walls))
        cells = "".join(f" {mark} {'|' if wall & 2 else ' '}" for mark, wall in zip(row, walls, strict=True))
        lines.append(f"|{cells[:-1]}|")
    return "\n".join([edge, *lines[1:], edge])


def write_layout(layout: Layout | Maze, path: str | Path) -> None:
    """Save a maze as `draw_text` shows it. The rules of movement and the rewards are not saved."""
    layout = layout if isinstance(layout, Layout) else Layout.from_maze(layout)
    if len(layout.starts) > 1:
        raise InputError(f"{layout.name} has {len(layout.starts)} starts, and a file holds one: use with_ends(start).")
    Path(path).write_text(draw_text(layout) + "\n", encoding="utf-8")
