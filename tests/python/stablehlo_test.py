"""Each form of StableHLO that JAX writes gives what JAX computes."""

import functools
import unittest

import jax
import jax.numpy as jnp
import numpy as np
import scipy.special
import tilewright
from jax import lax
from jax._src.lib import _jax

jax.config.update("jax_enable_x64", True)
X = np.random.default_rng(0).normal(size=(6, 8)).astype(np.float32)
MANY = np.random.default_rng(1).normal(size=300)


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (2, 1), "SAME")


def capturing(x):
    y = lax.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] * x), (0, x))[1]
    return lax.switch(jnp.argmax(x) % 3, [lambda: y, lambda: x + 1,
                                          lambda: lax.cond(y[0, 0] > 0, lambda: x, lambda: -y)])


PROGRAMS = {
    "movement": lambda x: (x[1:5:2, ::-1], lax.pad(x, 1.0 + x[0, 0], [(1, -1, 2), (0, 1, 0)]),
                           jnp.tile(x.T, (2, 1, 1)),
                           lax.dynamic_update_slice(x, lax.dynamic_slice(x, (1, 2), (2, 2)),
                                                    (3, 4))),
    "indexing": lambda x: (jnp.take_along_axis(x, jnp.argsort(x), 1),
                           x.at[jnp.array([1, 1])].add(x[:2]), lax.top_k(x, 3),
                           lax.approx_min_k(x, 2, 0)),
    "products": lambda x: (jnp.einsum("ab,ac->abc", x, x, precision="highest"),
                           lax.dot(x, x.T, precision=lax.DotAlgorithmPreset.F32_F32_F32),
                           lax.conv_general_dilated(x[None], x.reshape(4, 3, 4), (2,), [(1, 2)],
                                                    (2,), (3,), feature_group_count=2)),
    "windows": lambda x: (jnp.cumsum(x, 1), pool(x), jax.grad(lambda v: pool(v).sum())(x)),
    "control": lambda x: (capturing(x), lax.optimization_barrier((x, x + 1)),
                          lax.composite(lambda v, by: v * by, "my.scale")(x, by=3)),
    "types": lambda x: (lax.reduce_precision(x, 5, 4), x.view(jnp.int16),
                        jnp.fft.rfft(x) * (1 + 2j), jnp.isinf(x),
                        (x * 3).astype(jnp.int4).astype(int), jnp.clip(x, -jnp.inf, 0.5),
                        x[0, 0] * MANY, jnp.where(MANY > 0, x[0, 0], 1),
                        np.array([-8, 7], jnp.int4).astype(int) + x[0, 0]),
    "decompositions": lambda x: (jnp.linalg.cholesky(x @ x.T), *jnp.linalg.qr(x),
                                 jnp.linalg.solve(x[:, :6], x)),
    "random": lambda x: jax.random.normal(jax.random.key(3), x.shape, x.dtype) + x,
    "functions": lambda x: [f(x / 4) for f in (jnp.arcsin, jnp.arctan, jnp.sinh, jnp.arctanh,
                                               lax.erf, jnp.square)],
}

POSITIVE = np.geomspace(1e-3, 1e4, 400)
BOTH_SIGNS = np.concatenate([POSITIVE, -POSITIVE[:250]])
ENDS = [0, 1, -1, np.inf, np.nan]
# With their operands, and the magnitude below which the error counts as absolute.
SPECIAL_FUNCTIONS = [
    (lax.erfc, scipy.special.erfc, [[*np.linspace(-5, 4, 500), *ENDS, -np.inf]], 0),
    (lax.erf_inv, scipy.special.erfinv, [[*np.tanh(np.linspace(-7, 7, 500)), *ENDS]], 0),
    (lax.lgamma, scipy.special.gammaln, [[*BOTH_SIGNS, *ENDS]], 1),
    (lax.digamma, scipy.special.digamma, [[*BOTH_SIGNS, np.inf, np.nan]], 1),
    (lax.bessel_i1e, scipy.special.i1e, [[*BOTH_SIGNS, *ENDS]], 0),
    (lax.zeta, scipy.special.zeta, [np.linspace(1.1, 9, 400), POSITIVE[::-1]], 0),
    (lax.polygamma, scipy.special.polygamma, [np.arange(400) % 4, POSITIVE], 1e-30),
]


def forms_of(function, *arguments, platform="tpu"):
    lowered = jax.jit(function).trace(*arguments).lower(lowering_platforms=(platform,))
    text = lowered.as_text(debug_info=True)
    return {
        "text": text,
        "text without locations": lowered.as_text(),
        "generic": lowered.compiler_ir().operation.get_asm(print_generic_op_form=True,
                                                           enable_debug_info=True,
                                                           use_local_scope=True),
        "bytecode": _jax.mlir.serialize_portable_artifact(text, "1.13.0", True),
        "export": bytes(jax.export.export(jax.jit(function),
                                          platforms=[platform])(*arguments).serialize()),
    }


def run(module, *arguments):
    return tilewright.compile(module, platform="interpreter").execute(arguments).results


class StableHloTest(unittest.TestCase):
    def test_every_form_of_every_program(self):
        for name, function in PROGRAMS.items():
            wanted = jax.tree.leaves(jax.jit(function)(X))
            for form, module in forms_of(function, X, platform="unknown").items():
                with self.subTest(name, form=form):
                    for got, value in zip(run(module, X), wanted, strict=True):
                        np.testing.assert_allclose(got, value, rtol=1e-4, atol=1e-5)

    def test_special_functions_are_accurate_for_their_type(self):
        for function, truth, operands, floor in SPECIAL_FUNCTIONS:
            for dtype in (np.float32, np.float64):
                with self.subTest(function.__name__, dtype=dtype):
                    given = [np.asarray(x, dtype) for x in operands]
                    got, = run(jax.jit(function).lower(*given).as_text(), *given)
                    steps = 32 * np.finfo(dtype).eps
                    np.testing.assert_allclose(got, truth(*(x.astype(float) for x in given)),
                                               rtol=steps, atol=steps * floor)

    def test_next_after_is_exact(self):
        values = np.float32([0, -0.0, 1, -1, 3e38, np.inf, -np.inf, np.nan])
        a, b = (x.ravel() for x in np.meshgrid(values, values))
        np.testing.assert_array_equal(run(jax.jit(lax.nextafter).lower(a, b).as_text(), a, b)[0],
                                      np.nextafter(a, b))

    def test_kernels_name_their_scopes_and_lines(self):
        def layer(x):
            with jax.named_scope("Block"):
                return jax.nn.relu(x @ x.T)

        for form in ("text", "generic", "bytecode", "export"):
            kernel, = tilewright.compile(forms_of(layer, X)[form]).estimate().kernels
            self.assertEqual((kernel["layer"], kernel["python_line"].rpartition("/")[2]),
                             ("Block", f"stablehlo_test.py:{layer.__code__.co_firstlineno + 2}"))

    def test_donation(self):
        donating = jax.jit(lambda a, b: (a.sum(), a + b), donate_argnums=1)
        self.assertEqual(tilewright.compile(donating.lower(X, X).as_text()).donated, {1})

    def test_an_export_for_several_platforms(self):
        exported = jax.export.export(jax.jit(jnp.cumsum), platforms=["cpu", "tpu"])(X)
        np.testing.assert_allclose(run(bytes(exported.serialize()), X)[0], X.cumsum(), atol=1e-5)

    def test_symbolic_sizes_are_refused_with_a_remedy(self):
        shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 4"), np.float32)
        exported = jax.export.export(jax.jit(functools.partial(jnp.sum, axis=0)))(shape)
        for module in (bytes(exported.serialize()), exported.mlir_module()):
            with self.assertRaisesRegex(tilewright.Error,
                                        "remedy: export the program with fixed sizes"):
                tilewright.compile(module)


if __name__ == "__main__":
    unittest.main()
