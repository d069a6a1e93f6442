"""A maze as drawn, before the rules of movement are chosen."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrl_jax.core.errors import InputError
from lrl_jax.mazes.maze import Cell, Maze
from lrl_jax.mazes.packing import pack_cells
from lrl_jax.mazes.paths import distances_to_goal

Position = tuple[int, int]
"""(row, column), counted from 0 at the top left."""

MAX_SIDE = 1024


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """Cells, starts and thin walls. It may lack a start or a goal; a `Maze` may not."""

    grid: NDArray[np.uint8]
    """A `Cell` for each position."""
    starts: tuple[Position, ...] = ()
    barriers: NDArray[np.uint8] | None = None
    """Walls between cells: bit `a` stops the straight move `a`."""
    name: str = "maze"
    moves: int = 8
    corner_cutting: bool = True
    """`moves` and `corner_cutting` are the rules that go with the layout unless others are asked for."""

    def to_maze(self, moves: int | None = None, corner_cutting: bool | None = None) -> Maze:
        """The task on this layout. It is refused if a start cannot reach a goal."""
        if not self.starts or not (self.grid == Cell.GOAL).any():
            raise InputError(f"{self.name} has no {'goal' if self.starts else 'start'}: give a start and a goal.")
        moves = moves or self.moves
        cutting = self.corner_cutting if corner_cutting is None else corner_cutting
        cells = pack_cells(self.grid, moves, cutting, self.barriers)
        rows, columns = np.transpose(self.starts)
        shortest = distances_to_goal(cells)[rows, columns]
        if np.isinf(shortest).any():
            row, column = self.starts[int(shortest.argmax())]
            raise InputError(f"{self.name}: {moves} moves reach no goal from the start at row {row}, column {column}.")
        starts = rows * self.grid.shape[1] + columns
        numbers: list[Any] = [np.asarray(n, np.int32) for n in (starts, shortest, len(starts), self.grid.size)]
        return Maze(cells, *numbers, moves=moves)
