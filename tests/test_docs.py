import re
import runpy
import tomllib
from pathlib import Path

import pytest

import lrl_jax

pytestmark = pytest.mark.usefixtures("elsewhere")

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:python|toml)")], ids=lambda page: page.name
)
def test_the_examples_run(page):
    exec("\n".join(blocks(page, "python")), {"__name__": "__main__"})
    for spec in blocks(page, "toml"):
        assert lrl_jax.read_spec(tomllib.loads(spec)).points


def test_links_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([^):#]+)[^):]*\)", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_the_spec_page_is_current(capsys):
    runpy.run_path(str(PROJECT / "scripts" / "write_spec_page.py"))
    assert capsys.readouterr().out == (PROJECT / "docs" / "spec.md").read_text("utf-8")


@pytest.mark.parametrize("script", sorted((PROJECT / "scripts").glob("ablate_*.py")), ids=lambda script: script.name)
def test_an_ablation_ends_in_a_picture(script, tmp_path):
    runpy.run_path(str(script))
    assert len(list(tmp_path.glob("results/*/*.png"))) == 1
