"""A table as LaTeX or Markdown, in which every name stays plain text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Entry(NamedTuple):
    """`text` may be bold, and `note`, such as an interval, never is."""

    text: str
    note: str = ""
    bold: bool = False


class Table(NamedTuple):
    """The first `labels` columns name a row, and the others hold figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    labels: int
    caption: str
    spanning: str = ""
    """The name of the axis whose values head the columns of figures."""


def latex(table: Table) -> str:
    """A `tabular` with booktabs' rules, below its caption as a comment."""

    def line(entries: Sequence[Entry]) -> str:
        return " & ".join(_cells(entries, _for_latex, r"\textbf{%s}")) + r" \\"

    alignment = "l" * table.labels + "r" * (len(table.headings) - table.labels)
    head = [line(list(map(Entry, table.headings)))]
    if table.spanning:
        first, last = table.labels + 1, len(table.headings)
        name = rf"\multicolumn{{{last - table.labels}}}{{c}}{{{_for_latex(table.spanning)}}}"
        head = ["& " * table.labels + name + r" \\", rf"\cmidrule(l){{{first}-{last}}}", *head]
    body = [r"\toprule", *head, r"\midrule", *map(line, table.rows), r"\bottomrule"]
    return "\n".join([f"% {_for_latex(table.caption)}", rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"])


def markdown(table: Table) -> str:
    """A table as GitHub reads them, above its caption."""

    def line(entries: Sequence[Entry]) -> str:
        return f"| {' | '.join(_cells(entries, _for_markdown, '**%s**'))} |"

    rule = "|" + "---|" * table.labels + "--:|" * (len(table.headings) - table.labels)
    headings = list(table.headings)
    if table.spanning:  # Markdown has no cell that spans, so the corner names both axes
        headings[table.labels - 1] += f" \\ {table.spanning}"
    lines = [line(list(map(Entry, headings))), rule, *map(line, table.rows)]
    return "\n".join([*lines, "", _for_markdown(table.caption)])


FORMATS = {"latex": latex, "markdown": markdown}

# The Greek letters that LaTeX has commands for; the others look like Latin ones.
_GREEK = {
    letter: (str.lower if letter.islower() else str.title)(unicodedata.name(letter).split()[-1]).replace("md", "mbd")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # at the start of a row, these would be arguments of the line break
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"≥": r"$\geq$", "≤": r"$\leq$", "÷": r"$\div$", "×": r"$\times$", "−": "$-$", "–": "--"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
)


def _cells(entries: Sequence[Entry], escape: Callable[[str], str], bold: str) -> list[str]:
    texts = [bold % escape(entry.text) if entry.bold else escape(entry.text) for entry in entries]
    return [f"{text} {escape(entry.note)}".rstrip() for text, entry in zip(texts, entries, strict=True)]


def _one_line(text: str) -> str:
    return " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())


def _for_latex(text: str) -> str:
    parts = re.split(r"(?<=-)(?=-)", _one_line(text))  # or two hyphens would join into a dash
    return "{}".join(part.translate(_LATEX) for part in parts)


def _for_markdown(text: str) -> str:
    # An underscore within a word starts no emphasis, so both_biases stays as it is.
    return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
