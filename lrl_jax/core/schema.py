"""What a result says about itself, kept where xarray carries it through any selection.

A variable's meaning is in its attributes. How each run ended is the coordinate `ending`, so it follows every variable
of the runs. A fact about the grid's points is an attribute of `ending` if it holds for all, and otherwise a coordinate.
"""

import enum
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

Unit = Literal["steps", "episodes"]
FLAGS = ("censored", "non_finite")
IGNORES = "ignores_"
"""Begins the name of the fact that a point gives the same runs all along an axis."""
FACTS = ("score", "curve_length", "finish_line")
PLASTICITY = ("entropy", "weight_norm", "dormant_share", "saturated_share", "effective_rank")


class Ending(enum.IntEnum):
    FINISHED = 0
    OUT_OF_STEPS = 1
    OUT_OF_EPISODES = 2
    NON_FINITE = 3


AT_LIMIT = {"steps": Ending.OUT_OF_STEPS, "episodes": Ending.OUT_OF_EPISODES}


class Meaning(NamedTuple):
    """The defaults describe a user's own metric, of which nothing is known."""

    better: Literal["lower", "higher"] | None = None
    censored_in: Unit | None = None
    """The unit of a count of which an unfinished run gives only a lower bound."""
    least: float = -math.inf
    most: float = math.inf
    statistic: Literal["mean"] | None = None
    """The only statistic that gives what the name stands for."""
    beside: str | None = None
    """A coordinate without which the figure misleads."""

    def declare(self, values: xr.DataArray, name: str) -> xr.DataArray:
        declared = values.rename(name).copy(deep=False)
        self.mark(declared.variable, name)
        return declared

    def mark(self, variable: xr.Variable, name: str) -> None:
        stated = {key: value for key, value in self._asdict().items() if value != self._field_defaults[key]}
        variable.attrs, variable.encoding = {"describes": name} | stated, {"dtype": variable.dtype}

    @classmethod
    def declared_by(cls, values: xr.DataArray) -> "Meaning | None":
        """Attributes outlive arithmetic, which can turn a cost into a score. An encoding outlives only selection."""
        if values.attrs.get("describes") != values.name or not values.encoding:
            return None
        return cls(**{key: values.attrs[key] for key in cls._fields if key in values.attrs})


STEPS, PERFORMANCE = Meaning("lower", "steps", least=0), Meaning("higher", least=0, most=1)
VARIABLES = {
    **dict.fromkeys(("steps", "steps_with_probes", "regret", "episode_steps"), STEPS),
    "episodes": Meaning("lower", "episodes", least=0),
    **dict.fromkeys(("performance", "retention"), PERFORMANCE),
    **dict.fromkeys(("total_steps", "total_episodes", "source_steps", "probe_steps"), Meaning("lower", least=0)),
    **dict.fromkeys(("chain_to_ideal", "chain_residual"), Meaning("lower", least=0)),
    **dict.fromkeys((*FLAGS, "dormant_share", "saturated_share"), Meaning("lower", least=0, most=1)),
    "episode_return": Meaning("higher"),
    **dict.fromkeys(("entropy", "weight_norm"), Meaning(least=0)),  # either can be too high or too low
    "effective_rank": Meaning("higher", least=0),
}


def with_schema(result: xr.Dataset, limit_unit: Unit | xr.DataArray, **facts: Any) -> xr.Dataset:
    """`limit_unit` and each of the `facts` is one value, or a value for each point of the grid."""
    unit = _where_it_varies(xr.DataArray(limit_unit))
    codes = np.where(unit.values == "steps", np.int8(Ending.OUT_OF_STEPS), np.int8(Ending.OUT_OF_EPISODES))
    at_limit = xr.Variable(unit.dims, codes)
    censored, non_finite = (result.variables[flag] for flag in FLAGS)
    ending = (censored * at_limit).where(~non_finite, np.int8(Ending.NON_FINITE))
    ending.attrs = {"flag_values": np.int8(list(Ending)), "flag_meanings": " ".join(Ending.__members__).lower()}
    coords = {"ending": ending}
    for name, given in ({"score": "steps_with_probes" if has_probes(result) else unit} | facts).items():
        value = _where_it_varies(xr.DataArray(given))
        if value.dims:
            coords[name] = value.variable
        elif value.item():
            ending.attrs[name] = int(value) if value.dtype == bool else value.item()
    described = result.assign_coords(coords)
    for name in VARIABLES.keys() & described.data_vars.keys():
        VARIABLES[name].mark(described.variables[name], name)
    return described


def fact(result: xr.Dataset, name: str) -> xr.DataArray | None:
    """A fact that `with_schema` was given, for the points that `result` still holds."""
    if name in result.coords:
        return xr.DataArray(result[name].variable, {dim: result[dim].variable for dim in result[name].dims})
    attrs = result["ending"].attrs if "ending" in result.coords else {}
    return xr.DataArray(attrs[name]) if name in attrs else None


def schema_coordinates(result: xr.Dataset | xr.DataArray) -> list[str]:
    return [name for name in map(str, result.coords) if name in ("ending", *FACTS) or name.startswith(IGNORES)]


def has_probes(result: xr.Dataset) -> bool:
    return "probe_steps" in result and bool(result["probe_steps"].any())


def finish_line_notice(lines: Iterable[tuple[str, str]]) -> str:
    """From pairs of a learner and a finish line of its own: what to tell the reader, or nothing if all are level."""
    by_learner: dict[str, dict[str, None]] = {}
    for learner, line in lines:
        by_learner.setdefault(learner, {})[line or "its own rule"] = None
    sharing: dict[str, list[str]] = {}
    for learner, own in by_learner.items():
        sharing.setdefault(" or ".join(sorted(own)), []).append(learner)
    if len(sharing) < 2:
        return ""
    listed = "; ".join(f"{', '.join(learners)}: {line}" for line, learners in sharing.items())
    return (
        f"The finish lines differ ({listed}), so these figures do not rank the learners. To level them, set one "
        "value for all, such as goals = 50 under [learner], and leave out any learner that lacks that setting."
    )


def _where_it_varies(values: xr.DataArray) -> xr.DataArray:
    constant = [dim for dim in values.dims if (values.variable == values.variable.isel({dim: 0})).all()]
    return values.isel(dict.fromkeys(constant, 0), drop=True) if constant else values
