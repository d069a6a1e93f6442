"""Telling a title or a comment from the first row of a drawing, which must be refused if it has a typo."""

import dataclasses
import itertools
import re

from lrl_jax.mazes.files.alphabets import ALPHABETS, Alphabet
from lrl_jax.mazes.files.text import Rows


def below_heading(rows: Rows, alphabet: Alphabet) -> Rows | None:
    """The rows under any titles, comments and blank lines. None if there is nothing else."""
    width, count = len(rows.lines[-1] if " " in alphabet.free else rows.lines[-1].strip()), 0
    for row, line in enumerate(rows.lines):
        if _is_title(line, alphabet, width):
            count = row + 1
        elif line and (line.strip() != "#" or width == 1):
            return rows.below(row if count else 0)
    return None


def above_footer(rows: Rows) -> Rows:
    """The rows without a legend or a remark that stands below them, after a blank line."""
    above, _, footer = "\n".join(rows.lines).rpartition("\n\n")
    kept = above.rstrip("\n").split("\n")
    has_words = re.search(r"[^\W\d_]{3}", footer) and all(map(_is_prose, footer.split("\n")))
    return dataclasses.replace(rows, lines=kept) if above and has_words and not _is_prose(kept[-1]) else rows


def is_heading(lines: list[str], alphabet: Alphabet) -> bool:
    return all(line.strip() in ("", "#") or _is_title(line, alphabet, 0) for line in lines)


def _is_title(line: str, alphabet: Alphabet, width: int) -> bool:
    """Whether `line` is too far from a row of `width` cells to have been meant as one."""
    line = line.strip()
    marks = "".join(line.split())
    if not (foreign := alphabet.foreign(marks)):
        return False
    first = line[:width]
    if " " not in alphabet.free and len(first) == width > 2 and not alphabet.foreign(first) and first.strip("#"):
        return False  # a whole row, with something after it
    if 2 * len(foreign) > len(marks) or re.fullmatch(r"#+\s[^#]*", line):
        return True
    has_ground = any(mark in line.upper() for mark in (alphabet.wall + alphabet.free.strip()).upper())
    if marks == line and abs(len(line) - width) <= 1:
        return len(foreign) > 1 and not has_ground
    return not has_ground or any(len(set(alphabet.foreign(word))) > 1 for word in re.findall(r"\w+", line))


def opens_with_prose(rows: Rows) -> bool:
    return _is_prose(rows.lines[0])


def is_a_document(rows: Rows) -> bool:
    """Whether it is mostly sentences, down to its last line, with no block of rows among them."""
    last = rows.lines[-1]
    if "]" in last or not re.search(r"(?!true|false)\b[a-z]{3}", last.lower()) or not _is_prose(last):
        return False
    lines = list(filter(None, rows.lines))
    sentences = sum(bool(re.search(r"[^\W\d_]{2} +[^\W\d_]{2}", line)) for line in lines)
    return sentences >= 5 and 2 * sentences > len(lines) and not any(map(_are_like_rows, rows.lines, rows.lines[1:]))


def is_only_prose(rows: Rows) -> bool:
    """Whether there are words, and nothing like a row of a maze in any alphabet, known or not."""
    for line, below in itertools.pairwise([*rows.lines, ""]):
        is_drawn = len(set(line.strip())) > 1 and not _is_prose(line)
        if is_drawn or _are_like_rows(line, below) or re.fullmatch(r"#{3,}|[0-4SG\s,;]{3,}", line):
            return False
    return any(map(_is_prose, rows.lines))


def _are_like_rows(line: str, below: str) -> bool:
    return len(line) == len(below) > 1 and len(set(line + below)) <= 6 and not set(line).isdisjoint(below)


def _is_prose(line: str) -> bool:
    spaced = [each for each in ALPHABETS if " " in each.free]
    fitting = spaced if " " in line.strip() else ALPHABETS
    return all(_is_title(line, alphabet, len(line.strip())) for alphabet in fitting)
