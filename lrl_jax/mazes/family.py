"""What every task family has: rules of movement, rewards, and a maze for each seed and task."""

import abc
from typing import ClassVar, Literal

import numpy as np
from jax import Array
from jaxtyping import Int32
from numpy.typing import ArrayLike, NDArray

from lrl_jax.components.component import Component
from lrl_jax.components.settings import setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError
from lrl_jax.core.randomness import FIRST_SOURCE, Key
from lrl_jax.mazes.drawing import MAX_DRAWS, Drawing, Mapper, map_at_once, outline
from lrl_jax.mazes.maze import Maze
from lrl_jax.mazes.rules import Rules

Moves = Literal[4, 8]
Numbers = NDArray[np.uint32]
"""Seeds or task numbers, one for each maze of a batch."""


class Family(Component, Rules):
    """A family of tasks: `draw`, and its settings. The same seed and task number always give the same maze."""

    noun = "family"
    margin: ClassVar[int] = 0
    source_keys: ClassVar[tuple[str, ...]] = ("sources",)
    """The settings that only its source tasks depend on. The first says how many there are."""
    draws_with_jax: ClassVar[bool] = True

    targets: int = setting(
        1, "Target mazes for each seed; more than one adds a `target` axis.", target_only=True, ge=1, le=10_000
    )
    sources: int = setting(10, "Source mazes for each seed.", ge=0, le=10_000)

    @abc.abstractmethod
    def draw(self, key: Key, task: Int32[Array, ""]) -> Maze:
        """One maze, in plain JAX. If its goal is out of reach, it is drawn again with another key.

        Args:
            key: A raw JAX key of this seed, task and attempt.
            task: The task's number in a life, or among the targets. Every source is drawn as task 0.

        Returns:
            A maze from `make_maze`, of the same shape whatever the task. The settings supply its rewards.
        """

    def mazes(self, seeds: ArrayLike, task: ArrayLike = 0, mapper: Mapper = map_at_once) -> Maze:
        """A batch: target task number `task` of each seed. The two broadcast together and are flattened."""
        return self._finished(self._targets(*_pairs(seeds, task), mapper), mapper)

    def source_mazes(self, seeds: ArrayLike, source: ArrayLike = 0, mapper: Mapper = map_at_once) -> Maze:
        """A batch: source task number `source` of each seed."""
        seeds, source = _pairs(seeds, source)
        return self._finished(self._sources(seeds, source + np.uint32(FIRST_SOURCE), mapper), mapper)

    def maze(self, seed: int = 0, task: int = 0) -> Maze:
        """One target task."""
        return self.mazes(seed, task)[0]

    @property
    def source_count(self) -> int:
        return self.sources

    @property
    def target_names(self) -> tuple[str | int, ...]:
        """Labels of the target tasks that each seed meets after its sources."""
        return tuple(range(self.targets))

    def task_names(self, tasks: range) -> tuple[str, ...]:
        """What each of these tasks of a life is called, if they have names."""
        return ()

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width of every batch of targets."""
        return outline(self.as_arrays()).shape

    @property
    def source_shape(self) -> tuple[int, int]:
        return self.shape

    @property
    def move_count(self) -> int:
        return outline(self.as_arrays()).moves

    def check_lifetime(self) -> None:
        """Raise `InputError` if these settings have no meaning in a lifetime."""
        if self.targets > 1:
            raise InputError("targets has no place in a lifetime, whose length is its number of tasks.")

    def check_one_transfer(self) -> None:
        """Raise `InputError` if these settings have a meaning only in a lifetime."""

    def unread(self, usage: Usage) -> Unread:
        if not usage.draws_sources:
            yield from ((key, "no method learns from source tasks") for key in self.source_keys)
        if not usage.tries_blocked_moves and not self.slip and not self.sideways_slip:
            yield "collision_reward", "the learner never chooses a blocked move (see blocked_moves), and none slips"

    def _targets(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze:
        return self._drawn(seeds, tasks, mapper)

    def _sources(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze:
        """`tasks` count from `FIRST_SOURCE`."""
        return self._drawn(seeds, tasks, mapper)

    def _finished(self, mazes: Maze, mapper: Mapper) -> Maze:
        """Only an engine knows what to do with leaves that merely stand for arrays."""
        return self.imposed_on(mazes[:] if mapper is map_at_once else mazes)

    def _drawn(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze:
        mazes = mapper(Drawing(), self.as_arrays(), (seeds, tasks, self._stages(tasks)))
        if not (solved := np.asarray(mazes.shortest) > 0).all():
            height, width = mazes.shape
            task = "a source task" if (number := tasks[solved.all(1).argmin()]) >= FIRST_SOURCE else f"task {number}"
            raise InputError(
                f"{MAX_DRAWS} draws of '{self.name}' gave no solvable {height}×{width} maze for {task}: {self._remedy}."
            )
        return mazes

    def _stages(self, tasks: Numbers) -> NDArray[np.int32]:
        """What `draw` is told of each task. Source tasks are like the first task of a life."""
        return np.maximum(tasks.view(np.int32), 0)  # a source's number has the sign bit

    @property
    def _remedy(self) -> str:
        return "it must leave a way from the start to a goal in another cell"


class PreparedFamily(Family):
    """A family that makes whole batches ready with NumPy, where others draw each maze."""

    draws_with_jax = False

    def draw(self, key: Key, task: Int32[Array, ""]) -> Maze:
        raise InputError(f"'{self.name}' prepares its mazes outside JAX: take one with maze(seed, task).")

    @property
    def move_count(self) -> int:
        return self.maze().moves

    def check_lifetime(self) -> None:
        """A life goes round its targets."""

    @abc.abstractmethod
    def _targets(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze: ...

    @abc.abstractmethod
    def _sources(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze: ...


def _pairs(seeds: ArrayLike, tasks: ArrayLike) -> tuple[Numbers, Numbers]:
    seeds, tasks = np.asarray(seeds), np.asarray(tasks)
    if seeds.min() < 0 or seeds.max() >= 2**32:
        raise InputError(f"seeds must lie between 0 and {2**32 - 1}.")
    seeds, tasks = np.broadcast_arrays(seeds.astype(np.uint32), tasks.astype(np.uint32))
    return seeds.ravel(), tasks.ravel()
