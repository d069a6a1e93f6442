"""Random solvable mazes as pure functions of a key. Lane axes trail while a maze is drawn."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int32, UInt8

from lrl_jax.core.lanes import choose, count, materialise, own_row, row_numbers, transpose
from lrl_jax.core.randomness import Key, derive, uniforms
from lrl_jax.mazes.maze import KIND_SHIFT, MOVES, Cell, Maze
from lrl_jax.mazes.packing import pack_cells

Grid = UInt8[Array, "height width *lanes"]

MAX_DRAWS = 1000
UNSOLVED = -1


def scatter(key: Key, grid: Grid, start: Array, number: Array, kind: Cell) -> Grid:
    """Turn `number` free cells other than `start` into `kind`, every choice being equally likely.

    This is selection sampling: each cell in turn is taken with chance (still wanted) ÷ (still on offer).
    """
    cells = grid.reshape(-1, *grid.shape[2:])
    index = row_numbers(len(cells), start)
    on_offer = (cells == int(Cell.FREE)) & (index != start)

    def consider(counts: tuple[Array, Array], cell: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
        (wanted, left), (offered, chance) = counts, cell
        taken = offered & (chance * left.astype(jnp.float32) < wanted.astype(jnp.float32))
        return (wanted - count(taken), left - count(offered)), taken

    counts = jnp.broadcast_to(number, start.shape).astype(jnp.int32), on_offer.sum(0, dtype=jnp.int32)
    _, taken = lax.scan(consider, counts, (on_offer, uniforms(key, index, int(kind))[0]))
    return jnp.where(taken, np.uint8(kind), cells).reshape(grid.shape)


def fewest_moves(cells: Int32[Array, "height width *lanes"], start: Array, moves: int) -> Int32[Array, "*lanes"]:
    """Moves from `start` to a goal, or `UNSOLVED`, by flooding outward from the goals."""
    (height, width), words = cells.shape[:2], cells.reshape(-1, *start.shape)
    kinds, margin = words >> KIND_SHIFT, width + 1
    exits = materialise(jnp.where(kinds == int(Cell.FREE), ~words, 0).astype(jnp.uint8))

    def shifted(reached: Array, down: int = 0, right: int = 0) -> Array:
        """Cells lie in a row between margins. A move that wraps round an edge is blocked, so it is never an exit."""
        return reached[margin + down * width + right :][: len(words)]

    def flood(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        reached, distance, found, _ = state
        leads_there = sum(shifted(reached, *MOVES[move]) & np.uint8(1 << move) for move in range(moves))
        new = materialise(jnp.where(leads_there & exits != 0, ~shifted(reached), np.uint8(0)))
        grew = _any_row(_any_row(new.reshape(height, width, *start.shape))) != 0
        found = jnp.where(own_row(new, start) != 0, distance + 1, found)
        reached = lax.dynamic_update_slice_in_dim(reached, materialise(shifted(reached) | new), margin, 0)
        return reached, distance + 1, found, (grew & (found == UNSOLVED)).any()

    goals = jnp.where(kinds == int(Cell.GOAL), np.uint8(0xFF), np.uint8(0))
    reached = jnp.pad(goals, [(margin, margin)] + [(0, 0)] * start.ndim)
    begin = reached, jnp.int32(0), jnp.full(start.shape, UNSOLVED, jnp.int32), jnp.bool(True)
    return lax.while_loop(lambda state: state[3], flood, begin)[2]


def _any_row(array: Array) -> Array:
    """The bitwise or of the rows. A loop over them vectorises over lanes, where a reduction does not."""
    return lax.scan(lambda so_far, row: (so_far | row, None), array[0], array)[0]


def draw_until_solvable(
    draw: Callable[[Key], Grid], key: Key, size: int, start: Array, moves: int, corner_cutting: bool
) -> Maze:
    """Each lane's first solvable draw, lanes leading. `shortest` is `UNSOLVED` if `MAX_DRAWS` gave none."""

    def redraw(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        attempt, cells, shortest = state
        drawn = pack_cells(materialise(draw(materialise(derive(key, attempt)))), moves, corner_cutting)
        fresh = drawn, fewest_moves(drawn, start, moves)
        return attempt + 1, *choose(shortest == UNSOLVED, fresh, (cells, shortest))

    begin = jnp.int32(0), jnp.zeros((size, size, *start.shape), jnp.int32), jnp.full(start.shape, UNSOLVED, jnp.int32)
    _, cells, shortest = lax.while_loop(lambda s: (s[0] < MAX_DRAWS) & (s[2] == UNSOLVED).any(), redraw, begin)
    ones = jnp.ones(start.shape, jnp.int32)
    cells = transpose(cells.reshape(size * size, *start.shape)).reshape(*start.shape, size, size)
    return Maze(cells, start[..., None], shortest[..., None], ones, ones * size * size, moves=moves)
