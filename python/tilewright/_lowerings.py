"""What JAX enables by a platform's name, in lists of its own that the tests try on each version."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax._src import callback, checkify, debugging
from jax._src.interpreters import mlir
from jax._src.lax import linalg

Rule = Callable[..., Any]

# They call Python. So does a TPU, with `send` and `recv`, which the plugin serves.
_CALLBACKS = (callback.pure_callback_p, callback.io_callback_p, debugging.debug_callback_p,
              debugging.debug_print_p, checkify.check_p)
# The CPU's rules for these give calls of LAPACK that our host can answer.
_WITH_LAPACK = (linalg.eigh_p, linalg.svd_p, linalg.lu_p)
# Only the CPU has rules for these, so it computes them in a callback.
_ON_THE_CPU = (linalg.eig_p, linalg.schur_p, linalg.hessenberg_p, linalg.tridiagonal_p,
               linalg.geqp3_p)


def register(platform: str) -> None:
    mlir._platforms_with_donation.append(platform)
    of_cpu = mlir._platform_specific_lowerings["cpu"]
    for primitive in _CALLBACKS:
        rule = (of_cpu.get(primitive) or mlir._lowerings[primitive]).rule
        mlir.register_lowering(primitive, _as_for_a_tpu(rule), platform, cacheable=False)
    for primitive in _WITH_LAPACK:
        mlir.register_lowering(primitive, of_cpu[primitive].rule, platform)
    for primitive in _ON_THE_CPU:
        mlir.register_lowering(primitive, mlir.lower_fun(functools.partial(_on_the_cpu, primitive)),
                               platform, cacheable=False)


class _ModuleForTpu:
    """Stands for the context of a module, and differs only in its platform."""

    platforms = ("tpu",)

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def _as_for_a_tpu(rule: Rule) -> Rule:
    def lower(context: Any, *operands: Any, **parameters: Any) -> Any:
        disguised = context.replace(module_context=_ModuleForTpu(context.module_context))
        results = rule(disguised, *operands, **parameters)
        if disguised.tokens_out is not None:
            context.set_tokens_out(disguised.tokens_out)
        return results

    return lower


def _on_the_cpu(primitive: Any, *operands: Any, **parameters: Any) -> Any:
    compute = functools.partial(primitive.bind, **parameters)
    return jax.pure_callback(compute, jax.eval_shape(compute, *operands), *operands,
                             vmap_method="broadcast_all")
