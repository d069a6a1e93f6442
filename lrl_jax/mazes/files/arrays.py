"""Mazes given as NumPy arrays."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from lrl_jax.core.errors import InputError
from lrl_jax.mazes.files.formats import parse_layout
from lrl_jax.mazes.layout import Layout, check_size
from lrl_jax.mazes.maze import Cell

START = 4


def layout_from_array(array: ArrayLike, format: str | None = None, name: str = "array") -> Layout:
    """A layout from numbers (0 free, 1 wall, 2 goal, 3 pit, 4 start), booleans (true is a wall) or characters."""
    cells = np.asarray(array)
    if cells.ndim != 2 or not cells.size:
        raise InputError(f"{name} has the shape {cells.shape}, but a maze has rows and columns.")
    check_size(name, *cells.shape)
    if cells.dtype.kind in "SU":
        return parse_layout("\n".join(map("".join, cells.astype(str))), format, name)
    if cells.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {cells.dtype}, but a maze is made of numbers, booleans or characters.")
    if len(unknown := np.argwhere(~np.isin(cells, [*Cell, START]))):
        row, column = unknown[0]
        raise InputError(
            f"{name}[{row}, {column}] is {cells[row, column]}: use 0 (free), 1 (wall), 2 (goal), 3 (pit) or 4 (start)."
        )
    starts = np.argwhere(cells == START)[:2].tolist()
    if len(starts) > 1:
        raise InputError(f"{name}{starts[1]} is a second start; the first is {name}{starts[0]}. Keep one.")
    grid = np.where(cells == START, Cell.FREE, cells).astype(np.uint8)
    return Layout(grid, tuple((row, column) for row, column in starts), name=name)


def read_npy(path: Path, format: str | None = None) -> Layout:
    try:
        # Mapped, so that an array that is too large is refused unread. Pickled objects cannot be mapped.
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not a plain NumPy array: {error}") from None
    return layout_from_array(array, format, str(path))
