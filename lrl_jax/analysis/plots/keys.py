"""Legends and notes, placed where they hide no data."""

import functools
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnnotationBbox, DrawingArea, HPacker, TextArea, VPacker
from matplotlib.transforms import Bbox, offset_copy

from lrl_jax.analysis import labels
from lrl_jax.analysis.plots import room

MOST_COLUMNS = 7
KEY_SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Wording(NamedTuple):
    """A legend's title, and a name for each line."""

    title: str
    names: list[str]


class Dots(NamedTuple):
    """Dots that stand for shares up to `most`. The whole has an `area`, as `scatter` takes it."""

    name: str
    area: float
    most: float
    colour: str


class _Legend(NamedTuple):
    """A legend's texts, wrapped for a number of columns, and the room that they take."""

    title: str
    names: list[str]
    columns: int
    size: float
    width: float
    lines: int

    @classmethod
    def of(cls, wording: Wording, others: list[str], size: float, reach: float, columns: int) -> "_Legend":
        handle = (rcParams["legend.handlelength"] + 0.4) * size
        names = [room.wrap(name, (reach + size) / columns - size - handle, size) for name in wording.names]
        title, others = (
            room.wrap(wording.title, reach, size),
            [room.wrap(name, reach - handle, size) for name in others],
        )
        parts = [part.tolist() for part in np.array_split(names, columns)]
        width = sum(handle + size + max(room.width(name, size) for name in part) for part in parts) - size
        width = max(width, room.width(title, size), *(handle + room.width(name, size) for name in others))
        lines = max(_lines(part) for part in parts) + _lines([title, *others])
        return cls(title, names + others, columns, size, width, lines)

    @classmethod
    def lowest(cls, wording: Wording, others: list[str], reach: float) -> "_Legend":
        """In the best number of columns, and in small print if the panel is narrow or the legend long."""

        def at(size: float) -> "_Legend":
            counts = range(1, min(len(wording.names), MOST_COLUMNS) + 1)
            options = (cls.of(wording, others, size, reach, columns) for columns in counts)
            return min(options, key=lambda legend: (max(legend.width, reach), legend.lines))

        usual = at(room.points("legend.fontsize"))
        return usual if reach >= 20 * usual.size and usual.lines <= 3 else at(min(usual.size, room.small()))


def _lines(texts: list[str]) -> int:
    return sum(len(text.splitlines()) for text in texts)


def _height_only(key: Artist) -> None:
    """Have a layout make room for its height alone, as for an x label's.

    Room for its width would squeeze the axes, which it would then overhang still further.
    """
    key.get_tightbbox = functools.partial(_upright_line, key)  # type: ignore[method-assign]


def _upright_line(key: Any, renderer: RendererBase | None = None) -> Bbox:
    box, middle = type(key).get_tightbbox(key, renderer), key.axes.bbox.intervalx.mean()
    return box and Bbox.from_extents(middle - 0.5, box.y0, middle + 0.5, box.y1)


def add_legend(ax: Axes, lines: list[Line2D], wordings: list[Wording]) -> None:
    """One legend for all that is drawn: below the x label, or inside the axes if nothing would make room there.

    The `lines` get the first of their `wordings` that leaves the axes their height. All else follows, by its label.
    """
    rest = [handle for handle in ax.get_legend_handles_labels()[0] if handle not in lines]
    handles, others = [*lines, *rest], [str(handle.get_label()) for handle in rest]
    if not room.is_laid_out(ax):
        ax.legend(handles, wordings[0].names + others, title=wordings[0].title, framealpha=0.7)
        return
    # It may reach under the y axis's labels.
    width, height = room.along(ax, "x"), room.along(ax, "y")
    options = [_Legend.lowest(wording, others, width + 4.5 * rcParams["font.size"]) for wording in wordings]
    best = min(options, key=lambda legend: max(1.25 * legend.size * legend.lines, 0.6 * height))
    size = best.size
    centred = best.width <= width
    figure: Any = ax.figure.figure
    legend = ax.legend(
        handles,
        best.names,
        loc="upper center" if centred else "upper right",
        bbox_to_anchor=(0.5 if centred else 1, 0),
        bbox_transform=offset_copy(ax.transAxes, figure, y=-_depth(ax) - 0.5 * size, units="points"),
        title=best.title,
        title_fontsize=size,
        fontsize=size,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handletextpad=0.4,
        labelspacing=0.25,
    )
    _into_columns(legend, len(lines), best.columns, size)
    _height_only(legend)


def _into_columns(legend: Legend, count: int, columns: int, size: float) -> None:
    """Set the first `count` entries in columns. With `ncols`, a long one after them would widen its whole column."""
    entries = legend.findobj(VPacker)[0].get_children()
    parts = [[entries[at] for at in part] for part in np.array_split(range(count), columns)]
    table = HPacker(0, size, align="top", children=[VPacker(0, 0.25 * size, children=part) for part in parts])
    table.set_figure(legend.figure)
    entries[:count] = [table]


def add_note(ax: Axes, sentences: list[str], centred: bool, dots: Dots | None = None) -> None:
    """Small print as wide as the panel. It is below the x label but no part of it, so that it outlives `set_xlabel`."""
    size, depth, above = room.small(), 0.0, ax.xaxis.label
    offset = (0 if centred else -2 * rcParams["font.size"], -3.0)
    if sentences:
        text = "\n".join(room.wrap(sentence, room.along(ax, "x", -5.5), size) for sentence in sentences)
        above = ax.annotate(text, (0.5, 0), offset, above, "offset points", ha="center", va="top", size=size)
        _height_only(above)
        depth, offset = 1.25 * size * _lines([text]) + 3, (0, -1.5)
    if dots:
        place: dict[str, Any] = {"xycoords": above, "boxcoords": "offset points", "box_alignment": (0.5, 1)}
        key = AnnotationBbox(_dot_key(dots, size), (0.5, 0), offset, frameon=False, pad=0, **place)
        _height_only(ax.add_artist(key))
        depth += max(size, dots.area**0.5) + 3
    if depth and not room.is_laid_out(ax):
        _raise_bottom(ax, depth)


def _dot_key(dots: Dots, size: float) -> HPacker:
    """Up to three dots for round shares, at their true size."""
    shares = [share for share in KEY_SHARES if share <= dots.most] or [dots.most]
    parts: list[Artist] = [TextArea(dots.name, textprops={"size": size})]
    for share in shares[::-2][:3][::-1]:
        across = (dots.area * share) ** 0.5
        dot = DrawingArea(across + 2, across)
        dot.add_artist(Line2D([across / 2 + 2], [across / 2], marker="o", ms=across, mew=0, color=dots.colour))
        parts += [dot, TextArea(labels.percent(share), textprops={"size": size})]
    return HPacker(0, 2, align="center", children=parts)


def note_rows(ax: Axes, notes: list[list[str]], briefly: tuple[list[str], list[str]] | None) -> None:
    """A note for each of the rows 0, 1, …: in the right margin, or above its row if the panel is narrow.

    Where there is room for neither, the margin gets the shorter notes of `briefly`, which come with their key.
    """
    size, height = room.small(), room.along(ax, "y", -6) / len(notes)
    texts = [("\n" if height >= 2.5 * size else ", ").join(filter(None, note)) for note in notes]
    widest = max(room.width(text, size) for text in texts)
    if widest > room.along(ax, "x") / 4 and height >= 2.5 * size:
        names = max(room.width(name.get_text(), room.points("ytick.labelsize")) for name in ax.get_yticklabels())
        for row, note in enumerate(notes):
            text = room.wrap(", ".join(filter(None, note)), room.along(ax, "x", -5) - names, size)
            above = (2, 0.5 * room.marker_size(ax) + 1)
            ax.annotate(
                text,
                (0, row),
                above,
                ax.get_yaxis_transform(),
                "offset points",
                va="bottom",
                size=size,
                in_layout=False,
            )
        ax.set_ylim(len(notes) - 0.7, -0.7)
        return
    if briefly and widest > room.along(ax, "x") / 2:
        texts, key = briefly
        add_note(ax, key, True)
    margin = ax.secondary_yaxis("right")
    margin.set_yticks(range(len(notes)), texts, fontsize=size)
    margin.tick_params(length=0)
    margin.spines["right"].set_visible(False)


def _raise_bottom(ax: Axes, points: float) -> None:
    """Take room from the axes and their colour bars, where no layout will make any."""
    rise = min(points * ax.figure.dpi / 72 / ax.figure.bbox.height, ax.get_position().height / 3)
    for part in [ax, *(image.colorbar.ax for image in ax.images if image.colorbar)]:
        left, bottom, width, height = part.get_position(original=True).bounds
        part.set_position((left, bottom + rise, width, height - rise))
        part.set_in_layout(True)  # a later tight_layout may still place it


def _depth(ax: Axes) -> float:
    """How far the x axis's ticks and label reach below it, in points."""
    box: Any = ax.xaxis.get_tightbbox()
    return (ax.bbox.y0 - box.y0) * 72 / ax.figure.dpi
