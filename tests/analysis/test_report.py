import re

import numpy as np
import pytest

from lrl_jax.analysis import sweep_report

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def report(tmp_path):
    return lambda result, **options: sweep_report(result, tmp_path / "report.html", **options).read_text("utf-8")


def test_a_sweep_report_is_ordered_escaped_and_self_contained(make_result, report, section):
    result = make_result(transfer=["none", "=1+1", SCRIPT], epsilon=[1, 4], curves=4, spec={"name": SCRIPT})
    page = report(result, notice=f"Unfinished {SCRIPT}")
    assert re.findall(r'<section id="(\w+)"', page) == ["findings", "pictures", "tables", "spec"]
    assert "<script" not in page and "Unfinished" in page
    assert all(source.startswith("data:image/png") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    assert f"The best setting is {SCRIPT}, epsilon 4" in section(page, "findings")
    assert "learning from scratch at its best (epsilon 4)" in section(page, "findings")
    assert "=1+1" in section(page, "tables") and "forward transfer" in section(page, "tables")


def test_the_best_setting_is_reported_on_other_seeds(make_result, report, section):
    result = make_result(4, epsilon=[1, 4])
    result["steps"][:] = [[1, 1, 700, 900], [5, 5, 5, 5]]
    assert "The best setting is epsilon 1, with a median of 800 steps" in section(report(result), "findings")


def test_a_maze_size_is_a_condition_and_never_the_best_setting(make_result, report, section):
    findings = section(report(make_result(size=[8, 12], transfer=["none", "vpc"])), "findings")
    assert "With size 8: the best setting is vpc," in findings
    assert "With size 12: the best setting is vpc," in findings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "Learning takes a median of"),
        ({"seeds": 1}, "An interval needs 6 seeds"),
        ({"seeds": 1, "transfer": ["none", "vpc"], "epsilon": [1, 2]}, "One seed cannot show"),
        ({"seeds": 2, "transfer": ["none", "vpc"]}, "chosen by the mean on 1 seed and"),
        ({"limit": 5}, "The median is undefined: 100%"),
        ({"limit": 5, "transfer": ["none", "vpc"], "a": [1, 2], "b": ["x", "y"]}, "undefined for 8 of 8 settings"),
        ({"transfer": ["vpc", "none"]}, "No transfer method did better"),
        ({"transfer": ["vpc"], "unit": "episodes"}, "median of 50 episodes"),
        ({"slip": [0, 0.1], "spec": {"tasks": {"rooms": {"slip": "(axis)"}}}}, "With slip 0.1: learning takes"),
        ({"transfer": ["none", "vpc"], "within": {"task": 3, "repeat": 2}, "retention": True}, "steps a task"),
        ({"size": range(5, 13), "within": {"target": 2}}, "2 more conditions"),
    ],
)
def test_any_sweep_gets_a_finding(make_result, report, options, expected, section):
    page = report(make_result(**options))
    assert expected in section(page, "findings")
    assert not re.search(r"\b(nan|inf)\b", section(page, "findings") + section(page, "tables"))


def test_non_finite_runs_are_reported_apart(make_result, report, section):
    result = make_result(limit=10**6)
    result["non_finite"][:2] = True
    page = report(result)
    assert "non-finite in 2 runs" in section(page, "findings")
    assert section(page, "tables").endswith("undefined 0% 5%")


def test_a_large_grid_lists_only_its_lowest_settings(make_result, report, section):
    page = report(make_result(4, a=range(12), b=range(11), c=[1, 2]))
    assert "The 200 lowest of 264 settings" in section(page, "tables")
    assert page.count("<tr>") == 201


def test_steps_spent_on_sources_are_listed(make_result, report, section):
    result = make_result(transfer=["none", "vpc"], within={"repeat": 2})
    result["source_steps"] = ("transfer", "seed"), np.repeat([[0], [12345]], 40, axis=1)
    tables = section(report(result), "tables")
    assert "mean source steps" in tables and "12,345" in tables


def test_a_finding_owns_up_to_probe_steps(make_result, report, section):
    result = make_result(transfer=["none", "vpc"], within={"task": 2})
    result["probe_steps"] = result.steps * 0 + 700 * (result.transfer == "vpc")
    assert "probe runs, a mean of 700 steps a task" in section(report(result), "findings")


def test_probes_count_towards_the_best_method(make_result, report, section):
    result = make_result(transfer=["none", "vpc"], within={"task": 2}, limit=10**6)
    result["probe_steps"] = result.steps * (result.transfer == "vpc")
    page = report(result.assign_coords(maze=("task", ["a", "b"])))
    assert re.search(r"best setting is none, with a median of \S+ steps a task, counting probes", page)
    assert re.search(r"vpc ([\d,]+ [\d,]+ to [\d,]+ ){2}1\.[56]", section(page, "tables"))
    assert "Median steps with probes for each task" in section(page, "pictures")


def test_a_finding_gives_the_steps_spent_on_sources(make_result, report, section):
    result = make_result(transfer=["none", "vpc"])
    result["source_steps"] = result.steps * 0 + 12345 * (result.transfer == "vpc")
    assert "Its sources took a mean of 12,345 steps" in section(report(result), "findings")


def test_numeric_settings_are_listed_in_order(make_result, report):
    assert re.findall(r'class="label ">([^<]*)', report(make_result(4, epsilon=[1, 4, 3]))) == ["1", "3", "4"]


@pytest.mark.slow
@pytest.mark.parametrize(("rates", "at_edge"), [([1, 2, 3], True), ([1, 3, 2], False), ([1, 3], False)])
def test_a_choice_at_the_edge_of_its_axis_is_flagged(make_result, report, rates, at_edge, section):
    findings = section(report(make_result(transfer=["none", "vpc"], rate=rates)), "findings")
    assert ("Its rate 3 is at the edge" in findings) == ("The control's rate 3 is at the edge" in findings) == at_edge
    assert ("edge" in findings) == at_edge


def test_an_axis_that_a_method_ignores_is_not_repeated(make_result, report, section):
    result = make_result(transfer=["none", "vpc"], learning_rate=[0.1, 1], epsilon=[1, 2, 4], limit=1500)
    for values in result.data_vars.values():
        values.values[0] = values.values[0, :, :1]
    page = report(result.assign_coords(ignores_epsilon=("transfer", [True, False])))
    tables, pictures = section(page, "tables"), section(page, "pictures")
    assert "320 runs · 8 settings" in page
    assert (tables.count("none 0.1 –"), tables.count("none 1 –"), page.count("<tr>")) == (1, 2, 3 + 9)
    share = (result.censored[0, :, 0].sum() + result.censored[1].sum()).item() / 320
    assert f"{100 * share:.1f}% of all runs were censored" in page
    assert "none: Median steps by learning_rate, on all 40 seeds." in pictures
    assert "vpc: Median steps by epsilon and learning_rate, on all 40 seeds." in pictures
    assert re.search(r"win (\S+%) of", page).group(1) in tables


def test_a_method_that_never_finishes_is_counted_once_along_an_axis_that_it_ignores(make_result, report):
    result = make_result(4, transfer=["none", "vpc"], epsilon=[1, 4], limit=5)
    assert "undefined for 3 of 3 settings" in report(result.assign_coords(ignores_epsilon=("transfer", [True, False])))


def test_a_report_passes_over_a_setting_with_a_low_median_and_many_traps(make_result, report, section):
    result = make_result(100, transfer=["none", "vpc"], epsilon=[1, 4], limit=16_000)
    trapped = (result.epsilon == 4) & (result.seed % 5 == 0)
    result = result.assign(steps=result.steps.where(~trapped, 16_000), censored=result.censored | trapped)
    assert "The best setting is vpc, epsilon 1," in section(report(result), "findings")


def test_forgetting_is_tabled_beside_performance(make_result, report, section):
    tables = section(report(make_result(within={"task": 2}, retention=True)), "tables")
    assert "end-of-task performance forgetting" in tables


def test_a_report_of_runs_that_stopped_on_learning_gives_no_forward_transfer(make_result, report, section):
    result = make_result(transfer=["none", "vpc"], curves=4)
    result["performance"][1, 0, 3] = np.nan
    tables = section(report(result), "tables")
    assert "stop_when_learned" in tables and "jumpstart total regret" in tables


def drawn(page):
    """The captions under each heading of the pictures."""
    pictures = page.partition('<section id="pictures">')[2].partition("</section>")[0]
    return {part.partition("<")[0]: re.findall(r'alt="([^"]*)', part) for part in pictures.split("<h3>")[1:]}


def test_each_problem_with_a_finding_is_drawn_from_its_own_runs(make_result, report):
    page = report(make_result(9, size=[8, 12], transfer=["none", "vpc"], epsilon=[1, 4]))
    groups = drawn(page)
    assert list(groups) == ["Across the problems", "With size 8", "With size 12"]
    assert all(re.search("the 5 seeds held out|all 9 seeds", text) for group in groups.values() for text in group)
    pictures = re.findall(r'src="([^"]*)', page)
    assert len(set(pictures)) == len(pictures) == 7


def test_problems_with_nothing_to_choose_share_pictures(make_result, report, section):
    page = report(make_result(4, family=["a", "b", "c"], size=[8, 10, 12, 14]))
    assert list(drawn(page)) == ["Across the problems", "With family a", "With family b"]
    assert section(page, "findings").count("These figures are of 4 seeds") == 6


def test_named_choices_are_each_drawn_on_all_seeds_and_a_constant_reading_is_not(make_result, report, section):
    axes = {"remedy": ["none", "redo"], "transfer": ["none", "vpc"]}
    life = make_result(8, within={"task": 3}, spec={"record": ["plasticity"]}, **axes)
    page = report(life.assign(entropy=life.steps / 4000, saturated_share=life.steps * 0.0))
    groups = drawn(page)
    assert list(groups) == ["Side by side", "With remedy none", "With remedy redo"]
    assert all("all 8 seeds" in caption for group in groups.values() for caption in group)
    assert any("Not drawn: saturated_share, which is always 0" in caption for caption in groups["With remedy redo"])
    assert "rest near" not in page and "redo vpc" in section(page, "tables")
    findings = section(page, "findings")
    assert "too few for an interval" in findings and "do not show" not in findings


def test_without_methods_a_named_choice_gives_the_lines(make_result, report, section):
    page = report(make_result(4, within={"task": 2}, learning_rate=[0.1, 1], remedy=["none", "redo"]))
    assert "for each task of the lifetime. With learning_rate 1. On all 4 seeds" in section(page, "pictures")
