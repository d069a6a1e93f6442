import sys

import numpy as np
import pytest

from lrl_jax.compiler.columns import Columns
from lrl_jax.compiler.cpu import CpuKernel
from lrl_jax.compiler.program import Program
from lrl_jax.compiler.style import THREADS, vectors
from lrl_jax.compiler.worker import new_queue
from lrl_jax.core.loop import Once


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize("style", [vectors(8), THREADS])
def test_a_table_of_more_than_32_bits_of_entries_is_read_rightly(style, tmp_path):
    mazes = np.memmap(tmp_path / "sparse", np.int32, "w+", shape=(17_000, 512 * 512))
    rows, cells = np.int32([[16_999, 0], [8_200, 1], [0, 2]]), np.int32([[512 * 512 - 1], [7], [9]])
    mazes[rows[:, 0], cells[:, 0]] = 11, 22, 33
    program = Program.of(Once(lambda maze, cell: maze[cell]), (Columns.of(mazes[0]), Columns.of(cells[0, 0])))
    queue, found = new_queue(3, [(512 * 512, 0), (1, 0)]), np.zeros(3, np.int32)
    CpuKernel(program, style)(1, queue, found, np.empty(0), rows.T.copy(), mazes, cells)
    assert found.tolist() == [11, 22, 33]
