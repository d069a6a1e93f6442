"""Time each learner, method, family and analysis through the public API: the first call, then the second."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

import lrl_jax
from lrl_jax import analysis
from lrl_jax.mazes import FAMILIES, Layout, RandomMazes, read_maze, write_layout
from lrl_jax.transfer import METHODS

Feature = tuple[str, Callable[[], Any]]


def spec(seeds: int, kind: str = "trace", method: Any = "none", tasks: Any = None, **options: Any) -> dict[str, Any]:
    family = "moving_goal" if kind == "reinforce" else "random_mazes"
    sections = {"tasks": {"family": family, **(tasks or {})}, "learner": {"kind": kind}, "transfer": {"method": method}}
    return {"seeds": seeds, **sections, **options}


def specs() -> Iterator[tuple[str, dict[str, Any]]]:
    for kind in ("trace", "reinforce", "q_learning"):
        yield from ((f"{kind}, {seeds:,} seeds", spec(seeds, kind)) for seeds in (1, 10, 100_000))
    yield "trace, 100,000 seeds, curves", spec(100_000, record=["curves"])
    yield from (
        (f"size {size}, {seeds} seeds", spec(seeds, tasks={"size": size}))
        for size, seeds in [(5, 20_000), (50, 300), (200, 16)]
    )
    yield "size 50, q_learning", spec(300, "q_learning", tasks={"size": 50})
    yield "size 20, reinforce", spec(100, "reinforce", tasks={"size": 20})
    yield from ((f"family {name}", spec(5000, tasks={"family": name})) for name in FAMILIES if name != "files")
    kinds = {"max_q_init": "q_learning", "quick_chain": "reinforce", "ideal_chain": "reinforce", "vpc": "reinforce"}
    yield from ((f"method {name}", spec(1000, kinds.get(name, "trace"), name)) for name in METHODS)
    yield "method vpc, trace", spec(1000, method="vpc")
    for method in ("none", "both_biases", "recommended"):
        yield f"lifetime of 300, {method}", spec(1000, method=method, lifetime={"length": 300})
    yield "lifetime of 30, retention", spec(100, lifetime={"length": 30}, record=["retention"])


def analyses(folder: Path) -> Iterator[Feature]:
    result = lrl_jax.run(spec(20_000, method=["none", "both_biases"], record=["curves"]), folder)
    yield "load", partial(lrl_jax.load, folder)
    for name in (
        "summarise",
        "survival_curve",
        "jumpstart",
        "forward_transfer",
        "plot_comparison",
        "plot_learning_curves",
        "plot_survival",
    ):
        yield name, partial(getattr(analysis, name), result)
    yield "compare", partial(analysis.compare, result, "both_biases", "none")
    yield from (
        (f"export {end}", partial(analysis.export, result, folder / f"runs.{end}")) for end in ("csv", "parquet")
    )
    yield "sweep_report", partial(analysis.sweep_report, result, folder / "report.html")
    for size in (5, 512):
        write_layout(Layout.from_maze(RandomMazes(size=size).maze()), folder / "maze.txt")
        yield f"read and solve {size}×{size}", partial(read_maze, folder / "maze.txt")


def report(name: str, call: Callable[[], Any]) -> None:
    seconds = []
    for _ in range(2):
        began, result = time.perf_counter(), call()
        seconds.append(time.perf_counter() - began)
        plt.close("all")
    counted = [name for name in ("total_steps", "source_steps", "probe_steps") if hasattr(result, name)]
    steps = sum(int(result[name].sum()) for name in counted) if name not in ("load", "method meta_prior") else 0
    print(
        f"| {name} | {seconds[0]:.2f} | {seconds[1]:.3f} | {f'{steps / seconds[1] / 1e6:.1f}' if steps else ''} |",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="*", default=[""], help="time the runs whose names contain one of these")
wanted = parser.parse_args().only
lrl_jax.use_all_cores()
print("| Feature | First call, s | Second call, s | Million steps a second |\n|---|---|---|---|")
for name, each in specs():
    if any(part in name for part in wanted):
        report(name, partial(lrl_jax.run, each))
if any(part in "analysis" for part in wanted):
    with tempfile.TemporaryDirectory() as folder:
        for feature in analyses(Path(folder)):
            report(*feature)
