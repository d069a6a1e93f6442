"""`recommended` beside `none` in every generated family, at its defaults and with one thing changed at a time.

A cell is the greatest of four ratios: mean steps and mean regret, over `none`'s at its default rate and at a rate tuned
on other seeds, with any probes. In brackets is its final performance, less the better of `none`'s two.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

import lrl_jax
from lrl_jax.learners import LEARNERS

FIRST_TUNING_SEED, LIFE, LAST_EPISODES = 4 * 10**9, 40, 20
FAMILIES: dict[str, dict[str, Any]] = {
    "random_mazes": {},
    "perfect_mazes": {},
    "rooms": {},
    "moving_goal": {},
    "drifting_goal": {},
    "switching_goal": {"period": 10},
    "growing_mazes": {"period": 10},
}
IN_LIVES = "drifting_goal", "switching_goal", "growing_mazes"
CHANGES: dict[str, dict[str, Any]] = {
    "default": {},
    "pits": {"pit_density": 0.05},
    "slip": {"slip": 0.1},
    "4 moves": {"moves": 4},
    "step reward": {"step_reward": -0.01},
    "goal anew": {"goal": "random"},
    "2 sources": {"sources": 2},
    "100 sources": {"sources": 100},
}


class Trial(NamedTuple):
    rates: list[float]
    seeds: int
    """Lives have as many tasks in all, in two lives or more."""
    settings: dict[str, Any]


TRIALS = {
    "trace": Trial([0.06, 0.125, 0.25, 0.5, 1, 2], 1600, {}),
    "q_learning": Trial([0.2, 0.35, 0.5, 0.7, 1], 800, {}),
    "reinforce": Trial([0.01, 0.02, 0.04], 80, {"stop_when_learned": False}),
    "ppo": Trial([0.002, 0.004, 0.008], 80, {}),
}


def tasks_of(family: str, change: dict[str, Any]) -> dict[str, Any] | None:
    """None where the change has no meaning."""
    tasks = {"family": family} | FAMILIES[family] | change
    if family == "moving_goal" and "sources" in tasks:
        tasks["source_goals"] = ["random"] * tasks.pop("sources")
    has_no_meaning = {"sources"} if family in IN_LIVES else set()
    has_no_meaning |= {"goal"} if family in ("drifting_goal", "switching_goal") else set()
    has_no_meaning |= {"moves", "pit_density"} if family == "moving_goal" else set()  # it has both already
    return None if has_no_meaning & change.keys() else tasks


def figures(result: xr.Dataset) -> xr.DataArray:
    runs = [dim for dim in ("seed", "task") if dim in result.dims]
    found = [(result[name] + result.get("probe_steps", 0)).mean(runs) for name in ("steps", "regret")]
    if "performance" in result:
        is_last = result.episode > result.performance.count("episode") - LAST_EPISODES
        found.append(result.performance.where(is_last).mean("episode").fillna(0).mean(runs))
    return xr.concat([each.reset_coords(drop=True) for each in found], "figure")


def cell(kind: str, tasks: dict[str, Any], out: Path, scale: float) -> tuple[float, float]:
    rates, seeds, settings = TRIALS[kind]
    life = {"lifetime": {"length": LIFE}} if tasks["family"] in IN_LIVES else {}
    count = max(2, round(seeds * scale) // (LIFE if life else 1))

    def run(name: str, method: str, rate: Any, first_seed: int = 0) -> np.ndarray:
        learner = {"kind": kind, "learning_rate": rate} | ({} if first_seed else settings)
        spec = {"seeds": range(first_seed, first_seed + count), "tasks": tasks, "learner": learner} | life
        spec |= {"transfer": {"method": method}, "record": [] if first_seed else ["curves"]}
        return figures(lrl_jax.run(spec, out / name)).values

    default = LEARNERS[kind].learning_rate
    tuned = rates[run("tuning", "none", rates, FIRST_TUNING_SEED)[0].argmin()]
    scratch, ours = run("none", "none", sorted({default, tuned})), run("recommended", "recommended", default)
    return (ours[:2, None] / scratch[:2]).max(), ours[2] - scratch[2].max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(TRIALS))
    parser.add_argument("--out", type=Path, default=Path("results/recommended"), help="it resumes from here")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the seeds")
    given = parser.parse_args()
    for kind in given.kinds:
        print(f"\n| `{kind}` | " + " | ".join(CHANGES) + " |\n|" + "---|" * (1 + len(CHANGES)))
        for family in FAMILIES:
            cells = []
            for name, change in CHANGES.items():
                tasks = tasks_of(family, change)
                if tasks is None:
                    cells.append("–")
                else:
                    ratio, gain = cell(kind, tasks, given.out / kind / family / name, given.scale)
                    cells.append(f"{ratio:.2f} ({gain:+.2f})")
            print(f"| `{family}` | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
