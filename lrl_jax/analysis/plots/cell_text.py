"""Writing on the cells of an image."""

from collections.abc import Iterable

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.image import AxesImage
from matplotlib.text import Text

from lrl_jax.analysis.plots import room

SQUEEZED_SIZE = 5


class _CellText(Text):
    """Other panels can leave a cell less room than was foreseen. Its text then shrinks, or at last is left out."""

    def draw(self, renderer: RendererBase) -> None:
        size, text = float(self.get_fontsize()), self.get_text()
        cell = np.ptp(self.get_transform().transform([(0, 0), (1, 1)]), axis=0) / renderer.points_to_pixels(1)
        fitting = min(size, size * cell[0] / (room.width(text, size) + 1), cell[1] / (1.1 * (text.count("\n") + 1)))
        if fitting == size:
            super().draw(renderer)
        elif fitting >= SQUEEZED_SIZE:
            self.set_fontsize(fitting)
            super().draw(renderer)
            self.set_fontsize(size)


def write_in_cell(image: AxesImage, row: int, column: int, text: str, scale: float, hatched: bool = False) -> None:
    """Text that stands out from the cell's colour and any hatching, `scale` times the size of other text."""
    red, green, blue, opacity = image.to_rgba(np.ma.asarray(image.get_array())[row : row + 1, column])[0]
    colour = "white" if opacity and 0.3 * red + 0.59 * green + 0.11 * blue < 0.55 else "black"
    backing = {"color": (red, green, blue), "pad": 1, "lw": 0} if hatched else None
    size = scale * rcParams["font.size"]
    image.axes.add_artist(
        _CellText(
            column,
            row,
            text,
            ha="center",
            va="center",
            color=colour,
            size=size,
            bbox=backing,
            clip_on=False,
            in_layout=False,
        )
    )


def hatch(image: AxesImage, where: np.ndarray) -> None:
    if where.any():
        corners = np.argwhere(where)[:, None, ::-1] + np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
        with rc_context({"hatch.linewidth": 0.4}):
            cells = PolyCollection(list(corners), facecolors="none", edgecolors="0.4", linewidths=0.3, hatch="/////")
        image.axes.add_collection(cells, autolim=False)


def fitting_scale(texts: Iterable[str], width: float, height: float) -> float | None:
    """The scale at which all `texts` fit cells of that size in points, or None if they would not be legible."""
    texts, usual = set(texts), rcParams["font.size"]
    widest = max(room.width(text, usual) for text in texts)
    lines = max(text.count("\n") + 1 for text in texts)
    scale = min(0.9, (width - 3) / max(widest, 1), height / (1.25 * lines * usual))
    return scale if scale * usual >= min(room.LEAST_SIZE, 0.9 * usual) else None
