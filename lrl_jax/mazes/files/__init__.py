"""Mazes in files and arrays: readers, a writer, and the task family that serves them."""

from lrl_jax.mazes.files.arrays import layout_from_array
from lrl_jax.mazes.files.family import MazeFiles
from lrl_jax.mazes.files.formats import FORMATS, Format, parse_layout
from lrl_jax.mazes.files.reading import read_layout, read_maze
from lrl_jax.mazes.files.scenarios import Scenario, read_scenarios
from lrl_jax.mazes.files.writing import draw_text, write_layout

__all__ = [
    "FORMATS",
    "Format",
    "MazeFiles",
    "Scenario",
    "draw_text",
    "layout_from_array",
    "parse_layout",
    "read_layout",
    "read_maze",
    "read_scenarios",
    "write_layout",
]
