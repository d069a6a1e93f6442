import jax
import jax.extend.random
import numpy as np

from lrl_jax.core import randomness
from lrl_jax.core.randomness import FIRST_SOURCE, Purpose, task_key, threefry, uniforms


def test_threefry_equals_jaxs_own_on_the_host_and_on_the_device():
    key, counters = np.array([0x13198A2E, 0xF3707344], np.uint32), np.arange(2**32 - 50, 2**32 + 50).astype(np.uint32)
    expected = jax.extend.random.threefry_2x32(key, counters)
    for cipher in (threefry, jax.jit(threefry)):
        np.testing.assert_array_equal(np.concatenate(cipher(key[:, None], counters[:50], counters[50:])), expected)


def test_a_million_runs_have_a_million_keys():
    seeds, tasks = np.meshgrid(np.arange(250_000), [0, 1, FIRST_SOURCE, FIRST_SOURCE + 1])
    keys = task_key(seeds.ravel(), tasks.ravel(), Purpose.RUN).astype(np.uint64)
    assert len(np.unique(keys[0] << np.uint64(32) | keys[1])) == 1_000_000


def test_a_uniform_never_reaches_one(monkeypatch):
    monkeypatch.setattr(randomness, "threefry", lambda *_: (np.uint32(2**32 - 1), np.uint32(0)))
    assert uniforms(None, 0) == (np.float32(1 - 2**-24), 0)
