"""What bench_features.py times. Each feature takes `n`, 1 for its usual size and 10 for ten times the job."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lrl_jax
from lrl_jax import analysis
from lrl_jax.analysis import pictures
from lrl_jax.mazes import FAMILIES, RandomMazes, read_maze, write_layout
from lrl_jax.transfer import METHODS

Spec = dict[str, Any]

KINDS = {
    "max_q_init": "q_learning",
    "max_q_values": "q_learning",
    "homing": "q_learning",
    "wary_reptile": "ppo",
    "quick_chain": "reinforce",
    "ideal_chain": "reinforce",
    "vpc": "reinforce",
}


def spec(seeds: int, kind: str = "trace", method: Any = "none", **more: Any) -> Spec:
    family = "moving_goal" if kind == "reinforce" else "random_mazes"
    sections = {"tasks": {"family": family}, "learner": {"kind": kind}, "transfer": {"method": method}}
    return {"seeds": seeds, **more, **{name: table | more.get(name, {}) for name, table in sections.items()}}


def side(usual: int, n: int) -> int:
    """The side of a maze with `n` times the cells."""
    return round(usual * n**0.5)


def rates(count: int) -> list[float]:
    return np.geomspace(0.1, 2, count).tolist()


def maze_files(count: int, size: int = 12) -> str:
    folder = Path(f"mazes_{count}_{size}")
    folder.mkdir(exist_ok=True)
    mazes = RandomMazes(size=size).mazes(range(count))
    for number in range(count):
        write_layout(mazes[number], folder / f"{number}.txt")
    return str(folder)


def sweeps(n: int) -> dict[str, Callable[[], Spec]]:
    table: dict[str, Callable[[], Spec]] = {}
    for kind in ("trace", "reinforce", "q_learning"):
        table[f"{kind}, few seeds"] = partial(spec, n, kind)
        table[f"{kind}, many seeds"] = partial(spec, 10_000 * n, kind)
        table[f"{kind}, curves"] = partial(spec, 3000 * n, kind, record=["curves"])
    for name in FAMILIES.keys() - {"files"}:
        table[f"family {name}"] = partial(spec, 1000 * n, tasks={"family": name})
    for name in METHODS:
        table[f"method {name}"] = partial(
            spec, (8 if KINDS.get(name) == "ppo" else 300) * n, KINDS.get(name, "trace"), name
        )
    for name in ("none", "both_biases", "recommended"):
        table[f"lifetime, {name}"] = partial(spec, 1000, method=name, lifetime={"length": 30 * n})
    return dict(sorted(table.items())) | {
        "method vpc, trace": partial(spec, 300 * n, method="vpc"),
        "ppo": partial(spec, 64 * n, "ppo"),
        "ppo, redo": partial(spec, 64 * n, "ppo", learner={"remedy": "redo"}),
        "ppo, plasticity": partial(spec, 64 * n, "ppo", record=["plasticity"]),
        "footprints": partial(spec, 3000 * n, learner={"footprints": 8}),
        "sideways slip": partial(spec, 3000 * n, tasks={"sideways_slip": 0.3}),
        "goal anew": partial(spec, 3000 * n, tasks={"goal": "random"}),
        "lifetime, schedule": partial(
            spec, 200, "q_learning", "recommended", tasks={"schedule": ["7-7", "0-7"]}, lifetime={"length": 30 * n}
        ),
        "side 5": partial(spec, 20_000 * n, tasks={"size": 5}),
        "side 63 to 200, trace": partial(spec, 64, tasks={"size": side(63, n)}),
        "side 20 to 63, q_learning": partial(spec, 256, "q_learning", tasks={"size": side(20, n)}),
        "side 10 to 32, reinforce": partial(spec, 128, "reinforce", tasks={"size": side(10, n)}),
        "grid": partial(
            spec, 100, method="both_biases", learner={"learning_rate": rates(10 * n)}, transfer={"epsilon": rates(10)}
        ),
        "sources": partial(spec, 500, method="both_biases", tasks={"sources": 10 * n}),
        "targets": partial(spec, 1000, tasks={"targets": 10 * n}),
        "repeats": partial(spec, 1000, repeats=10 * n),
        "goals, curves": partial(spec, 3000, learner={"goals": 50 * n, "budget": 250 * n}, record=["curves"]),
        "chain length": partial(spec, 64, "reinforce", "vpc", tasks={"source_goals": ["1-1", "6-6", "1-6", "6-1"] * n}),
        "lifetime, one seed": partial(spec, 1, method="recommended", lifetime={"length": 100 * n}),
        "lifetime, adaptive": partial(
            spec, 200, method="both_biases", lifetime={"length": 30 * n, "renewal": "adaptive"}
        ),
        "lifetime, retention": partial(spec, 30 * n, lifetime={"length": 30}, record=["retention"]),
        "files": lambda: spec(100, tasks={"family": "files", "targets": maze_files(20 * n)}),
    }


def analyses(n: int) -> dict[str, Callable[[], Callable[[], Any]]]:
    """Each gives the call to time, once its input is ready."""
    pair, grid = (
        ["none", "both_biases"],
        {"learner": {"learning_rate": rates(5 * n)}, "transfer": {"epsilon": rates(5)}},
    )
    inputs = {
        "curves": spec(5000 * n, method=pair, record=["curves"]),
        "grid": spec(200, method="both_biases", **grid),
        "life": spec(50 * n, method=pair, lifetime={"length": 20}, record=["retention"]),
    }

    def on(name: str, function: Callable[..., Any], *arguments: Any) -> Callable[[], Callable[[], Any]]:
        return lambda: partial(function, lrl_jax.run(inputs[name], f"{name}_{n}"), *arguments)

    def maze_file() -> Path:
        return Path(maze_files(1, side(160, n))) / "0.txt"

    table = {"load": on("curves", lambda _: lrl_jax.load(f"curves_{n}"))}
    for name, functions in {
        "curves": "summarise survival_curve restricted_mean jumpstart forward_transfer total_regret plot_comparison "
        "plot_learning_curves plot_survival",
        "grid": "summarise plot_heat_map",
        "life": "forgetting plot_lifetime",
    }.items():
        table |= {f"{function}, {name}": on(name, getattr(analysis, function)) for function in functions.split()}
    return table | {
        "compare": on("curves", analysis.compare, *pair),
        "time_to_threshold": on("curves", analysis.time_to_threshold, 0.5, 5),
        "choose_best": on("grid", analysis.choose_best, ["learning_rate", "epsilon"]),
        "plot_performance_matrix": on("life", lambda life: analysis.plot_performance_matrix(life.isel(transfer=0))),
        "summary_table": on("grid", analysis.summary_table, "learning_rate", "epsilon"),
        "plot_sensitivity": on("grid", analysis.plot_sensitivity, "learning_rate"),
        **{f"export {end}": on("curves", analysis.export, f"runs.{end}") for end in ("csv", "parquet")},
        **{f"report, {name}": on(name, analysis.sweep_report, "report.html") for name in inputs},
        "read_maze": lambda: partial(read_maze, maze_file()),
        "plot_maze": lambda: partial(pictures.plot_maze, read_maze(maze_file())),
    }
