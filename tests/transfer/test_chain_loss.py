import jax
import numpy as np
import pytest

from lrl_jax.transfer import closed_form, descend, vpc_loss

NEW, CHAIN, CANDIDATE = np.random.default_rng(0).dirichlet(np.ones(4), (3, 30)).astype(np.float32).transpose(0, 2, 1)
BOTH = pytest.mark.parametrize("divergence", ["inclusive", "exclusive"])


def test_the_closed_forms_worked_by_hand():
    new, chain = np.array([0.9, 0.1]), np.array([0.5, 0.5])
    np.testing.assert_allclose(closed_form(new, chain, 0.25), [0.6, 0.4], rtol=1e-6)
    np.testing.assert_allclose(closed_form(new, chain, 0.5, "exclusive"), [0.75, 0.25], rtol=1e-6)


@BOTH
@pytest.mark.parametrize("ratio", [0.1, 0.5, 1.0])
def test_descent_reaches_the_closed_form(divergence, ratio):
    np.testing.assert_allclose(
        descend(NEW, CHAIN, ratio, divergence), closed_form(NEW, CHAIN, ratio, divergence), atol=1e-3
    )


@BOTH
def test_the_derivative_is_the_summand_of_equation_7_or_8(divergence):
    a, q = 0.3, CANDIDATE
    summands = {
        "exclusive": a * (np.log(q / NEW) + 1) + (1 - a) * (np.log(q / CHAIN) + 1),
        "inclusive": -a * NEW / q - (1 - a) * CHAIN / q,
    }
    gradient = jax.grad(lambda q: vpc_loss(q, NEW, CHAIN, a, divergence).sum())(q)
    np.testing.assert_allclose(gradient, summands[divergence], rtol=1e-4, atol=1e-5)


@BOTH
def test_probabilities_of_zero_give_no_nan(divergence):
    new, chain, candidate = np.eye(4, dtype=np.float32)[:3]
    loss, gradient = jax.value_and_grad(vpc_loss)(candidate, new, chain, 0.5, divergence)
    assert np.isfinite([loss, *gradient]).all()
    for minimise in (closed_form, descend):
        np.testing.assert_allclose(minimise(new, chain, 0.5, divergence), [0.5, 0.5, 0, 0], atol=1e-2)


def test_a_misspelt_divergence_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'inclusive'"):
        closed_form(NEW, CHAIN, 0.5, "inclusiv")
