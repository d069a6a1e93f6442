"""Mazes as Gymnasium environments, single and vector. Importing this module registers their ids."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from lrl_jax.adapters.observations import Observation, check_observation
from lrl_jax.adapters.rendering import Renderer
from lrl_jax.adapters.tables import Tables
from lrl_jax.core.errors import InputError, suggest
from lrl_jax.mazes import FAMILIES, Family, Maze, read_maze
from lrl_jax.mazes.files.reading import Source
from lrl_jax.mazes.maze import INPUTS

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 8}


class MazeEnv(gymnasium.Env):
    """One maze, which may be a file. The seed of `reset` decides slips and starts; `info` holds the cell."""

    metadata = _METADATA

    def __init__(
        self, maze: Maze | Source, observation: Observation = "surroundings", render_mode: str | None = None
    ) -> None:
        self.maze = maze if isinstance(maze, Maze) else read_maze(maze)
        if self.maze.cells.ndim != 2:
            raise InputError("This is a batch of mazes: pick one, as in mazes[0], or use MazeVectorEnv.")
        self.observation_space, self.action_space = _spaces(self.maze, observation, render_mode)
        self.render_mode = render_mode
        self._observation, self._tables = observation, Tables.of(self.maze)
        self._renderer = Renderer(self.maze) if render_mode else None
        self._cell, self._steps = self._tables.mazes.starts[0, 0], 0

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._cell, self._steps = self._tables.start(0, self.np_random), 0
        return self._tables.observe(self._observation, 0, self._cell), {"cell": int(self._cell)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.maze.moves:
            raise InputError(f"action = {action}: this maze has the moves 0 to {self.maze.moves - 1}.")
        self._steps += 1
        self._cell, reward, terminated, truncated = self._tables.step(
            0, self._cell, self._steps, int(action), self.np_random
        )
        seen = self._tables.observe(self._observation, 0, self._cell)
        return seen, float(reward), bool(terminated), bool(truncated), {"cell": int(self._cell)}

    def render(self) -> Any:
        return self._renderer.frame(int(self._cell)) if self._renderer else None


class MazeVectorEnv(VectorEnv):
    """`num_envs` agents in one maze, or one in each maze of a batch. An ended episode resets on the next step."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    _cells: NDArray[np.int32]
    _steps: NDArray[np.int64]
    _ended: NDArray[np.bool_]

    def __init__(
        self,
        maze: Maze | Source,
        num_envs: int | None = None,
        observation: Observation = "surroundings",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        maze = maze if isinstance(maze, Maze) else read_maze(maze)
        if max_episode_steps is not None:  # `make_vec` leaves the limit to us, having no wrapper for it
            own = max_episode_steps if maze.step_limit is None else maze.step_limit
            maze = maze.replace(step_limit=np.minimum(own, np.full_like(maze.area, max_episode_steps)))
        self.single_observation_space, self.single_action_space = _spaces(maze, observation, render_mode)
        self._observation, self._tables = observation, Tables.of(maze)
        count = len(self._tables.mazes.cells)
        self.num_envs, self.render_mode = count if num_envs is None else num_envs, render_mode
        if self.num_envs < 1 or count not in (1, self.num_envs):
            raise InputError(f"num_envs = {num_envs} does not fit {count} mazes: give one maze, or one for each.")
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._renderers = [Renderer(self._tables.mazes[number]) for number in range(count)] if render_mode else []
        self._which = np.arange(self.num_envs) % count
        self._restart(np.asarray(self._tables.mazes.starts[self._which, 0]))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._restart(self._tables.start(self._which, self.np_random))
        return self._tables.observe(self._observation, self._which, self._cells), self._info()

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        moves, actions = self._tables.mazes.moves, np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.min() < 0 or actions.max() >= moves:
            raise InputError(f"actions should be {self.num_envs} moves, each from 0 to {moves - 1}.")
        goes_on = ~self._ended
        self._steps = (self._steps + 1) * goes_on
        self._cells, rewards, terminated, truncated = self._tables.step(
            self._which, self._cells, self._steps, actions, self.np_random
        )
        self._cells[self._ended] = self._tables.start(self._which[self._ended], self.np_random)
        terminated, truncated = terminated & goes_on, truncated & goes_on
        self._ended = terminated | truncated
        seen = self._tables.observe(self._observation, self._which, self._cells)
        return seen, np.where(goes_on, rewards, 0), terminated, truncated, self._info()

    def render(self) -> Any:
        if not self._renderers:
            return None
        return tuple(self._renderers[which].frame(cell) for which, cell in zip(self._which, self._cells, strict=True))

    def _restart(self, cells: NDArray[np.int32]) -> None:
        self._cells, self._steps, self._ended = cells, np.zeros(len(cells), np.int64), np.zeros(len(cells), bool)

    def _info(self) -> dict[str, Any]:
        return {"cell": self._cells.copy(), "_cell": np.ones(self.num_envs, bool)}


def lifetime(family: Family, seed: int = 0, tasks: int | None = None, **options: Any) -> Iterator[MazeEnv]:
    """An environment for each task that `seed` meets in `family`. Without `tasks` it never ends."""
    for task in itertools.islice(itertools.count(), tasks):
        yield MazeEnv(family.maze(seed, task), **options)


def make_env(
    family: str,
    maze_seed: int = 0,
    task: int = 0,
    observation: Observation = "surroundings",
    render_mode: str | None = None,
    **settings: Any,
) -> MazeEnv:
    """What `gymnasium.make` calls for a family's id."""
    return MazeEnv(_family(family, settings).maze(maze_seed, task), observation, render_mode)


def make_vector_env(
    family: str, num_envs: int = 1, maze_seed: ArrayLike = 0, task: ArrayLike = 0, **settings: Any
) -> MazeVectorEnv:
    """What `gymnasium.make_vec` calls. Lists for `maze_seed` or `task` give each environment its own maze."""
    options = {key: settings.pop(key) for key in ("observation", "render_mode", "max_episode_steps") if key in settings}
    return MazeVectorEnv(_family(family, settings).mazes(maze_seed, task), num_envs, **options)


def _family(name: str, settings: dict[str, Any]) -> Family:
    known = {field.name for field in dataclasses.fields(FAMILIES[name])}
    for key in settings.keys() - known:
        raise InputError(f"{name} has no setting '{key}'. {suggest(key, known)}")
    return FAMILIES[name](**settings)


def _spaces(maze: Maze, observation: Observation, render_mode: str | None) -> tuple[spaces.Space, spaces.Space]:
    check_observation(observation)
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"render_mode = {render_mode!r}: the only mode is 'rgb_array'.")
    cells, actions = maze.shape[0] * maze.shape[1], spaces.Discrete(maze.moves)
    if observation == "cell":
        return spaces.Discrete(cells), actions
    return spaces.Box(-1, 1, (INPUTS,)) if observation == "surroundings" else spaces.Box(0, 1, (cells,)), actions


def _register() -> None:
    make_env.metadata = _METADATA  # type: ignore[attr-defined]  # where `gymnasium.make` looks for render modes
    gymnasium.register("lrl_jax/Maze-v0", f"{__name__}:MazeEnv", vector_entry_point=f"{__name__}:MazeVectorEnv")
    for name, family in FAMILIES.items():
        gymnasium.register(
            f"lrl_jax/{family.__name__}-v0",
            f"{__name__}:make_env",
            vector_entry_point=f"{__name__}:make_vector_env",
            kwargs={"family": name},
        )


_register()
