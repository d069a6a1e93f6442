"""Checking a user's own task family, and knowing it by what it draws."""

import uuid
import warnings
import zlib
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from lrl_jax.components.jaxprs import jaxpr_digest
from lrl_jax.components.user_code import forget_traces_after_an_edit
from lrl_jax.conformance.rehearsal import Numbers
from lrl_jax.conformance.tracing import require, trace
from lrl_jax.core.digests import digest
from lrl_jax.core.errors import InputError
from lrl_jax.core.numerics import standard_numerics
from lrl_jax.core.randomness import Key
from lrl_jax.engine.engine import Engine, SlowPathWarning
from lrl_jax.mazes import Cell, Family, Maze, Rewards, distances_to_goal
from lrl_jax.mazes.family import PreparedFamily

_KEY, _TASK = jax.ShapeDtypeStruct((2,), np.uint32), jax.ShapeDtypeStruct((), np.int32)
# Stores hold the checksums of these seeds and tasks, so both are part of their format.
_SEEDS, _REHEARSED_TASKS = np.arange(4), (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)


@standard_numerics()
def check_family(family: Family | type[Family], tasks: int = 50) -> None:
    """Raise `InputError` at the first rule that `family` breaks, in its sources and its first `tasks` tasks.

    A family that the kernel cannot compile gives a warning that names the cause.
    """
    family = family() if isinstance(family, type) else family
    if not isinstance(family, Family) or not isinstance(tasks, int) or tasks < 1:
        raise InputError("check_family takes a Family, and a number of tasks that is at least 1.")
    family, mapper = family.stamped(family_digest(family)), Engine().map
    _check_mazes(family, family.mazes(_SEEDS[:, None], np.arange(tasks), mapper))
    if family.source_count:
        _check_mazes(family, family.source_mazes(_SEEDS[:, None], np.arange(min(family.source_count, tasks)), mapper))


def family_digest(family: Family) -> str:
    """Changes with any edit to what `draw` computes. A `draw` that breaks the protocol is refused."""
    if not family.draws_with_jax:
        require(family, type(family).draw is PreparedFamily.draw, "its parent never calls draw, so subclass Family")
        return digest(b"nothing is traced")
    forget_traces_after_an_edit(type(family))
    fresh = family.stamped(hex(uuid.uuid4().int))  # so that nothing comes from JAX's caches
    _check_outline(fresh)
    traced = jax.make_jaxpr(lambda family, key, task: family.draw(key, task))(fresh.as_arrays(), _KEY, _TASK)
    return jaxpr_digest(traced)


class FamilyRehearsal(NamedTuple):
    """What a stamped family gives at fixed seeds and tasks, which can be compared between releases."""

    component: Family

    def outputs(self) -> tuple[Numbers, Numbers]:
        """Checksums of the mazes, and how far rounding may move them: not at all."""
        family = self.component
        sources = [task for task in _REHEARSED_TASKS if task < family.source_count]
        checksums = {
            "targets": np.array([_checksum(family.mazes, task) for task in _REHEARSED_TASKS], np.float32),
            "sources": np.array([_checksum(family.source_mazes, task) for task in sources], np.float32),
        }
        return checksums, jax.tree.map(np.zeros_like, checksums)


def _checksum(mazes_of: Callable[..., Maze], task: int) -> int:
    """24 bits, which a float holds exactly."""
    try:
        with warnings.catch_warnings(action="ignore", category=SlowPathWarning):  # a run says so, if it matters there
            mazes = mazes_of(_SEEDS, task, Engine().map)
    except InputError:  # a life may end long before its tasks become impossible
        return -1
    return zlib.crc32(mazes.cells.tobytes() + mazes.starts.tobytes()) >> 8


def _check_outline(family: Family) -> None:
    """What tracing alone can show. Every run checks it first."""
    drawn: list[Maze] = []  # as returned, since shapes do not show whether the rewards were touched

    def draw_and_keep(family: Family, key: Key, task: Array) -> Maze | None:
        drawn.append(family.draw(key, task))
        return drawn[-1] if isinstance(drawn[-1], Maze) else None

    outline = trace(family.as_arrays(), "draw", draw_and_keep, _KEY, _TASK)
    require(family, outline is not None and outline.cells.ndim == 2, "draw must return one Maze, as make_maze does")
    require(family, _has_no_rules(drawn[-1]), "rewards, slip and step_limit are settings, so draw must leave them")
    said, seen = (family.shape, family.move_count, family.margin), (outline.shape, outline.moves, outline.margin)
    require(family, said == seen, f"its settings give the shape, moves and margin {said}, but draw gave {seen}")


def _has_no_rules(maze: Maze) -> bool:
    plain = all(isinstance(reward, float | None) for reward in maze.rewards) and maze.rewards == Rewards()
    return plain and maze.slip is None and maze.sideways_slip is None and maze.step_limit is None


def _check_mazes(family: Family, mazes: Maze) -> None:
    mazes = mazes[:]  # as arrays
    require(family, np.isin(mazes.kinds, list(Cell)).all(), "every entry of a grid must be a Cell, from 0 to 3")
    for cells, starts, shortest in zip(mazes.cells, mazes.starts, mazes.shortest, strict=True):
        searched = distances_to_goal(cells).ravel().take(starts, mode="clip")
        require(family, (searched == shortest).all(), "`shortest` must be the fewest moves, so use make_maze last")
