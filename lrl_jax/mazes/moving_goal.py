"""The second paper's world: an open room inside a terminal ring, whose goal moves from task to task."""

import functools
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lrl_jax.components.settings import setting
from lrl_jax.components.usage import Unread, Usage
from lrl_jax.core.errors import InputError
from lrl_jax.core.randomness import FIRST_SOURCE, Purpose, task_key, uniforms
from lrl_jax.mazes.drawing import Mapper
from lrl_jax.mazes.family import Moves, Numbers, PreparedFamily
from lrl_jax.mazes.layout import Layout, Position, parse_position
from lrl_jax.mazes.maze import Cell, Maze
from lrl_jax.mazes.packing import stack
from lrl_jax.mazes.picking import picked
from lrl_jax.mazes.schedule import Scheduled, is_letter


class MovingGoal(Scheduled, PreparedFamily):
    """An open room inside a terminal ring. Episodes start on any inner cell but the goal."""

    margin = 1
    source_keys = ("source_goals",)
    # These two are no settings here, since the goals say what the tasks are.
    targets: ClassVar[int] = 1  # type: ignore[misc]
    sources: ClassVar[None] = None  # type: ignore[misc, assignment]

    size: int = setting(8, "Cells along a side, the ring included.", ge=4, le=256)
    goal: str = setting(
        "centre", "The goal: 'row-column', 'centre', or 'random' for a new one in each task.", target_only=True
    )
    source_goals: tuple[str, ...] | None = setting(
        None, "The goals of the source tasks, in order. By default the four corners, clockwise from 1-1."
    )
    moves: Moves = setting(4, "Straight moves only (4), or diagonals too (8).")
    step_limit: int = setting(100, "Steps after which an episode is truncated.", traced=True, ge=1, le=10**9)

    def check(self) -> None:
        self._position("goal", self.goal)
        for goal in self._source_goals:
            self._position("source_goals", goal)

    def check_schedule(self) -> None:
        if "random" in self.entries:
            raise InputError("schedule: for goals that each seed draws and then meets again, write 'A', 'B' and so on.")
        for entry in self.entries:
            self._scheduled(entry)

    def unread(self, usage: Usage) -> Unread:
        yield from super().unread(usage)
        yield "collision_reward", "an open room blocks no move"
        if self.schedule:
            yield "goal", "schedule places the goals"
        elif self.goal != "random":
            yield "tasks_each", "the goal never changes (give a schedule, or goal = 'random')"

    @property
    def source_count(self) -> int:
        return len(self._source_goals)

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @property
    def _source_goals(self) -> tuple[str, ...]:
        far = self.size - 2
        return ("1-1", f"1-{far}", f"{far}-{far}", f"{far}-1") if self.source_goals is None else self.source_goals

    def _targets(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze:
        goals = self._cells(list(map(self._scheduled, self.entries)) or [self._position("goal", self.goal)])
        return self._rooms(seeds, self.drawn_as(tasks), goals[self.turns(tasks) if self.schedule else 0])

    def _sources(self, seeds: Numbers, tasks: Numbers, mapper: Mapper) -> Maze:
        goals = self._cells([self._position("source_goals", goal) for goal in self._source_goals])
        return self._rooms(seeds, tasks, goals[tasks - np.uint32(FIRST_SOURCE)])

    def _rooms(self, seeds: Numbers, tasks: Numbers, goals: NDArray[np.int64]) -> Maze:
        if not goals.all():
            luck = uniforms(task_key(seeds, tasks, Purpose.MAZE), 0)
            row, column = (1 + (uniform * (self.size - 2)).astype(int) for uniform in luck)
            goals = np.where(goals == 0, row * self.size + column, goals)
        return picked(
            np.broadcast_to(goals, seeds.shape),
            lambda distinct: stack([_room(self.size, divmod(goal, self.size), self.moves) for goal in distinct]),
        )

    def _cells(self, positions: list[Position]) -> NDArray[np.int64]:
        return np.array(positions) @ [self.size, 1]

    def _scheduled(self, entry: str) -> Position:
        return self._position("schedule", "random" if is_letter(entry) else entry)

    def _position(self, key: str, goal: str) -> Position:
        """(0, 0), which is on the ring, stands for a random goal."""
        if goal in ("centre", "random"):
            return (self.size // 2, self.size // 2) if goal == "centre" else (0, 0)
        if not (found := parse_position(goal)) or not all(1 <= part <= self.size - 2 for part in found):
            drawn = "a letter" if key == "schedule" else "'random'"
            raise InputError(f"{key}: {goal!r} is not 'centre', {drawn} or 'row-column' within 1 to {self.size - 2}.")
        return found


@functools.lru_cache(maxsize=256)
def _room(size: int, goal: Position, moves: int) -> Maze:
    grid = np.pad(np.full((size - 2, size - 2), Cell.FREE, np.uint8), 1, constant_values=Cell.PIT)
    grid[goal] = Cell.GOAL
    starts = tuple((int(row), int(column)) for row, column in np.argwhere(grid == Cell.FREE))
    return Layout(grid, starts).to_maze(moves).replace(margin=MovingGoal.margin)
