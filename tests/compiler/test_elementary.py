import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
from jax import lax

SMALL = np.geomspace(1e-30, 1, 5000)


def both_signs(*parts):
    return np.concatenate([*parts, *(-part for part in parts)])


@pytest.mark.parametrize(
    ("function", "exact", "x", "error"),
    [
        (jnp.exp, np.exp, np.linspace(-5, 5, 50_001), 4e-7),
        (jnp.exp, np.exp, np.linspace(-86.9, 88.7, 50_001), 2e-6),
        (jnp.expm1, np.expm1, both_signs(SMALL, np.linspace(0.1, 5, 5000)), 1e-6),
        (jnp.log, np.log, np.r_[np.geomspace(1e-37, 1e38, 50_000), np.linspace(0.5, 2, 50_000)], 4e-7),
        (jnp.log1p, np.log1p, both_signs(SMALL[:-1], np.linspace(0.1, 0.99, 5000)), 5e-7),
        (jnp.tanh, np.tanh, both_signs(SMALL, np.linspace(0.1, 12, 50_000)), 4e-7),
        (lax.erf, scipy.special.erf, both_signs(SMALL, np.linspace(0.1, 5, 5000)), 5e-7),
        (lax.erfc, scipy.special.erfc, np.linspace(-5, 9, 50_000), 1e-5),
        (lax.erf_inv, scipy.special.erfinv, both_signs(1 - np.geomspace(1e-7, 0.999, 5000)), 1e-6),
        (jnp.sin, np.sin, both_signs(SMALL, np.geomspace(1, 1e12, 50_000)), 3e-7),
        (jnp.cos, np.cos, both_signs(SMALL, np.geomspace(1, 1e12, 50_000)), 3e-7),
    ],
)
def test_the_relative_error_is_that_of_rounding(compiled, function, exact, x, error):
    x = np.float32(x)
    np.testing.assert_allclose(compiled(function, x), exact(np.float64(x)), rtol=error)


def test_the_best_move_has_odds_one_and_a_masked_move_has_none(compiled):
    assert compiled(jnp.exp, np.float32([0, -200, -1e30, -np.inf])).tolist() == [1, 0, 0, 0]


def test_tiny_numbers_are_zero_in_the_kernel_but_not_after_it(compiled):
    tiny = np.full(64, 1e-30, np.float32)
    assert not compiled(lambda x: x * 1e-10, tiny).any()
    assert (tiny * np.float32(1e-10)).all()


def test_exp_overflows_unless_the_largest_of_its_own_entries_is_taken_away(agrees):
    rows = np.float32([[0, 300, -5], [1e30, 2, 3], [np.nan, 1, 2], [np.inf, 0, 1], [-np.inf, -np.inf, 4]])
    agrees(lambda x: [jnp.exp(x - top) for top in (x.max(), x.min(), x[::2].max(), (x / 2).max())], rows)
