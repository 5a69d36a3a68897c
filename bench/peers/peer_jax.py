"""RM+ on JAX, with the iterations between two checks in one compiled loop."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from driver import Variant
from rmplus import CHECK_EVERY, Algorithm, Array, State

# On small games XLA's own loops beat the library that it calls by default, by about two to one.
# A JAX that does not know these options fails those variants only.
OWN_LOOPS = {"xla_cpu_experimental_ynn_fusion_type": "", "xla_cpu_prefer_vector_width": 512}


def variants(device: str) -> list[Variant]:
    """Return the ways worth trying."""
    if device == "cpu":  # JAX would prefer a GPU.
        jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.devices(device)  # Fails now, with the cause, if there is no such device.
    if device == "cuda":
        # XLA fuses a product into its sum, with none of the slow autotuning of a matmul.
        return [_compiled(Algorithm(jnp, jnp.maximum, last, "sum"), shrink=0.4, cuts=3) for last in (True, False)]
    last, first = Algorithm(jnp, jnp.maximum, True, "sum"), Algorithm(jnp, jnp.maximum, False, "matmul")
    choices = (last, OWN_LOOPS), (first, OWN_LOOPS), (first, None)
    return [_compiled(algorithm, shrink=0.6, cuts=7, options=options) for algorithm, options in choices]


def _compiled(algorithm: Algorithm, shrink: float, cuts: int, options: dict[str, Any] | None = None) -> Variant:
    def advance(payoffs: Array, before: State) -> State:
        after = jax.lax.fori_loop(0, CHECK_EVERY, lambda _, state: algorithm.iterate(payoffs, state), before)
        return algorithm.check(payoffs, before, after)

    steps = jax.jit(algorithm.start), jax.jit(advance, compiler_options=options), jax.jit(algorithm.select)
    name = algorithm.name + (", own loops" if options else "")
    return Variant(name, algorithm, *steps, jax.device_put, np.asarray, shrink, cuts)
