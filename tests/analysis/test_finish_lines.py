"""Learners that stop at different points are never ranked, and the reader is told."""

import warnings

import pytest
from rich.console import Console

import lrl_jax
from lrl_jax import analysis
from lrl_jax.analysis.finish_lines import FinishLineWarning, warn_once
from lrl_jax.sweep import running
from lrl_jax.sweep.outcomes import Outcomes

pytestmark = pytest.mark.filterwarnings("ignore:The finish lines differ")
KINDS = ["q_learning", "trace", "ppo"]
DIFFER = "The finish lines differ (q_learning, trace: goals 50; ppo: goals 200)"


@pytest.fixture
def uneven(make_result):
    result = make_result(12, kind=KINDS, transfer=["none", "vpc"], curves=3, limit=10**6)
    return result.assign_coords(finish_line=("kind", ["goals 50", "goals 50", "goals 200"]))


def warned(call, *arguments, **options):
    warn_once.cache_clear()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments, **options)
    return sum(each.category is FinishLineWarning for each in caught)


def test_a_sweep_knows_its_finish_lines(maze_spec, tmp_path):
    learner = {"kind": ["trace", "reinforce"], "goals": 5, "max_episodes": 20}
    spec = lrl_jax.read_spec(maze_spec(seeds=2, tasks={"size": 5, "moves": 4}, learner=learner))
    running.fill(spec, tmp_path, outcomes=(outcomes := Outcomes(spec.grid)))
    lines = lrl_jax.load(tmp_path).finish_line.values.tolist()
    assert lines == ["goals 5", "max_episodes 20, successes 18, window 20"]
    with (console := Console(width=120)).capture() as shown:
        console.print(outcomes.table())
    text = " ".join(shown.get().split())
    assert "The finish lines differ (trace: goals 5;" in text and "under [learner]" in text


def test_an_axis_of_goals_speaks_for_itself(maze_spec, tmp_path):
    spec = lrl_jax.read_spec(maze_spec(learner={"goals": [2, 5]}))
    running.fill(spec, tmp_path, outcomes=(outcomes := Outcomes(spec.grid)))
    assert "finish" not in str(outcomes.table().caption).replace("Unfinished", "")
    assert not warned(analysis.summarise, lrl_jax.load(tmp_path))


def test_a_table_has_no_best_across_them(uneven):
    table = analysis.summary_table(uneven.sel(transfer="none"), format="markdown")
    assert "**" not in table and DIFFER in table and "goals = 50" in table
    level = analysis.summary_table(uneven.sel(transfer="none", kind=KINDS[:2]), format="markdown")
    assert "**" in level and "finish" not in level
    assert analysis.summary_table(uneven, "kind", "transfer").count("textbf") == len(KINDS)
    assert DIFFER in analysis.summary_table(uneven, over="kind", baseline="none", format="markdown")


def test_a_report_has_no_best_across_them(uneven, tmp_path, section):
    findings = section(analysis.sweep_report(uneven, tmp_path / "report.html").read_text("utf-8"), "findings")
    assert DIFFER in findings and "The best setting" not in findings
    assert all(f"With kind {kind}: the best setting is vpc" in findings for kind in KINDS)


def test_a_baseline_is_not_tuned_across_them(uneven):
    assert "baseline_kind" not in analysis.ratio_to_baseline(uneven).coords


def test_statistics_warn_once_and_only_across_them(uneven):
    scratch = uneven.sel(transfer="none")
    assert warned(lambda: [analysis.summarise(scratch), analysis.plot_comparison(scratch, "kind")]) == 1
    assert warned(analysis.compare, scratch, "ppo", "trace", "kind") == 1
    assert warned(analysis.tune, scratch, "kind") == warned(analysis.survival_curve, scratch) == 1
    assert warned(analysis.ratio_to_baseline, scratch.sel(kind="ppo"), scratch.sel(kind="trace")) == 1
    assert not warned(analysis.compare, scratch, "q_learning", "trace", "kind")
    assert not warned(analysis.compare, uneven, "vpc", "none")
    assert not warned(analysis.summarise, scratch, "performance")
