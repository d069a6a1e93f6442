"""Telling the text formats apart."""

import re
import typing
from collections.abc import Sequence
from typing import Literal

import numpy as np

from lrl_jax.core.errors import InputError, suggest
from lrl_jax.mazes.files.alphabets import ALPHABETS, D4RL, MOVINGAI, PLAIN, Alphabet, as_codes, with_customary_ends
from lrl_jax.mazes.files.headings import above_footer, below_heading, is_a_document, is_heading, is_only_prose
from lrl_jax.mazes.files.lists import lists_in
from lrl_jax.mazes.files.micromouse import from_first_posts, read_micromouse
from lrl_jax.mazes.files.minigrid import is_minigrid_encoding, read_minigrid, refuse_minigrid_codes
from lrl_jax.mazes.files.movingai import from_header, read_movingai
from lrl_jax.mazes.files.tables import as_mark, table_in
from lrl_jax.mazes.files.text import ListRows, Rows, TableRows
from lrl_jax.mazes.files.trouble import READABLE, NoMazeError
from lrl_jax.mazes.layout import Layout

Format = Literal[
    "plain",
    "spaced",
    "digits",
    "movingai",
    "micromouse",
    "simple_rl",
    "jaxued",
    "frozenlake",
    "mazelib",
    "labmaze",
    "d4rl",
    "gymnasium_robotics",
]
FORMATS: tuple[str, ...] = typing.get_args(Format)

_SPREAD = re.compile(r"\S( \S){2,}")


def parse_layout(text: str, format: str | None = None, name: str = "maze") -> Layout:
    """The maze drawn in `text`. Without a `format`, the text must mean the same in every format that fits it."""
    check_format(format)
    rows = Rows.of(text, name)
    if format in (None, "movingai") and (headed := from_header(rows)):
        return read_movingai(headed)
    if format in (None, "micromouse") and (posts := from_first_posts(rows)):
        return read_micromouse(posts)
    no_maze = NoMazeError(f"{name} holds no maze. {READABLE}")
    if is_a_document(rows):
        raise no_maze
    rows = above_footer(rows)
    if (lists := lists_in(rows)) is not None:
        return layout_from_lists(lists, format, name)
    if cells := table_in(rows) or _between_backslashes(rows) or (format != "spaced" and _between_spaces(rows)):
        return _read([(alphabet, cells) for alphabet in _alphabets(format, name)], name, format)
    if is_only_prose(rows):
        raise no_maze
    if format == "micromouse":
        return read_micromouse(rows)
    return _read([(each, below_heading(rows, each) or rows) for each in _alphabets(format, name)], name, format)


def layout_from_lists(lists: list, format: str | None, name: str) -> Layout:
    """From rows of cells, or from whole rows, or from Minigrid's cells of three numbers, all given as text."""
    if all(isinstance(each, str) for each in lists) and lists:
        lists = [lists] if all(len(each) == 1 for each in lists) else [[each] for each in lists]
    if not lists or not all(row and isinstance(row, list) for row in lists):
        raise _not_rows(name)
    if any(isinstance(cell, list) for row in lists for cell in row):
        return read_minigrid(_as_encoding(lists, name), name)
    if all(len(row) == 1 for row in lists) and any(len(cell) > 1 for (cell,) in lists):
        return parse_layout("\n".join(cell for (cell,) in lists), format, name)
    marks = {cell: as_mark(cell) for cell in set().union(*lists)}
    if any(len(mark) != 1 for mark in marks.values()):  # it would shift its neighbours
        at = next((r, c) for r, row in enumerate(lists) for c, cell in enumerate(row) if len(marks[cell]) != 1)
        raise InputError(f"{name}{list(at)} is {lists[at[0]][at[1]]!r}: a cell is one character.")
    rows = ListRows(["".join(map(marks.__getitem__, row)) for row in lists], name)
    # A list whose only mark is a goal's letter fits digits too.
    alphabets = sorted(_alphabets(format, name), key=lambda each: each.name != "gymnasium_robotics" or "g" not in marks)
    return _read([(alphabet, rows) for alphabet in alphabets], name, format)


def check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise InputError(f"format = {format!r} is unknown. {suggest(format, FORMATS)}")


def _alphabets(format: str | None, name: str) -> list[Alphabet]:
    if format == "micromouse":
        raise InputError(f"{name} is no micromouse drawing, which begins with a line of posts.")
    if format:
        return [each for each in ALPHABETS if each.name == format]
    return [each for each in ALPHABETS if each is not MOVINGAI or name.lower().endswith(".map")]


def _read(readings: Sequence[tuple[Alphabet, Rows]], name: str, format: str | None) -> Layout:
    """In the alphabet that accounts for the most characters. If it lacks any, it will say where."""
    scores = [(_score(alphabet, rows, needs_telling=format is None), len(rows.lines)) for alphabet, rows in readings]
    if format is None and max(scores)[0] <= 0:
        raise InputError(f"{name} is in no format that is known. {READABLE}")
    best = [reading for reading, score in zip(readings, scores, strict=True) if score == max(scores)]
    fitting = [(alphabet, rows) for alphabet, rows in best if not alphabet.foreign("".join(rows.lines))]
    layouts = {alphabet: _read_in(alphabet, rows, guessed=format is None) for alphabet, rows in fitting or best[:1]}
    first, *others = layouts.values()
    if any(other.starts != first.starts or not np.array_equal(other.grid, first.grid) for other in others):
        names = " or ".join(dict.fromkeys(each.name for each in layouts))
        raise InputError(f"{name} could be {names}, which read its marks differently: give the format.")
    return first


def _score(alphabet: Alphabet, rows: Rows, needs_telling: bool) -> int:
    text = "".join(rows.lines)
    if needs_telling and alphabet.telling and not any(mark in text for mark in alphabet.telling):
        return 0
    return len(text) - 2 * len(alphabet.foreign(text))


def _read_in(alphabet: Alphabet, rows: Rows, guessed: bool) -> Layout:
    layout = alphabet.read(rows, guessed)
    if alphabet.name == "digits" and any("2" in line for line in rows.lines):
        refuse_minigrid_codes(layout.grid, np.isin(as_codes(rows), list(alphabet.start.encode())), rows.name)
    return with_customary_ends(layout) if alphabet.name == "simple_rl" else layout


def _between_backslashes(rows: Rows) -> ListRows | None:
    """D4RL keeps a maze on one line, which `repr` puts in quotes with its backslashes doubled."""
    line = rows.lines[-1].strip().strip("\"'")
    if not re.match(r"#[^\\]{2,}\\+#", line) or not is_heading(rows.lines[:-1], D4RL):
        return None
    return ListRows(re.split(r"\\+", line.rstrip("\\")), rows.name)


def _between_spaces(rows: Rows) -> TableRows | None:
    """A drawing typed with a space after each cell, so that it looks square. Its first and last rows show that."""
    last = rows.lines[-1].strip()
    full = [
        row for row, line in enumerate(rows.lines) if _SPREAD.fullmatch(line.strip()) and len(line.strip()) == len(last)
    ]
    if len(full) < 2 or full[-1] != len(rows.lines) - 1 or not is_heading(rows.lines[: full[0]], PLAIN):
        return None
    drawn = rows.below(full[0])
    for row, line in enumerate(drawn.lines):
        if stray := re.match(r"(. )*.\S", line):
            cause = "other rows have a space after each cell, and this one lacks it. If each space is floor, give the "
            raise drawn.error(row, stray.end() - 1, cause + "format 'spaced'.")
    return TableRows([line and line.ljust(len(last))[::2] for line in drawn.lines], rows.name, drawn.first_line)


def _as_encoding(lists: list, name: str) -> np.ndarray:
    try:
        encoding = np.array(lists, float)
    except ValueError:
        raise _not_rows(name) from None
    if not is_minigrid_encoding(encoding):
        raise _not_rows(name)
    return encoding


def _not_rows(name: str) -> InputError:
    return InputError(f"{name} should be one list of rows, each a list of cells. {READABLE}")
