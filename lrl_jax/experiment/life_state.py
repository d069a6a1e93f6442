"""All that a life carries from one task to the next, as a row of 32-bit words for each seed.

Mazes and random numbers follow from the seed and the task's number, so only the method's memory is left to keep.
"""

import zlib

import jax
import numpy as np
from numpy.typing import NDArray

from lrl_jax.compiler.columns import Columns
from lrl_jax.core.errors import InputError
from lrl_jax.experiment.absorbing import Absorbing
from lrl_jax.experiment.memories import Memories
from lrl_jax.mazes import Maze

STATE = "life_state"

_first = jax.jit(Absorbing.first, static_argnums=0)  # so that only the first chunk traces it


def state_of(memories: Memories) -> NDArray[np.int32]:
    """The first word of a row identifies the shapes and types of the arrays that fill the rest."""
    carried = memories.carried
    columns = Columns.of(carried, batch_axes=1)
    state = np.full((memories.seeds, 1 + columns.width), _stamp(columns), np.int32)
    columns.write(state[:, 1:], carried, slice(None))
    return state


def restore(memories: Memories, mazes: Maze, state: NDArray[np.int32] | None) -> None:
    """`mazes` are any of the life's, and give only shapes."""
    maze = Columns.of(mazes, batch_axes=1).outline if memories.method.needs else None
    weights = jax.ShapeDtypeStruct(memories.policy.shape, np.float32)
    columns = Columns.of(_first.eval_shape(memories.absorbing, memories.method.as_arrays(), None, weights, maze))
    if state is None or (state[:, 0] != _stamp(columns)).any():
        raise InputError(
            f"The memory of '{memories.method.name}' has other shapes than when these lives were stored, so they "
            "cannot go on. The stored runs are untouched: use the code that made them, or another folder."
        )
    memories.carried = columns.read(state[:, 1:])


def _stamp(columns: Columns) -> int:
    return zlib.crc32(" ".join(f"{leaf.dtype.name}{list(leaf.shape)}" for leaf in columns.leaves).encode()) >> 1
