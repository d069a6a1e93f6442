"""ε × learning rate for the two biases together, as a heat map."""

from pathlib import Path

import lrl_jax
from lrl_jax import analysis

lrl_jax.use_all_cores()
out = Path("results/epsilon_alpha")
spec = {
    "seeds": 1000,
    "tasks": {"family": "random_mazes"},
    "learner": {"kind": "trace", "learning_rate": [0.06, 0.125, 0.25, 0.5, 1.0]},
    "transfer": {"method": "both_biases", "epsilon": [0.5, 1, 2, 4, 8]},
}
result = lrl_jax.run(spec, out, progress=True)

print(analysis.choose_best(result, over=["learning_rate", "epsilon"]))
analysis.plot_heat_map(result, x="learning_rate", y="epsilon").figure.savefig(out / "heat_map.png", dpi=150)
print(f"Wrote {out / 'heat_map.png'}")
