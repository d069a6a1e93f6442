"""Every outcome of a batch of mazes, worked out once by `step` itself.

An agent that steps from Python would wait far longer for a call into JAX than for a look in a NumPy table.
"""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from lrl_jax.adapters.observations import Observation
from lrl_jax.mazes.maze import Maze, State, observe, step


@dataclasses.dataclass(frozen=True)
class Tables:
    """Its methods take one agent's numbers or arrays of them. `which` says what maze each agent is in."""

    mazes: Maze
    next_cell: NDArray[np.int32]
    """Indexed by maze, cell and move, as `reward` and `terminated` are."""
    reward: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    surroundings: NDArray[np.float32]
    """Indexed by maze, cell and input."""

    @classmethod
    def of(cls, mazes: Maze) -> "Tables":
        """For one maze or a batch."""
        mazes = jax.tree.map(np.asarray, mazes)
        batch = mazes[None] if mazes.cells.ndim == 2 else mazes
        return cls(batch, *jax.device_get(_outcomes(batch.replace(slip=None, step_limit=None))))

    def start(self, which: Any, random: np.random.Generator) -> Any:
        return self.mazes.starts[which, random.integers(self.mazes.start_count[which])]

    def step(self, which: Any, cell: Any, steps: Any, action: Any, random: np.random.Generator) -> tuple:
        """The next cell, the reward, and whether the episode terminated or was truncated on step number `steps`."""
        if self.mazes.slip is not None:
            slipped = random.random(np.shape(cell)) < self.mazes.slip[which]
            action = np.where(slipped, random.integers(self.mazes.moves, size=np.shape(cell)), action)
        entry = which, cell, action
        terminated = self.terminated[entry]
        out_of_time = self.mazes.step_limit is not None and steps >= self.mazes.step_limit[which]
        return self.next_cell[entry], self.reward[entry], terminated, ~terminated & out_of_time

    def observe(self, kind: Observation, which: Any, cell: Any) -> Any:
        if kind == "surroundings":
            return self.surroundings[which, cell].copy()
        if kind == "cell":
            return cell.astype(np.int64)
        return (np.arange(self.surroundings.shape[1]) == cell[..., None]).astype(np.float32)


@jax.jit
@jax.vmap
def _outcomes(maze: Maze) -> tuple[Array, Array, Array, Array]:
    views = maze.cells.ravel()
    cells = jnp.arange(len(views), dtype=jnp.int32)
    everywhere = State(cells, views, jnp.zeros_like(cells), jnp.zeros_like(cells))
    after = jax.vmap(lambda move: step(maze, everywhere, move), out_axes=1)(jnp.arange(maze.moves))
    return after.state.cell, after.reward, after.terminated, observe(everywhere).T
