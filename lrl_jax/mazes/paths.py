"""Shortest paths in one maze, on the host."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrl_jax.mazes.maze import KIND_SHIFT, MOVES, Cell


def distances_to_goal(cells: Any, diagonal_cost: float = 1.0) -> NDArray[np.float64]:
    """The cost from each of a maze's `cells` to the nearest goal, or infinity. Paths avoid pits."""
    from scipy.sparse import csgraph, csr_array  # slow to import, and generated mazes do without it

    words, width = np.asarray(cells).ravel(), cells.shape[1]
    kinds = words >> KIND_SHIFT
    is_open = ((words[:, None] >> np.arange(len(MOVES))) & 1 == 0) & (kinds == Cell.FREE)[:, None]
    origin, move = np.nonzero(is_open)
    offsets = np.array([down * width + right for down, right in MOVES])
    costs = np.where(move < 4, 1.0, diagonal_cost)
    backwards = csr_array((costs, (origin + offsets[move], origin)), shape=(words.size, words.size))
    goals = np.flatnonzero(kinds == Cell.GOAL)
    return csgraph.dijkstra(backwards, indices=goals, min_only=True).reshape(cells.shape)
