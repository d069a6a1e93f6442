"""Counter-based random numbers: a run's draws depend on its seed and task, never on its neighbours.

A key is two uint32 words on the first axis, as JAX's raw Threefry keys are. The cipher is written out
because `jax.random` is a loop on the CPU and cannot enter a GPU kernel. These functions take NumPy arrays too.
"""

import enum
from typing import Any

import numpy as np
from jax import Array
from jaxtyping import Float32, UInt32

Key = UInt32[Array, "2 *lanes"]

FIRST_SOURCE = 1 << 31
"""Target tasks are numbered from 0 and source tasks from here."""

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


class Purpose(enum.IntEnum):
    """The independent streams of one task."""

    MAZE = 0
    WEIGHTS = 1
    RUN = 2
    PROBE = 3
    TRANSFER = 4
    MEMORY = 5
    REPLAY = 6


def threefry(key: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """Threefry2x32-20 (Salmon et al., 2011) of the counter (`first`, `second`)."""
    schedule = (key[0], key[1], key[0] ^ key[1] ^ np.uint32(0x1BD11BDA))
    x, y = _word(first) + schedule[0], _word(second) + schedule[1]
    for group in range(5):
        for distance in _ROTATIONS[group % 2]:
            x = x + y
            y = ((y << np.uint32(distance)) | (y >> np.uint32(32 - distance))) ^ x
        x, y = x + schedule[(group + 1) % 3], y + schedule[(group + 2) % 3] + np.uint32(group + 1)
    return x, y


def derive(key: Any, first: Any, second: Any = 0) -> Key:
    """A new key for each counter."""
    with np.errstate(over="ignore"):
        x, y = threefry(key, first, second)
    return x.__array_namespace__().stack([x, y])


def task_key(seed: Any, task: Any, purpose: Purpose, repeat: Any = 0) -> Key:
    """The key of one stream of one task of one seed."""
    return derive((_word(seed), _word(task)), int(purpose), repeat)


def uniforms(key: Key, counter: Any, stream: Any = 0) -> tuple[Float32[Array, "*lanes"], Float32[Array, "*lanes"]]:
    """Two independent numbers in [0, 1). They have 24 bits, so none rounds up to 1."""
    x, y = ((word >> np.uint32(8)).astype(np.int32).astype(np.float32) for word in threefry(key, counter, stream))
    return x * np.float32(2**-24), y * np.float32(2**-24)


def _word(number: Any) -> Any:
    return np.uint32(number) if isinstance(number, int) else number.astype(np.uint32)
