"""The targets or the sources that some files give, ready to be batched."""

import dataclasses
import functools
import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrl_jax.mazes.files.collection import Drawn
from lrl_jax.mazes.files.scenarios import Scenario
from lrl_jax.mazes.layout import Layout
from lrl_jax.mazes.maze import Cell, Maze
from lrl_jax.mazes.packing import pad, stack
from lrl_jax.mazes.picking import picked

# Keyed by contents: each point of a sweep reads the files again, but need not solve them again.
_solved = functools.lru_cache(maxsize=1024)(Layout.to_maze)


@dataclasses.dataclass(frozen=True)
class FileTasks:
    labels: tuple[str, ...]
    digest: str
    maps: tuple[Layout, ...] = dataclasses.field(compare=False, repr=False)
    tasks: tuple[Maze | Scenario, ...] = dataclasses.field(compare=False, repr=False)
    """A file may hold thousands of scenarios, so each becomes a maze only when it is asked for."""

    @classmethod
    def of(cls, drawn: dict[str, Drawn], rules: dict[str, Any]) -> "FileTasks":
        """Under `rules` that replace those of the formats. A task that cannot be done is refused."""
        maps = {each: each.replace(**rules) for each in dict.fromkeys(map(map_of, drawn.values()))}
        ruled = [
            each._replace(map=maps[each.map]) if isinstance(each, Scenario) else maps[each] for each in drawn.values()
        ]
        tasks = tuple(map(_checked, ruled))
        return cls(tuple(drawn), digest_of([each.digest for each in ruled]), tuple(maps.values()), tasks)

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        return max(each.grid.shape[0] for each in self.maps), max(each.grid.shape[1] for each in self.maps)

    @functools.cached_property
    def has_pits(self) -> bool:
        return any((each.grid == Cell.PIT).any() for each in self.maps)

    @property
    def corner_cutting(self) -> bool:
        return all(each.corner_cutting for each in self.maps)

    def batch(self, numbers: NDArray[np.uint32]) -> Maze:
        """Padded to one shape whichever are asked for, so that every batch shares compiled code."""
        slots = max(len(task.starts) if isinstance(task, Maze) else 1 for task in self.tasks)

        def padded(distinct: list[int]) -> Maze:
            mazes = [task if isinstance(task := self.tasks[number], Maze) else task.to_maze() for number in distinct]
            return pad(stack(mazes), self.shape, slots)

        return picked(numbers % len(self.tasks), padded)


def map_of(drawn: Drawn) -> Layout:
    return drawn.map if isinstance(drawn, Scenario) else drawn


def digest_of(parts: list[str]) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _checked(drawn: Drawn) -> Maze | Scenario:
    if isinstance(drawn, Layout):
        return _solved(drawn)
    drawn.check()
    return drawn
