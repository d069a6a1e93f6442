"""A sweep's findings in words, computed from its runs."""

import math

import numpy as np
import xarray as xr

from lrl_jax.analysis import finish_lines, labels, results
from lrl_jax.analysis.report.outline import CONTROL, EXTRA_COSTS, MOST_PROBLEMS, Outline
from lrl_jax.analysis.report.page import Finding
from lrl_jax.analysis.statistics.comparison import compare
from lrl_jax.analysis.statistics.intervals import FEWEST_SEEDS
from lrl_jax.analysis.statistics.summary import summarise
from lrl_jax.analysis.statistics.tuning import at_edge, best_point, tune
from lrl_jax.core.schema import FLAGS, has_probes


def sweep_findings(outline: Outline) -> list[Finding]:
    """One finding for each of the first conditions, then one on the runs that did not finish."""
    sizes = [outline.result.sizes[axis] for axis in outline.conditions]
    uneven = finish_lines.notice(outline.result)
    findings = [Finding("No learner is called best, since they stop at different points.", uneven)] if uneven else []
    for problem in outline.problems:
        scores = outline.scores.isel(problem)
        headline, detail = _best(outline, scores) if outline.choices else _level(outline, scores)
        condition = labels.setting(scores, outline.conditions)
        findings.append(
            Finding(f"With {condition}: {headline[0].lower()}{headline[1:]}" if condition else headline, detail)
        )
    if math.prod(sizes) > MOST_PROBLEMS:
        more = labels.counted(math.prod(sizes) - MOST_PROBLEMS, "more condition")
        findings.append(Finding(f"See the tables for {more}."))
    split = outline.named[1:]
    if (count := math.prod(outline.result.sizes[axis] for axis in split)) > MOST_PROBLEMS:
        drawn = (
            f"Only the first {MOST_PROBLEMS} of the {count:,} values of {labels.listed(split)} have their own pictures."
        )
        findings.append(Finding(drawn, "See the tables for the others."))
    return findings + _unfinished(outline)


def _level(outline: Outline, scores: xr.Dataset) -> tuple[str, str]:
    median = summarise(scores, outline.variable)
    if median["undefined"]:
        headline = f"The median is undefined: {labels.percent(_unfinished_share(median))} of runs did not finish."
    else:
        headline = f"Learning takes {_median_phrase(outline, median)}."
    few = f" An interval needs {FEWEST_SEEDS} seeds." if outline.seeds < FEWEST_SEEDS else ""
    seeds = f" These figures are of {labels.counted(outline.seeds, 'seed')}."
    return headline, " ".join([_mean_sentence(outline, scores) + seeds + few, *_extra_costs(outline, scores)])


def _mean_sentence(outline: Outline, scores: xr.Dataset) -> str:
    mean = summarise(scores, outline.variable, "mean")
    if mean["undefined"]:
        return f"The mean is undefined, since some runs did not finish and reached no limit in {_unit(outline)}."
    kind = "mean, with unfinished runs scored at their limit," if mean["restricted"] else "mean"
    return f"The {kind} is {_figure(mean)}."


def _best(outline: Outline, scores: xr.Dataset) -> tuple[str, str]:
    if outline.seeds == 1:
        only = scores.isel(best_point(scores, outline.choices, outline.variable))
        lowest, axes = summarise(only, outline.variable), _axes_that_matter(outline, only) or outline.choices
        detail = f"Its lowest figure is {_figure(lowest)} {outline.score}, for {labels.setting(lowest, axes)}."
        return "One seed cannot show which setting is best.", "No setting finished." if lowest["undefined"] else detail
    best = tune(scores, outline.choices, outline.variable)
    summary, held_out = summarise(best, outline.variable), best.sizes["seed"]
    name = labels.setting(best, _axes_that_matter(outline, best) or outline.choices)
    chosen_on = labels.counted(outline.seeds - held_out, "seed")
    split = f"It was chosen by the mean on {chosen_on} and is reported on the other {held_out:,}."
    if held_out < FEWEST_SEEDS:
        split += f" That leaves too few for an interval, which needs {FEWEST_SEEDS}: run {2 * FEWEST_SEEDS} or more."
    if summary["undefined"]:
        failed = labels.percent(_unfinished_share(summary))
        headline = f"No setting is reliably best: even for {name}, {failed} of runs did not finish."
        return headline, f"Its median is undefined. {split}"
    comparison, caveats = _against_control(outline, scores, best) if outline.has_control else ("", [])
    sentences = list(filter(None, [_mean_sentence(outline, best), comparison]))
    if _unfinished_share(summary):
        sentences.append(f"{labels.percent(_unfinished_share(summary))} of its runs did not finish.")
    sentences += [*_extra_costs(outline, best), split, *_edges(outline, scores, best, "Its")]
    sentences += [*caveats, *_rivals_probes(outline, scores, best)]
    return f"The best setting is {name}, with {_median_phrase(outline, summary)}.", " ".join(sentences)


def _against_control(outline: Outline, scores: xr.Dataset, best: xr.Dataset) -> tuple[str, list[str]]:
    """The comparison, and any warnings about how the control was tuned."""
    if best["transfer"].item() == CONTROL:
        return "No transfer method did better than learning from scratch on the seeds that chose it.", []
    control = scores.sel(transfer=CONTROL)
    if outline.tunable:
        control = tune(control, outline.tunable, outline.variable)
    control = control.isel(seed=slice(-best.sizes["seed"], None))
    sides = [runs.drop_vars(set(runs.coords) - {*runs.dims, "ending"}) for runs in (best, control)]
    pair = xr.concat(sides, "side", data_vars="all", coords="all").assign_coords(side=["best", "control"])
    paired = compare(pair, "best", "control", "side", outline.variable, "mean")
    axes = [axis for axis in _axes_that_matter(outline, control) if axis != "transfer"]
    name = "learning from scratch" + (f" at its best ({labels.setting(control, axes)})" if axes else "")
    wins = f"Its runs win {labels.percent(paired['probability_of_improvement'].item())} of all pairings"
    if edges := _edges(outline, scores, control, "The control's"):
        edges.append("That may flatter the comparison.")
    if paired["ratio"].isnull():
        return f"{wins} against {name}; unfinished runs leave the ratio of their means undefined.", edges
    doubt = "" if paired["ratio_high"] < 1 else " These seeds do not show that its mean is lower."
    if paired["ratio_high"].isnull():
        doubt = " Too few seeds are left to give that ratio an interval, so it is untested."
    return f"That is {_figure(paired, 'ratio')} times the mean {_unit(outline)} of {name}. {wins}.{doubt}", edges


def _edges(outline: Outline, scores: xr.Dataset, chosen: xr.Dataset, whose: str) -> list[str]:
    """A warning for each numeric setting whose best value may lie beyond the grid."""
    return [
        f"{whose} {labels.setting(chosen, [axis])} is at the edge of the values tried, so a better one may lie beyond."
        for axis in _axes_that_matter(outline, chosen)
        if at_edge(scores[axis], chosen[axis])
    ]


def _axes_that_matter(outline: Outline, chosen: xr.Dataset) -> list[str]:
    """The choices, less those that the chosen point ignores."""
    return [axis for axis in outline.choices if not outline.ignored(axis, chosen)]


def _extra_costs(outline: Outline, scores: xr.Dataset) -> list[str]:
    sources, probes = (scores[name].mean().item() if name in scores else 0 for name in EXTRA_COSTS)
    sentences = []
    if probes:
        verb = "include" if outline.variable == "steps_with_probes" else "leave out"
        sentences.append(f"These figures {verb} its probe runs, a mean of {labels.number(probes)} steps a task.")
    if sources:
        sentences.append(f"Its sources took a mean of {labels.number(sources)} steps, which these figures leave out.")
    return sentences


def _rivals_probes(outline: Outline, scores: xr.Dataset, best: xr.Dataset) -> list[str]:
    """Probes can be the very reason that a method without them is best."""
    if outline.variable != "steps_with_probes" or "transfer" not in outline.choices or has_probes(best):
        return []
    spent = scores["probe_steps"].mean([axis for axis in scores["probe_steps"].dims if axis != "transfer"])
    return [
        f"The figures of {method} include its probe runs, a mean of {labels.number(steps)} steps a task."
        for method, steps in spent.to_series().items()
        if steps
    ]


def _unfinished(outline: Outline) -> list[Finding]:
    censored, non_finite = (results.flag(outline.result, name) for name in FLAGS)
    findings = []
    if censored.any():
        undefined = int((np.isinf(outline.medians) & outline.distinct).sum())
        detail = "They rank last in a median, and enter a mean at their limit, which makes it a lower bound."
        if undefined and outline.axes:
            settings = labels.counted(int(outline.distinct.sum()), "setting")
            detail += f" The median is undefined for {undefined:,} of {settings}."
        share = outline.number_of_runs(censored) / outline.number_of_runs()
        findings.append(Finding(f"{labels.percent(share)} of all runs were censored.", detail))
    if non_finite.any():
        headline = f"The weights became non-finite in {labels.counted(outline.number_of_runs(non_finite), 'run')}."
        findings.append(Finding(headline, "They rank last in a median, and leave a mean undefined."))
    return findings


def _unit(outline: Outline) -> str:
    return outline.variable.removesuffix("_with_probes")


def _median_phrase(outline: Outline, summary: xr.Dataset) -> str:
    unit = _unit(outline) + (" a task" if "task" in outline.result.dims else "")
    unit += ", counting probes" if outline.variable == "steps_with_probes" else ""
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
