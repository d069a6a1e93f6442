from lrl_jax.engine import xla
def choose(b,q): return "xla", xla.advance
