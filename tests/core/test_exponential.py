import jax
import numpy as np

from lrl_jax.core.exponential import exp_of_negative


def test_it_is_the_exponential_to_rounding():
    x = -np.float32(np.r_[np.linspace(0, 2, 100_001), np.linspace(2, 80, 100_001)])
    found, exact = np.float64(jax.jit(exp_of_negative)(x)), np.exp(np.float64(x))
    assert np.abs(found - exact).max() < 3e-7
    assert np.abs(found / exact - 1).max() < 1e-5


def test_the_best_move_has_odds_one_and_a_masked_move_has_none():
    assert jax.jit(exp_of_negative)(np.float32([0, -200, -1e30, -np.inf])).tolist() == [1, 0, 0, 0]
