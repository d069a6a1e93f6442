"""Batches in which many runs meet the same few mazes. Each is stored once, on the host and on a device."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from lrl_jax.mazes.maze import Maze


@dataclasses.dataclass(frozen=True, eq=False)
class Picked:
    """One leaf of such a batch. NumPy takes it for `rows[which]`."""

    rows: NDArray
    which: NDArray[np.int32]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.which), *self.rows.shape[1:]

    @property
    def dtype(self) -> np.dtype:
        return self.rows.dtype

    def __getitem__(self, index: Any) -> NDArray:
        return self.rows[self.which[index]]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self[:], dtype)


def picked(numbers: NDArray, make: Callable[[list[int]], Maze]) -> Maze:
    """The mazes with these small `numbers`. `make` gives a batch of the distinct ones."""
    is_wanted = np.bincount(numbers) > 0
    which = (np.cumsum(is_wanted, dtype=np.int32) - 1)[numbers]
    return jax.tree.map(lambda rows: Picked(rows, which), make(np.flatnonzero(is_wanted).tolist()))
