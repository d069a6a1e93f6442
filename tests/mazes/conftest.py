"""A plain Python maze, which shares no code with the package, and the folder of other projects' files."""

import collections
from pathlib import Path

import pytest

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]
FREE, WALL, GOAL, PIT = range(4)


class Reference:
    def __init__(self, grid, moves=8, corner_cutting=True):
        self.kinds = {(r, c): kind for r, row in enumerate(grid.tolist()) for c, kind in enumerate(row)}
        self.moves, self.corner_cutting = moves, corner_cutting

    def kind(self, row, column):
        return self.kinds.get((row, column), WALL)

    def move(self, row, column, action):
        down, right = STEPS[action]
        passed = [] if self.corner_cutting or action < 4 else [(row + down, column), (row, column + right)]
        if any(self.kind(*cell) == WALL for cell in [(row + down, column + right), *passed]):
            return row, column
        return row + down, column + right

    def sees(self, row, column):
        return [1 if self.kind(row + down, column + right) in (WALL, PIT) else -1 for down, right in STEPS] + [1]

    def distances(self, start):
        found, queue = {start: 0}, collections.deque([start])
        while queue:
            cell = queue.popleft()
            for action in range(self.moves if self.kinds[cell] == FREE else 0):
                if (after := self.move(*cell, action)) not in found:
                    found[after] = found[cell] + 1
                    queue.append(after)
        return found

    def shortest(self, start):
        return min((far for cell, far in self.distances(start).items() if self.kinds[cell] == GOAL), default=None)


@pytest.fixture(scope="session")
def reference():
    return Reference


@pytest.fixture
def maps():
    folder = Path(__file__).parents[3] / "shared" / "maps"
    if not folder.is_dir():
        pytest.skip("other projects' maze files are not beside this checkout")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write
