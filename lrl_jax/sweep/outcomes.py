"""How a sweep's runs ended, summed chunk by chunk so that the whole result need never be in memory."""

import collections

import numpy as np
import rich.table
from rich.text import Text

from lrl_jax.core.schema import FLAGS, Unit, finish_line_notice
from lrl_jax.spec.grid import SELECTORS, Cell, Grid
from lrl_jax.sweep.facts import declared_in
from lrl_jax.sweep.ledger import Entry

_MOST_ROWS = 12


class Outcomes:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._cells = grid, list(grid.points()[0].values())
        self._sums = {name: np.zeros(len(self._cells), np.int64) for name in ("runs", "steps", "episodes", *FLAGS)}
        self._units: set[Unit] = set()
        self._finish_lines: dict[int, tuple[str, str]] = {}
        self._has_probes = False

    def add(self, entry: Entry) -> None:
        for name, sums in self._sums.items():
            sums[entry.rows] += entry.total(None if name == "runs" else name)
        for row, declared in zip(entry.rows.tolist(), declared_in(entry.chunk).values(), strict=True):
            self._units.add(declared.limit_unit)
            self._finish_lines[row] = self._cells[row]["learner"]["kind"], declared.finish_line(self._cells[row])
        if "probe_steps" in entry.chunk:
            probe_steps = entry.total("probe_steps") * entry.chunk.sizes.get("repeat", 1)
            self._sums["steps"][entry.rows] += probe_steps
            self._has_probes |= bool(probe_steps.any())

    def table(self) -> rich.table.Table:
        """A row for each point. Of a large grid, a row for each method, with the range over its points."""
        axes = [axis for axis in self._grid.dims if len(self._grid.axes[axis]) > 1 and axis != "method"]
        pooled = len(self._cells) > _MOST_ROWS
        shown = ["method", *(axis for axis in axes if not pooled or axis in SELECTORS.values())]
        groups = collections.defaultdict(list)
        for row, cell in enumerate(self._cells):
            if self._sums["runs"][row]:
                groups[tuple(_value(cell, axis) for axis in shown)].append(row)

        score = f"mean {self._unit}" + " with probes" * self._has_probes
        figures = (rich.table.Column(title, justify="right") for title in ("runs", score, "censored", "non-finite"))
        caption = "A range runs over the points of the grid. " * pooled
        if self._sums["censored"].any() or self._sums["non_finite"].any():
            caption += f"Unfinished runs count the {self._unit} they took, so a mean marked ≥ is too low. "
        caption += finish_line_notice(line for _, line in sorted(self._finish_lines.items()))
        note = Text(caption.strip(), "table.caption")  # or rich would take [learner] for markup
        table = rich.table.Table(*shown, *figures, box=None, caption=note, caption_justify="left")
        for labels, rows in groups.items():
            table.add_row(*map(Text, labels), *self._figures(rows))
        return table

    @property
    def _unit(self) -> Unit:
        """That of the result's score. Probes, and learners that count differently, have only steps in common."""
        return "episodes" if self._units == {"episodes"} and not self._has_probes else "steps"

    def _figures(self, rows: list[int]) -> list[str]:
        runs, score, censored, non_finite = (self._sums[name][rows] for name in ("runs", self._unit, *FLAGS))
        mean = "≥ " * bool((censored + non_finite).any()) + _range(score / runs, ",.0f")
        return [f"{runs.sum():,}", mean, _range(censored / runs, ".1%"), _range(non_finite / runs, ".1%")]


def _value(cell: Cell, axis: str) -> str:
    """Blank where the point has no such setting."""
    return next((str(settings[axis]) for settings in cell.values() if axis in settings), "")


def _range(values: np.ndarray, style: str) -> str:
    return " – ".join(dict.fromkeys(format(end, style) for end in (values.min(), values.max())))
