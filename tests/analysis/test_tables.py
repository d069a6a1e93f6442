import html
import re

import pytest
from markdown_it import MarkdownIt

from lrl_jax import analysis
from lrl_jax.core.errors import InputError

METHODS = ["none", "vpc"]


def rendered(result, *axes, **options):
    """The rows of cells that a reader sees, with any markup that was not text."""
    page = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .render(analysis.summary_table(result, *axes, format="markdown", **options))
    )
    return [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in page.split("<tr>")[1:]]


def bold(rows):
    return [(row, column) for row, cells in enumerate(rows) for column, cell in enumerate(cells) if "<strong>" in cell]


def test_a_latex_table_holds_the_summary(make_result):
    result = make_result(transfer=METHODS, limit=10**6)
    none, vpc = analysis.summarise(result).to_dataframe()[["estimate", "low", "high"]].map("{:,.0f}".format).values
    assert analysis.summary_table(result).splitlines() == [
        r"% Median steps over 40 seeds, with 95\% intervals. The best is in bold.",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"transfer & median steps \\",
        r"\midrule",
        rf"none & {none[0]} ({none[1]}--{none[2]}) \\",
        rf"vpc & \textbf{{{vpc[0]}}} ({vpc[1]}--{vpc[2]}) \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_names_stay_text_in_markdown(make_result):
    names = ["a|b", "<b>x</b>", "*x* _y_ `z`", "[a](b)", "back\\|slash", "&amp; ~~x~~", "two\nlines"]
    rows = rendered(make_result(4, transfer=names))
    assert [row[0] for row in rows[1:]] == [html.escape(name.replace("\n", " ")) for name in names]
    assert {len(row) for row in rows} == {len(rows[0])}


@pytest.mark.parametrize(
    ("name", "written"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% a_b & #1 $", r"50\% a\_b \& \#1 \$"),
        ("[1]~^<", r"{[}1]\textasciitilde{}\textasciicircum{}\textless{}"),
        ("a--b\n\nλΔ", r"a-{}-b $\lambda$$\Delta$"),
    ],
)
def test_names_stay_text_in_latex(make_result, name, written):
    assert analysis.summary_table(make_result(4, transfer=[name, "b"])).splitlines()[5].startswith(f"{written} & ")


def test_the_best_of_each_problem_is_bold(make_result):
    result = make_result(transfer=METHODS, size=[8, 12], epsilon=[1, 4], limit=10**6)
    assert bold(rendered(result.sel(epsilon=1), "transfer", "size")) == [(2, 1), (2, 2)]
    assert bold(rendered(result.sel(epsilon=1), "size", "transfer")) == [(1, 2), (2, 2)]
    assert bold(rendered(result.sel(size=8), "transfer", "epsilon")) == [(2, 2)]
    assert bold(rendered(result.sel(transfer="vpc", epsilon=1), "size")) == []
    assert bold(rendered(result.sel(size=8, epsilon=1), higher_is_better=True)) == [(1, 1)]


def test_rows_are_tuned_on_other_seeds_and_set_against_the_baseline(make_result):
    result = make_result(4, transfer=METHODS, learning_rate=[0.1, 1.0], epsilon=[1, 4], limit=10**6)
    result["steps"][:] = 500
    result["steps"][0, 1] = [1, 1, 800, 800]
    result["steps"][1, 0, 1] = [0, 0, 600, 600]
    result = result.assign_coords(ignores_epsilon=("transfer", [True, False]))
    assert rendered(result, over=["learning_rate", "epsilon"], baseline="none") == [
        ["transfer", "learning_rate", "epsilon", "median steps", "÷ none"],
        ["none", "1", "–", "800", "1.00"],
        ["vpc", "0.1", "4", "<strong>600</strong>", "0.750"],
    ]
    assert rendered(result, "epsilon", "learning_rate", baseline="none")[2][:2] == ["4", "0.750"]
    best = rendered(result, "epsilon", over=["transfer", "learning_rate"], baseline="none")
    assert best[2] == ["4", "vpc", "0.1", "<strong>600</strong>", "0.750"]


def test_unfinished_runs_are_shown_and_never_best(make_result):
    result = make_result(transfer=METHODS, limit=10**6)
    result["censored"][1, :30] = True
    _, none, vpc = rendered(result)
    assert vpc == ["vpc", "undefined", "75%"] and none[2] == "0%"
    assert "≥" in rendered(result, statistic="mean")[2][1]


def test_forgetting_has_no_best_and_stands_beside_performance(make_result):
    result = make_result(transfer=METHODS, within={"task": 2}, retention=True)
    rows = rendered(analysis.forgetting(result))
    assert bold(rows) == [] and rows[0][2] == "end of task performance"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "This table cannot show 'epsilon'"),
        ({"format": "html"}, "no format 'html'"),
        ({"columns": "transfer"}, "different axes"),
        ({"columns": "epsilon", "over": "epsilon"}, "different axes"),
        ({"rows": "method"}, "no axis 'method'"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused(make_result, options, message):
    with pytest.raises(InputError, match=message):
        analysis.summary_table(make_result(4, transfer=METHODS, epsilon=[1, 4]), **options)


def test_rows_may_be_several_axes(make_result):
    result = make_result(transfer=METHODS, remedy=["none", "redo"], size=[8, 12], limit=10**6)
    rows = rendered(result.sel(size=8), ["transfer", "remedy"])
    names = [["transfer", "remedy"], ["none", "none"], ["none", "redo"], ["vpc", "none"], ["vpc", "redo"]]
    assert [row[:2] for row in rows] == names and bold(rows) == [(4, 2)]
    assert bold(rendered(result, ["transfer", "remedy"], "size")) == [(4, 2), (4, 3)]
    with pytest.raises(InputError, match="columns must name one axis"):
        analysis.summary_table(result, columns=["remedy", "size"])


def test_without_methods_the_rows_are_the_only_axis_left(make_result):
    result = make_result(4, kind=["a", "b"], epsilon=[1, 4])
    assert rendered(result.sel(epsilon=1))[0][0] == rendered(result, over="epsilon")[0][0] == "kind"
    with pytest.raises(InputError, match="name the rows"):
        analysis.summary_table(result)


def test_a_baseline_may_name_a_learner(make_result):
    result = make_result(kind=["a", "b"], limit=10**6)
    headings, a, _ = rendered(result, baseline="a")
    assert (headings[2], a[2]) == ("÷ a", "1.00")
    assert analysis.ratio_to_baseline(result, "a").kind.values.tolist() == ["b"]
    with pytest.raises(InputError, match="The choices are a, b"):
        analysis.summary_table(result, baseline="c")


def test_a_grid_names_its_axis_and_method_once_and_can_be_brief(make_result):
    result = make_result(transfer=METHODS, epsilon=[1, 4], learning_rate=[0.1, 1.0], limit=1500)
    options = {"rows": "epsilon", "columns": "learning_rate", "baseline": "none"}
    caption, *lines = analysis.summary_table(result, **options, brief=True).splitlines()
    assert lines[2:5] == [r"& \multicolumn{2}{c}{learning\_rate} \\", r"\cmidrule(l){2-3}", r"epsilon & 0.1 & 1 \\"]
    assert not re.search(r"[(\[]", "".join(lines[5:]))
    assert "The method is vpc." in caption and "did not finish" in caption and "intervals" not in caption
    assert rendered(result, **options)[0] == ["epsilon \\ learning_rate", "0.1", "1"]
