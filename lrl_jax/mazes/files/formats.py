"""Telling the text formats apart."""

import collections
from collections.abc import Callable
from typing import Literal

import numpy as np

from lrl_jax.core.errors import InputError, suggest
from lrl_jax.mazes.files.alphabets import FROZENLAKE, JAXUED, MOVINGAI, PLAIN, SIMPLE_RL, read_simple_rl
from lrl_jax.mazes.files.micromouse import has_posts, read_micromouse
from lrl_jax.mazes.files.movingai import has_movingai_header, read_movingai
from lrl_jax.mazes.files.text import Rows
from lrl_jax.mazes.layout import Layout

Format = Literal["plain", "movingai", "micromouse", "simple_rl", "jaxued", "frozenlake"]

FORMATS: dict[str, Callable[[Rows], Layout]] = {
    "plain": PLAIN.read,
    "movingai": read_movingai,
    "micromouse": read_micromouse,
    "simple_rl": read_simple_rl,
    "jaxued": JAXUED.read,
    "frozenlake": FROZENLAKE.read,
}


def parse_layout(text: str, format: str | None = None, name: str = "maze") -> Layout:
    """The maze drawn in `text`. Without a `format`, the text must mean the same in every format that fits it."""
    if format is not None and format not in FORMATS:
        raise InputError(f"format = {format!r} is unknown. {suggest(format, FORMATS)}")
    rows = Rows.of(text, name)
    readings = {candidate: FORMATS[candidate](rows) for candidate in ([format] if format else _candidates(rows))}
    first, *others = readings.values()
    if any(other.starts != first.starts or not np.array_equal(other.grid, first.grid) for other in others):
        raise InputError(f"{name} could be {' or '.join(readings)}, which read its marks differently: give the format.")
    return first


def _candidates(rows: Rows) -> list[str]:
    """The formats that know every character, plain first. If none does, the nearest, which will say what is wrong."""
    if has_movingai_header(rows):
        return ["movingai"]
    if has_posts(rows):
        return ["micromouse"]
    alphabets = [PLAIN, JAXUED, FROZENLAKE, SIMPLE_RL] + [MOVINGAI] * rows.name.lower().endswith(".map")
    used = collections.Counter("".join(rows.lines).upper())
    unknown = {each.name: used.total() - sum(used[mark] for mark in each.characters.upper()) for each in alphabets}
    return [name for name in unknown if not unknown[name]] or [min(unknown, key=unknown.__getitem__)]
