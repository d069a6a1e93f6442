"""Mazes as people keep them: typed, exported from a spreadsheet, printed by a library, or painted."""

import io
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

import lrl_jax
from lrl_jax import InputError
from lrl_jax.mazes import MazeFiles, draw_text, parse_layout, read_layout, read_maze, read_scenarios
from lrl_jax.mazes.describe import describe, in_words
from lrl_jax.mazes.files.trouble import READABLE, LeftOutWarning
from lrl_jax.sweep import running

pytestmark = pytest.mark.filterwarnings("error::lrl_jax.mazes.files.trouble.LeftOutWarning")

CODES = np.array([[4, 0, 1, 0], [1, 0, 3, 0], [1, 0, 0, 2]])
DRAWN = "S.#.\n#.~.\n#..G"
WALLED = "#####\n#S..#\n###.#\n#G..#\n#####"
WALLS = np.array([[0, 0, 1], [1, 0, 0]], bool)


def saved(**options):
    np.savetxt(text := io.StringIO(), CODES, **options)
    return text.getvalue()


KEPT = {
    "commas": (saved(fmt="%d", delimiter=","), DRAWN, 8),
    "commas and spaces": (saved(fmt="%d", delimiter=", ", newline=",\n"), DRAWN, 8),
    "semicolons": (saved(fmt="%d", delimiter=";") + ";;;\n", DRAWN, 8),
    "tabs": (saved(fmt="%d", delimiter="\t"), DRAWN, 8),
    "spaces": (saved(fmt="%3d"), DRAWN, 8),
    "nothing": (saved(fmt="%d", delimiter=""), DRAWN, 8),
    "savetxt": (saved(), DRAWN, 8),
    "quoted": (saved(fmt='"%d"', delimiter=","), DRAWN, 8),
    "pandas": (pd.DataFrame(CODES).to_csv(), DRAWN, 8),
    "wide pandas": (pd.DataFrame([[4, 0, 0, 0, 1, 2]]).to_csv(index=False), "S...#G", 8),
    "truths": ("False,False,True\nTRUE,FALSE,FALSE\n", "..#\n#..", 8),
    "S and F": ("S,0,1,0\n1,0,3,0\n1,0,0,F\n", DRAWN, 8),
    "S and E": ("s 0 1 0\n1 0 3 0\n1 0 0 e\n", DRAWN, 8),
    "A and B": ("A010\n1030\n100B\n", DRAWN, 8),
    "characters in cells": ("S,.,#,.\n#,.,~,.\n#,.,.,G\n", DRAWN, 8),
    "json": (json.dumps(CODES.tolist(), indent=2), DRAWN, 8),
    "printed list": (str(CODES.tolist()), DRAWN, 8),
    "printed array": (str(CODES.astype(float)), DRAWN, 8),
    "array's repr": (repr(CODES.astype(np.uint8)), DRAWN, 8),
    "a list a line": ("\n".join(map(str, CODES.tolist())), DRAWN, 8),
    "python": ("MAZE = [  # rows\n  (4, 0, 1, 0),\n  (1, 0, 3, 0),  # a pit\n  (1, 0, 0, 2),\n]\n", DRAWN, 8),
    "list of rows": ('["S.#.", "#.~.", "#..G"]', DRAWN, 8),
    "plain": (DRAWN, DRAWN, 8),
    "dots, A and B": ("A.#.\n#.~.\n#..B\n", DRAWN, 8),
    "spaces, S and G": (WALLED.replace(".", " "), WALLED, 4),
    "spaces, A and B": ("#####\n#A  #\n### #\n#B  #\n#####\n", WALLED, 4),
    "open sides": ("# ###\n  A #\n###  \n#B  #\n#####\n", "#.###\n..S.#\n###..\n#G..#\n#####", 4),
    "no frame": ("A  #\n #  \n   B\n", "S..#\n.#..\n...G", 4),
    "mazelib": ("#S###\n#+++#\n# #+#\n# #+E\n#####", "#S###\n#...#\n#.#.#\n#.#.G\n#####", 4),
    "labmaze": ("*****\n*P P*\n*** *\n*G  *\n*****\n", WALLED.replace("S..", "S.S"), 4),
    "d4rl": ("#####\\#OOO#\\###O#\\#GOO#\\#####", WALLED.replace("S", "."), 4),
    "d4rl's repr": (repr("#####\\#OOO#\\###O#\\#GOO#\\#####"), WALLED.replace("S", "."), 4),
    "d4rl in lines": ("#####\n#OOO#\n###O#\n#GOO#\n#####", WALLED.replace("S", "."), 4),
    "robotics": (str([["r", 0, 1], [1, "c", "g"]]), "S.#\n#.G", 4),
    "robotics, no reset": (str([[0, 0, 1], [1, 0, "g"]]), "..#\n#.G", 4),
    "robotics source": ("U_MAZE = [[R, 0, 1],\n          [1, 0, G]]\n", "S.#\n#.G", 4),
    "minigrid": (json.dumps([[[10, 0, 0], [2, 5, 0]], [[1, 0, 0], [8, 1, 0]]]), "S.\n#G", 4),
    "frozenlake": ("SFFF\nFHFG\n", "S...\n.~.G", 4),
    "simple_rl": ("a-w-\n-l-g\n", "S.#.\n.~.G", 4),
    "movingai": ("type tile\nheight 1\nwidth 2\nmap\n.@\n", ".#", 4),
    "micromouse": ("o---o---o\n| S   G |\no---o---o", "o---o---o\n| S   G |\no---o---o", 4),
}
HEADINGS = [
    "",
    "# maze 1\n",
    "# 1\n",
    "Maze A\n\n",
    "Test\n",
    "Width of a corridor: one cell, or two\n=====\n",
    "// Labyrinthe n° 2 [draft]\n#\n# by Sam, 2024\n",
    "### Level 3 ###\n",
    "# Free to use and share.\n" * 12,
]


@pytest.mark.parametrize("kind", KEPT)
def test_each_is_read_under_any_heading_however_it_was_saved(write, kind):
    text, *expected = KEPT[kind]
    for heading in HEADINGS:
        for start, end in ("", "\n"), ("\ufeff", "  \r\n"):
            layout = read_layout(write("maze.txt", start + (heading + text).replace("\n", end)))
            assert [draw_text(layout), layout.moves] == expected, heading


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("S.x.\n....\n...G", "line 1, column 3: unknown character 'x'"),
        ("Sxy.\n....\n...G", "line 1, column 2: unknown character 'x'"),
        ("# ..\nS...\n...G", "line 1, column 2: unknown character ' '"),
        ("...#  <- the top\nS...\n....\n....\n...G", "line 1, column 5"),
        ("My maze\n\n  S..\n  .?G", r"line 4, column 4: unknown character '\?'"),
        ("S.E\n..G\n...", "unknown character 'E'"),
        ("# #x#\n#A B#\n#####", "line 1, column 4: unknown character 'x'"),
        ("#####\n#A #\n#  B#\n#####", "line 2, column 5: the rows are ragged"),
        ("#####\n#A   #\n#  B#\n#####", "line 2, column 6: the rows are ragged"),
        ("###\n#A#\n\n#B#\n###", "line 3: a blank line"),
        ("0,x,1\n4,0,2", "line 1, cell 2: unknown character 'x'"),
        ("0,nan,1\n4,0,2", "line 1, cell 2: 'nan' is no kind of cell"),
        ("0,0,1,the top\n4,0,2", "line 1, cell 4"),
        ("0 0 1\n4 0 0\n0,0 2", "line 3, cell 1: '0,0' is no kind of cell"),
        (",0,1\n4,0,0\n0,0,2", "line 1, cell 1: an empty cell"),
        ("S..\n...\n.;G", "line 3, column 2: unknown character ';'"),
        ("####\n#A B#\n#   #\n#####", "line 1, column 5: the rows are ragged"),
        ("0qG,1\n0,0,1\n1,S,0", "line 1, cell 1: '0qG' is no kind of cell"),
        ("0;0;1\n4,0,2", "line 1, cell 1"),
        ("Maze\n4,0,1\n0,,2", "line 3, cell 2: an empty cell"),
        ("4 0 1\n0 7 2", "line 2, cell 2: '7' is no kind of cell"),
        ("0,1\n4,0,1\n0,0,2", "line 1, cell 3: the rows are ragged: this one has 2 cells"),
        ("4,0\nS,2", "line 2, cell 1: a second start"),
        ("2,2,2\n2,1,2\n2,2,2", "Minigrid's codes"),
        ("[[4, 0], [0, 2]", "a bracket is left open"),
        ("[[4, 0], [0, 2]]\nprint(1)", "line 2: unexpected 'print'"),
        ("[[4, 0], [0, 2]]\n[[4, 0], [0, 2]]", "should be one list of rows"),
        ("[[4, 0], [0, 10]]", r"\[1, 1\] is '10'"),
        ("[[4, 0, 0], [0, 0, 0], [2]]", r"row 2, column 1 \(counted from 0\): the rows are ragged"),
        ("tpye tile\nheight 1\nwidth 2\nmap\n..", "line 1: a MovingAI header"),
        ("o--xo---o\n| S   G |\no   o   o\n|       |\no---o---o", "line 1"),
    ],
)
def test_a_typo_is_refused_also_in_the_first_row(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_layout(text)


@pytest.mark.parametrize(
    "text", ["XXXX\nX__X\nXXXX", "Dear Sam,\nhere is the maze.", "SFFF\nF?FG", "a,b\n17,0.5\n18,0.7"]
)
def test_what_cannot_be_read_gets_the_list_of_what_can_and_blames_no_format(text):
    with pytest.raises(InputError) as refusal:
        parse_layout(text)
    cause, found, _ = str(refusal.value).partition(READABLE)
    assert found and "frozenlake" not in cause and "plain" not in cause


def test_a_format_that_was_asked_for_is_named_and_brings_its_moves():
    with pytest.raises(InputError, match="The labmaze format has"):
        parse_layout("#P G#", "labmaze")
    for unmarked in parse_layout("[[0, 1]]", "gymnasium_robotics"), read_layout([[0, 1]], "gymnasium_robotics"):
        assert unmarked.moves == 4


def test_several_starts_are_all_used_and_said():
    layout = parse_layout(KEPT["labmaze"][0])
    assert layout.to_maze().shortest.tolist() == [6, 4]
    assert "From the first of 2 starts, the shortest path takes 6" in in_words(describe(layout))


@pytest.mark.parametrize(
    ("given", "shortest"),
    [
        ([[4, 0, 1], [1, 0, 2]], 2),
        ([["r", 0, 1], [1, 0, "g"]], 3),
        ([["S", ".", "#"], ["#", ".", "G"]], 2),
    ],
)
def test_nested_lists_serve_wherever_an_array_does(given, shortest):
    assert read_maze(given).shortest == read_maze(np.array(given, object)).shortest == [shortest]
    assert MazeFiles(targets=given).maze().shortest == [shortest]
    spec = {"seeds": 1, "learner": {"kind": "trace"}, "transfer": {"method": "warm_start"}}
    family = lrl_jax.read_spec(
        spec | {"tasks": {"family": "files", "targets": [given], "sources": [given, given]}}
    ).tasks
    assert (family.maze().shortest, len(family.target_names), family.source_count) == ([shortest], 1, 2)


def test_ragged_lists_are_refused_and_a_list_of_rows_is_read():
    with pytest.raises(InputError, match="ragged"):
        MazeFiles(targets=[[4, 0], [2]])
    assert read_maze(["SF", "HG"]).shortest == [2]


def test_minigrid_s_encoding_is_by_x_then_y(tmp_path):
    objects = np.array([[10, 4, 3, 1], [2, 9, 1, 8]])
    encoding = np.stack([objects.T, np.full((4, 2), 5), np.ones((4, 2))], axis=2).astype(np.uint8)
    np.save(tmp_path / "level.npy", encoding)
    for layout in read_layout(encoding), read_layout(tmp_path / "level.npy"):
        assert (draw_text(layout), layout.moves) == ("S...\n#~.G", 4)
    for at, value, cause in ((1, 0, 2), 2, "a locked door at x = 1, y = 0"), ((3, 0, 0), 5, "a key"), (0, 255, ".png"):
        changed = encoding.copy()
        changed[at] = value
        with pytest.raises(InputError, match=cause):
            read_layout(changed)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "1"), ("a.png", "I;16"), ("A.PNG", "RGB"), ("a.gif", "P"), ("a.bmp", "L"), ("a.pgm", "L")],
)
def test_a_picture_has_a_cell_for_each_pixel(tmp_path, name, mode):
    Image.fromarray(~WALLS).convert("L").convert(mode).save(tmp_path / name)
    assert draw_text(read_layout(tmp_path / name)) == "..#\n#.."


def test_a_transparent_pixel_is_floor(tmp_path):
    Image.fromarray(np.uint8(WALLS[..., None] * [0, 0, 0, 255])).save(tmp_path / "a.png")
    assert draw_text(read_layout(tmp_path / "a.png")) == "..#\n#.."


def test_pictures_that_are_no_maze_are_refused(tmp_path):
    Image.fromarray(np.uint8([[[255, 255, 255], [0, 200, 0]]])).save(tmp_path / "green.png")
    Image.linear_gradient("L").save(tmp_path / "photo.png")
    Image.new("1", (2000, 1)).save(tmp_path / "wide.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "photo.png").read_bytes()[:100])
    causes = {"green": "row 0, column 1 is coloured", "photo": "shades", "wide": "too large", "cut": "damaged"}
    for name, cause in (causes | {"absent": "No such file"}).items():
        with pytest.raises(InputError, match=cause):
            read_layout(tmp_path / f"{name}.png")


@pytest.fixture
def shore(write):
    """Its scenarios start in water, on land, in trees and on land."""
    write("shore.map", "type octile\nheight 2\nwidth 4\nmap\n...W\nT..W\n")
    ends = ["3 0 3 1 1", "0 0 2 0 2", "0 1 1 1 1", "1 0 1 1 1"]
    return write("shore.scen", "\ufeffversion 1\r\n" + "".join(f"0\tshore.map\t4\t2\t{each} \r\n" for each in ends))


def test_scenarios_in_water_or_trees_are_left_out_by_line(shore):
    with pytest.warns(LeftOutWarning, match="left out 2 of 4 scenarios for an end in water or trees.*lines 2 and 4"):
        family = MazeFiles(targets=shore)
    assert (family.target_names, family.mazes(0, [0, 1]).shortest.tolist()) == (("shore:1", "shore:3"), [[2], [1]])
    assert len(read_scenarios(shore)) == 4
    with pytest.warns(LeftOutWarning):
        assert read_maze(shore).shortest == [2]
    with pytest.raises(InputError, match="line 4 has an end in water or trees"):
        read_maze(shore, scenario=2)
    with pytest.raises(InputError, match="Every line"):
        MazeFiles(targets=shore, scenarios=1)


@pytest.mark.parametrize(
    "readme", ["My mazes\n========\n\nSee the paper.", "They look like this:\n\nS.\n.G", "", "1. Run"]
)
def test_a_readme_is_left_out_in_silence(write, tmp_path, readme):
    write("README.txt", readme)
    write("a.txt", "S.G")
    assert MazeFiles(targets=tmp_path).target_names == ("a",)


def test_only_what_is_plainly_no_maze_is_left_out(write, tmp_path):
    write("a.txt", "S.G")
    write("readme.txt", "S..G")
    write("notes.txt", "To do\n-----\n- a larger maze\n- pits\n...\n")
    write("plan.txt", "Try the sizes below.\n" * 5 + "sizes = [8, 16]\n12\nThen write it up.")
    write("times.txt", "0 1.25\n1 1.75\n2 2.5\n")
    with pytest.warns(LeftOutWarning, match="what is no maze: notes.txt, plan.txt and times.txt"):
        assert MazeFiles(targets=tmp_path).target_names == ("a", "readme")
    for typo in "S?G", "My maze\nS.?G", "XXXX\nX__X\nXXXX", "4,0,9\n0,0,2", "4 0 0\n0,0 2", "":
        write("b.txt", typo)
        with pytest.raises(InputError, match=r"b\.txt"):
            MazeFiles(targets=tmp_path)


def test_tables_and_pictures_count_only_in_a_folder_without_other_mazes(write, tmp_path):
    write("m10.csv", "4,0,2")
    write("m2.json", "[[4, 2]]")
    write("results.csv", "seed,steps\n0,120\n1,340\n2,560\n")
    write("settings.json", '{\n  "seeds": 10,\n  "sizes": [8, 16]\n}')
    write("README.txt", "Two mazes.")
    Image.linear_gradient("L").save(tmp_path / "plot.png")
    with pytest.warns(LeftOutWarning, match="no maze: plot.png, results.csv and settings.json"):
        assert MazeFiles(targets=tmp_path).target_names == ("m2", "m10")
    write("a.txt", "S.G")
    with pytest.warns(LeftOutWarning, match=r"left out m2.json and m10.csv\. .* listed by name"):
        assert MazeFiles(targets=tmp_path).target_names == ("a",)


@pytest.mark.parametrize("lifetime", [False, True])
def test_a_worker_needs_no_maze_files(write, tmp_path, monkeypatch, lifetime):
    write("mine/a.txt", "S..\n..G")
    spec = {"seeds": 2, "learner": {"kind": "q_learning", "goals": 3}, "transfer": {"method": "warm_start"}}
    spec["tasks"] = {"family": "files", "targets": tmp_path / "mine", "slip": [0.1, 0.2]}
    spec |= {"lifetime": {"length": 2}} if lifetime else {"tasks": spec["tasks"] | {"sources": tmp_path / "mine"}}
    expected, compute = lrl_jax.run(spec), running.compute

    def far_away(order):
        sent = pickle.dumps(order)
        shutil.move(tmp_path / "mine", tmp_path / "gone")
        chunk = compute(pickle.loads(sent))
        shutil.move(tmp_path / "gone", tmp_path / "mine")
        (tmp_path / "computed").touch()
        return chunk

    monkeypatch.setattr(running, "compute", far_away)
    xr.testing.assert_equal(lrl_jax.run(spec), expected)
    assert (tmp_path / "computed").exists()


@pytest.mark.parametrize("floor", " .")
@pytest.mark.parametrize("heading", ["", "My second maze\n\n"])
def test_a_space_after_each_cell_is_no_floor(floor, heading):
    rows = [row.replace(".", floor) for row in ("#####", "#S..#", "###.#", "#G..#", "#####")]
    spread = parse_layout(heading + "\r\n".join("  " + " ".join(row) + " " for row in rows))
    assert spread.digest == parse_layout("\n".join(rows)).digest


def test_a_missing_space_between_cells_is_refused_unless_spaces_are_floor():
    drawn = "# # # #\n# S  G#\n# # # #"
    with pytest.raises(InputError, match="line 2, column 6: other rows have a space after each cell"):
        parse_layout(drawn)
    assert parse_layout(drawn, "spaced").grid.shape == (3, 7)


@pytest.mark.parametrize("drawn", ["#####\n#S.G#\n#####", "#####\n#S G#\n#####", "1,1,1\n4,0,2"])
def test_a_legend_below_a_maze_is_skipped_and_a_second_maze_is_not(drawn):
    assert parse_layout(drawn + "\n\nS = start, G = goal\n# is a wall").digest == parse_layout(drawn).digest
    with pytest.raises(InputError):
        parse_layout(drawn + "\n\n" + drawn.replace("G", "Q"))
