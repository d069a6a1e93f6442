"""The pictures of a lifetime's readings of plasticity."""

from collections.abc import Iterator

import xarray as xr
from matplotlib.figure import Figure

from lrl_jax.analysis import labels
from lrl_jax.analysis.plots import charts
from lrl_jax.analysis.report.page import Picture
from lrl_jax.analysis.selection import stored_json

CAPTIONS = {
    "entropy": "The policy's entropy in nats, averaged over the maze's cells. Near 0, the agent no longer explores.",
    "weight_norm": "The Euclidean norm of all the weights. As it grows, each step of learning changes less.",
    "dormant_share": "The share of hidden units that are nearly silent beside the rest of their layer.",
    "saturated_share": "The share of hidden units that rest near ±1, where little gradient passes.",
    "effective_rank": "The effective rank of the last hidden layer: how many directions its outputs use.",
}


def plasticity_pictures(runs: xr.Dataset, by: str | None, notes: str = "") -> Iterator[Picture]:
    """One for each reading, with a line for each value of `by` that has it. A constant is only stated."""
    if "plasticity" not in stored_json(runs, "spec").get("record", ()):
        return
    recorded = [name for name in CAPTIONS if name in runs and runs[name].notnull().any()]
    varying = [name for name in recorded if runs[name].min() < runs[name].max()]
    for name in varying:
        read = runs if by is None else runs.sel({by: runs[name].dropna(by, how="all")[by].values})
        figure = Figure(figsize=(6, 4), layout="constrained")
        is_share = name.endswith("_share")  # of a few units, so its median would jump
        ax = charts.plot_lifetime(read, by, name, "mean" if is_share else "median", ax=figure.add_subplot())
        if is_share:
            ax.set(yscale="linear", ylim=(-0.02, 1.02))
        constant = [other for other in recorded if other not in varying and name == varying[-1]]
        stated = (
            f" Not drawn: {other}, which is always {labels.number(runs[other].max().item())}." for other in constant
        )
        yield Picture.of(figure, f"{CAPTIONS[name]} It is read at the end of each task.{notes}{''.join(stated)}")
