"""Mazes as arrays, the families that make them, and files that hold them."""

from lrl_jax.mazes.built_mazes import PerfectMazes, Rooms
from lrl_jax.mazes.changing import DriftingGoal, GrowingMazes, SwitchingGoal
from lrl_jax.mazes.family import Family
from lrl_jax.mazes.files import (
    MazeFiles,
    draw_text,
    parse_layout,
    read_layout,
    read_maze,
    read_scenarios,
    write_layout,
)
from lrl_jax.mazes.layout import Layout
from lrl_jax.mazes.maze import MOVES, Cell, Maze, Rewards, State, Transition, observe, reset, step, step_and_reset
from lrl_jax.mazes.moving_goal import MovingGoal
from lrl_jax.mazes.packing import stack
from lrl_jax.mazes.paths import distances_to_goal
from lrl_jax.mazes.random_mazes import RandomMazes

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (RandomMazes, MovingGoal, PerfectMazes, Rooms, MazeFiles, DriftingGoal, SwitchingGoal, GrowingMazes)
}

__all__ = [
    "FAMILIES",
    "MOVES",
    "Cell",
    "DriftingGoal",
    "Family",
    "GrowingMazes",
    "Layout",
    "Maze",
    "MazeFiles",
    "MovingGoal",
    "PerfectMazes",
    "RandomMazes",
    "Rewards",
    "Rooms",
    "State",
    "SwitchingGoal",
    "Transition",
    "distances_to_goal",
    "draw_text",
    "observe",
    "parse_layout",
    "read_layout",
    "read_maze",
    "read_scenarios",
    "reset",
    "stack",
    "step",
    "step_and_reset",
    "write_layout",
]
