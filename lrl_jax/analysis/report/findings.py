"""A sweep's findings in words, computed from its runs."""

import itertools
import math

import numpy as np
import xarray as xr

from lrl_jax.analysis import labels, results
from lrl_jax.analysis.report.outline import CONTROL, Outline
from lrl_jax.analysis.report.page import Finding
from lrl_jax.analysis.statistics import compare, summarise, tune

MOST_CONDITIONS = 6


def sweep_findings(outline: Outline) -> list[Finding]:
    """One finding for each of the first conditions, then one on the runs that did not finish."""
    sizes = [outline.result.sizes[axis] for axis in outline.conditions]
    findings = []
    for position in itertools.islice(np.ndindex(*sizes), MOST_CONDITIONS):
        scores = outline.scores.isel(dict(zip(outline.conditions, position, strict=True)))
        headline, detail = _best(outline, scores) if outline.choices else _level(outline, scores)
        condition = labels.setting(scores, outline.conditions)
        findings.append(
            Finding(f"With {condition}: {headline[0].lower()}{headline[1:]}" if condition else headline, detail)
        )
    if math.prod(sizes) > MOST_CONDITIONS:
        more = labels.count(math.prod(sizes) - MOST_CONDITIONS, "more condition")
        findings.append(Finding(f"See the tables for {more}."))
    return findings + _unfinished(outline)


def _level(outline: Outline, scores: xr.Dataset) -> tuple[str, str]:
    median, mean = (summarise(scores, outline.variable, statistic) for statistic in ("median", "mean"))
    if median["undefined"]:
        headline = f"The median is undefined: {labels.percent(_unfinished_share(median))} of runs did not finish."
    else:
        headline = f"Learning takes {_median_phrase(outline, median)}."
    kind = "mean, with unfinished runs scored at their limit," if mean["restricted"] else "mean"
    single = " One seed gives no interval." if outline.seeds == 1 else ""
    return headline, " ".join([f"The {kind} is {_figure(mean)}.{single}", *_probes(scores)])


def _best(outline: Outline, scores: xr.Dataset) -> tuple[str, str]:
    if outline.seeds == 1:
        medians = summarise(scores, outline.variable)["estimate"].fillna(np.inf)
        lowest = summarise(scores.isel(medians.argmin(outline.choices)), outline.variable)  # type: ignore[arg-type]
        detail = (
            f"Its lowest figure is {_figure(lowest)} {outline.variable}, for {labels.setting(lowest, outline.choices)}."
        )
        return "One seed cannot show which setting is best.", "No setting finished." if lowest["undefined"] else detail
    best = tune(scores, outline.choices, outline.variable)
    summary, held_out = summarise(best, outline.variable), best.sizes["seed"]
    name = labels.setting(best, _axes_that_matter(outline, scores, best))
    split = (
        f"It was chosen on {labels.count(outline.seeds - held_out, 'seed')} and is reported on the other {held_out:,}."
    )
    if summary["undefined"]:
        failed = labels.percent(_unfinished_share(summary))
        headline = f"No setting is reliably best: even for {name}, {failed} of runs did not finish."
        return headline, f"Its median is undefined. {split}"
    sentences = [_against_control(outline, scores, best)] if outline.has_control else []
    if _unfinished_share(summary):
        sentences.append(f"{labels.percent(_unfinished_share(summary))} of its runs did not finish.")
    sentences += _probes(best)
    return f"The best setting is {name}, with {_median_phrase(outline, summary)}.", " ".join([*sentences, split])


def _against_control(outline: Outline, scores: xr.Dataset, best: xr.Dataset) -> str:
    if best["method"].item() == CONTROL:
        return "No transfer method did better than learning from scratch on the seeds that chose it."
    control = scores.sel({"method": CONTROL})
    if outline.tunable:
        control = tune(control, outline.tunable, outline.variable)
    control = control.isel(seed=slice(-best.sizes["seed"], None))
    pair = xr.concat([runs.reset_coords(drop=True) for runs in (best, control)], "side", data_vars="all")
    paired = compare(pair.assign_coords(side=["best", "control"]), "best", "control", "side", outline.variable)
    axes = [axis for axis in _axes_that_matter(outline, scores, control) if axis != "method"]
    name = "learning from scratch" + (f" at its best ({labels.setting(control, axes)})" if axes else "")
    wins = f"It wins {labels.percent(paired['probability_of_improvement'].item())} of paired runs"
    if paired["ratio"].isnull():
        return f"{wins} against {name}, whose median is undefined."
    doubt = "" if paired["ratio_high"] < 1 else " The interval does not show that it is faster."
    return f"That is {_figure(paired, 'ratio')} times the {outline.variable} of {name}. {wins}.{doubt}"


def _axes_that_matter(outline: Outline, scores: xr.Dataset, chosen: xr.Dataset) -> list[str]:
    """The choices, less those that the chosen method ignores and so repeats its result along."""

    def matters(axis: str) -> bool:
        along = scores[outline.variable].sel(
            {other: chosen[other].item() for other in outline.choices if other != axis}
        )
        return bool((along != along.isel({axis: 0}, drop=True)).any())

    return [axis for axis in outline.choices if axis == "method" or matters(axis)] or outline.choices


def _probes(scores: xr.Dataset) -> list[str]:
    spent = scores["probe_steps"].mean().item() if "probe_steps" in scores else 0
    return [f"These figures leave out its probe runs, a mean of {labels.number(spent)} steps a task."] if spent else []


def _unfinished(outline: Outline) -> list[Finding]:
    censored, non_finite = (results.flag(outline.result, name) for name in results.FLAGS)
    findings = []
    if censored.any():
        undefined = int(np.isinf(outline.medians).sum())
        detail = "They rank last in a median, and enter a mean at their limit, which makes it a lower bound."
        if undefined and outline.axes:
            detail += f" The median is undefined for {undefined:,} of {labels.count(outline.medians.size, 'setting')}."
        findings.append(Finding(f"{labels.percent(censored.mean().item())} of all runs were censored.", detail))
    if non_finite.any():
        headline = f"The weights became non-finite in {labels.count(int(non_finite.sum()), 'run')}."
        findings.append(Finding(headline, "They count as never finishing, apart from the censored runs."))
    return findings


def _median_phrase(outline: Outline, summary: xr.Dataset) -> str:
    unit = outline.variable + (" a task" if "task" in outline.result.dims else "")
    span = labels.span(summary["low"].item(), summary["high"].item())
    return f"a median of {labels.number(summary['estimate'].item())} {unit}" + (
        f" (95% interval {span})" if span else ""
    )


def _figure(summary: xr.Dataset, name: str = "estimate") -> str:
    prefix = "" if name == "estimate" else f"{name}_"
    span = labels.span(summary[f"{prefix}low"].item(), summary[f"{prefix}high"].item())
    return labels.number(summary[name].item()) + (f" ({span})" if span else "")


def _unfinished_share(summary: xr.Dataset) -> float:
    return (summary["censored"] + summary["non_finite"]).item()
