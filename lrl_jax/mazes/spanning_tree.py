"""A random spanning tree of a square lattice, which decides where corridors and doors go."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool

from lrl_jax.core.randomness import Key, threefry

_STREAM = 4  # lower streams scatter cells


def spanning_tree(key: Key, side: int) -> tuple[Bool[Array, "side side-1"], Bool[Array, "side-1 side"]]:
    """Which links of one lattice are kept: those that lead east, and those that lead south.

    It is the lightest tree under random weights, as Kruskal's maze is, and favours no direction. Borůvka's
    method finds it in a few rounds over all links at once: every group of nodes takes its lightest link out.
    """
    nodes = np.arange(side * side, dtype=np.int32).reshape(side, side)
    ends = np.stack([np.append(nodes[:, :-1], nodes[:-1]), np.append(nodes[:, 1:], nodes[1:])])
    links, themselves = jnp.arange(ends.shape[1], dtype=jnp.int32), jnp.arange(nodes.size, dtype=jnp.int32)
    weights = threefry(key, links, _STREAM)[0]

    def least_in_group(groups: Array, values: Array, counted: Array) -> Array:
        most = values.dtype.type(jnp.iinfo(values.dtype).max)
        return jnp.full(nodes.size, most).at[groups].min(jnp.where(counted, values, most))

    def join(state: tuple[Array, Array]) -> tuple[Array, Array]:
        group, kept = state
        sides = group[ends]
        leads_out = jnp.broadcast_to(sides[0] != sides[1], sides.shape)
        lightest = leads_out & (weights == least_in_group(sides, weights, leads_out)[sides])
        taken = least_in_group(sides, links, lightest)  # the first of equally light links, so that no cycle forms
        has_link = taken < len(links)
        beyond = sides.sum(0, dtype=jnp.int32)[jnp.where(has_link, taken, 0)] - themselves
        parent = jnp.where(has_link, beyond, themselves)
        parent = jnp.where(parent[parent] == themselves, jnp.minimum(parent, themselves), parent)  # a pair has a root
        root = lax.while_loop(lambda up: (up[up] != up).any(), lambda up: up[up], parent)
        return root[group], kept.at[taken].set(True, mode="drop")

    _, kept = lax.while_loop(lambda s: (s[0] != s[0][0]).any(), join, (themselves, jnp.zeros(len(links), bool)))
    east, south = jnp.split(kept, 2)
    return east.reshape(side, side - 1), south.reshape(side - 1, side)
