from lrl_jax.transfer.protocol import NoTransfer


class MetaPrior(NoTransfer):
    pass
