"""A batch of pytrees as one table of 32-bit words, so that a lane loads or stores a whole run at once."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Int32
from numpy.typing import NDArray

from lrl_jax.core.lanes import transpose


@dataclasses.dataclass(frozen=True)
class Columns:
    """Where each leaf lies in a row."""

    structure: Any
    leaves: tuple[tuple[tuple[int, ...], np.dtype], ...]
    """Each leaf's shape within a row, and its dtype: 32 bits wide, or bool."""

    @classmethod
    def of(cls, batch: Any) -> "Columns":
        leaves, structure = jax.tree.flatten(batch)
        return cls(structure, tuple((leaf.shape[1:], np.dtype(leaf.dtype)) for leaf in leaves))

    @property
    def width(self) -> int:
        return sum(math.prod(shape) for shape, _ in self.leaves)

    def views(self, table: NDArray[np.int32]) -> Any:
        """The batch that `table` holds on the host, in place. A bool shows as an integer."""
        parts = [
            table[:, span].reshape(len(table), *shape).view(np.int32 if dtype == np.bool else dtype)
            for span, shape, dtype in self._spans()
        ]
        return jax.tree.unflatten(self.structure, parts)

    def lanes(self, table: Int32[Array, "rows width"], rows: Int32[Array, " lanes"]) -> Any:
        """Some of the rows as a pytree whose lane axis trails."""
        words = transpose(table.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False))

        def leaf(span: slice, shape: tuple[int, ...], dtype: np.dtype) -> Array:
            part = words[span].reshape(*shape, len(rows))
            return part != 0 if dtype == np.bool else lax.bitcast_convert_type(part, dtype)

        return jax.tree.unflatten(self.structure, [leaf(*span) for span in self._spans()])

    def _spans(self) -> list[tuple[slice, tuple[int, ...], np.dtype]]:
        ends = np.cumsum([math.prod(shape) for shape, _ in self.leaves]).tolist()
        return [
            (slice(end - math.prod(shape), end), shape, dtype)
            for end, (shape, dtype) in zip(ends, self.leaves, strict=True)
        ]


def as_rows(lanes: Any) -> Int32[Array, "lanes width"]:
    """The inverse of `Columns.lanes`."""
    words = [
        leaf.astype(jnp.int32) if leaf.dtype == jnp.bool else lax.bitcast_convert_type(leaf, jnp.int32)
        for leaf in jax.tree.leaves(lanes)
    ]
    return transpose(jnp.concatenate([word.reshape(-1, word.shape[-1]) for word in words]))
