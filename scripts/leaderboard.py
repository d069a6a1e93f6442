"""Every method on every family, each given six settings to choose from on seeds that are not reported."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

import lrl_jax
from lrl_jax import analysis
from lrl_jax.transfer import METHODS

FIRST_TUNING_SEED = 4 * 10**9
KNOBS: dict[str, dict[str, list]] = {  # a method with one tries it at three learning rates; the others try six
    "vpc": {"chain_ratio": ["1/t", 0.5]},
    "shrink_and_perturb": {"shrink": [0.2, 0.6]},
    "reptile": {"meta_rate": [0.05, 0.3]},
    "l2": {"stiffness": [0.003, 0.1]},
    "ewc": {"stiffness": [0.03, 1.0]},
    "sharpened_bias": {"recency": [0.1, 0.5]},
}
SET_THEIR_OWN_RATE = ("recommended", "meta_prior")


class Column(NamedTuple):
    tasks: dict[str, Any]
    learner: dict[str, Any]
    rates: np.ndarray
    seeds: int
    lifetime: dict[str, Any] | None = None


TRACE = {"kind": "trace", "source_learning_rate": 0.25}, 0.08 * 2.0 ** np.arange(6)
REINFORCE = {"kind": "reinforce", "source_learning_rate": 0.01}, 0.005 * 1.8 ** np.arange(6)
TABLE = {"kind": "q_learning", "source_learning_rate": 0.5}, 1.8 ** -np.arange(6.0)[::-1]
LIFE = {"length": 40}
COLUMNS = {
    "random": Column({"family": "random_mazes"}, *TRACE, 1000),
    "perfect": Column({"family": "perfect_mazes"}, *TRACE, 1000),
    "rooms": Column({"family": "rooms"}, *TRACE, 1000),
    "drifting": Column({"family": "drifting_goal"}, *TRACE, 32, LIFE),
    "switching": Column({"family": "switching_goal", "period": 10}, *TRACE, 32, LIFE),
    "growing": Column({"family": "growing_mazes", "size": 11, "period": 10}, *TRACE, 32, LIFE),
    "moving goal, REINFORCE": Column({"family": "moving_goal", "goal": "random"}, *REINFORCE, 200),
    "moving goal, Q-learning": Column({"family": "moving_goal", "goal": "random"}, *TABLE, 400),
}


def costs(column: Column, seeds: range, method: str, learning_rate: Any, **knobs: Any) -> xr.Dataset:
    spec = {
        "seeds": seeds,
        "tasks": column.tasks,
        "learner": {**column.learner, "learning_rate": learning_rate},
        "transfer": {"method": method, **knobs},
    }
    result = lrl_jax.run(spec | ({"lifetime": column.lifetime} if column.lifetime else {}))
    return result.assign(steps=result.steps + result.get("probe_steps", 0))


def cell(column: Column, method: str) -> str:
    knobs = KNOBS.get(method, {})
    seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + column.seeds // 2)
    sets_own_rate = method in SET_THEIR_OWN_RATE and column.learner["kind"] != "q_learning"
    rates = column.rates[2:3] if sets_own_rate else column.rates[1::2] if knobs else column.rates
    try:
        tried = costs(column, seeds, method, rates, **knobs).steps
    except lrl_jax.InputError:
        return "–"
    means = tried.mean([dim for dim in ("seed", "task") if dim in tried.dims])
    best = {axis: ({"learning_rate": rates} | knobs)[axis][int(index)] for axis, index in means.argmin(...).items()}
    result = costs(column, range(column.seeds), method, **best)
    mean, median = (analysis.summarise(result, statistic=statistic) for statistic in ("mean", "median"))
    middle = "undefined" if median.undefined else f"{median.estimate:,.0f}"
    return f"{mean.estimate:,.0f} ({mean.low:,.0f}–{mean.high:,.0f})<br>{middle}; {mean.censored + mean.non_finite:.1%}"


lrl_jax.use_all_cores()
print("| Method | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
for method in METHODS:
    print(f"| `{method}` | " + " | ".join(cell(column, method) for column in COLUMNS.values()) + " |", flush=True)
