"""The rows of a maze file, which remember where they stood so that a message can point there."""

import dataclasses
import re
from pathlib import Path

from lrl_jax.core.errors import InputError
from lrl_jax.mazes.layout import MAX_SIDE

MAX_BYTES = 16 * MAX_SIDE**2
"""Twice what the largest maze takes in the wordiest format."""


@dataclasses.dataclass(frozen=True)
class Rows:
    """Lines without the blank lines around them, their shared indent and their trailing spaces."""

    lines: list[str]
    name: str
    first_line: int = 1
    indent: int = 0

    @classmethod
    def of(cls, text: str, name: str) -> "Rows":
        lines = [line.rstrip() for line in re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))]
        filled = [number for number, line in enumerate(lines) if line]
        if not filled:
            raise InputError(f"{name} is empty.")
        indent = min(len(lines[number]) - len(lines[number].lstrip()) for number in filled)
        return cls([line[indent:] for line in lines[filled[0] : filled[-1] + 1]], name, filled[0] + 1, indent)

    def after(self, count: int) -> "Rows":
        return dataclasses.replace(self, lines=self.lines[count:], first_line=self.first_line + count)

    def place(self, row: int, column: int | None = None) -> str:
        """A position as an editor shows it, counted from 1."""
        line = f"line {self.first_line + row}"
        return line if column is None else f"{line}, column {self.indent + column + 1}"

    def error(self, row: int, column: int | None, cause: str) -> InputError:
        return InputError(f"{self.name}, {self.place(row, column)}: {cause}")

    def check_width(self, width: int) -> None:
        for row, line in enumerate(self.lines):
            if not line:
                raise self.error(row, None, "a blank line splits the maze. A file holds one maze.")
            if len(line) != width:
                cause = f"the rows are ragged: this one has {len(line)} characters, not {width}."
                raise self.error(row, min(len(line), width), cause)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large: a side of a maze may have at most {MAX_SIDE} cells.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
