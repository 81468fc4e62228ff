"""tilewright.jit beside real JAX, from the installed wheel. with_jax.sh runs it."""

import contextlib
import importlib.util
import inspect
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import tilewright
from serving import python, serve, wait_until
from tilewright import _library

needs_grpc = unittest.skipUnless(importlib.util.find_spec("grpc"), "it needs grpcio")


class JitTest(unittest.TestCase):
    def assert_same(self, ours, theirs):
        self.assertEqual(jax.tree.map(jax.typeof, ours), jax.tree.map(jax.typeof, theirs))
        for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs)):
            self.assertTrue(jnp.array_equal(a, b), (a, b))

    @unittest.skipUnless(importlib.util.find_spec("flax"), "it needs Flax")
    def test_a_flax_model_matches_and_its_report_names_layers(self):
        import flax.linen as nn

        class Model(nn.Module):
            @nn.compact
            def __call__(self, x):
                x = nn.gelu(nn.Dense(96, dtype=jnp.bfloat16, name="hidden")(nn.LayerNorm()(x)))
                return nn.Dense(10, dtype=jnp.bfloat16, name="head")(x)

        x = np.random.default_rng(0).standard_normal((40, 70), np.float32)
        weights = jax.jit(Model().init)(jax.random.key(0), x)
        apply = tilewright.jit(Model().apply)
        ours, theirs = apply(weights, x), jax.jit(Model().apply)(weights, x)
        self.assertEqual(jax.typeof(ours), jax.typeof(theirs))
        ours, theirs = np.float32(ours), np.float32(theirs)
        self.assertLess(np.linalg.norm(ours - theirs), 1e-2 * np.linalg.norm(theirs))
        self.assertIn("Model/head", " ".join(k["op_name"] for k in apply.last_report.kernels))
        shapes = jax.eval_shape(lambda *arguments: arguments, weights, x)
        self.assertEqual(apply.estimate(*shapes).cycles, apply.last_report.cycles)

    def test_a_report_names_the_python_line(self):
        line = inspect.currentframe().f_lineno + 1
        report = tilewright.jit(lambda x: x @ x).estimate(np.ones((32, 32), np.float32))
        self.assertIn(f"jax_test.py:{line}", report.kernels[0]["source"])

    def test_pytrees_static_arguments_and_every_kind_of_leaf(self):
        def f(tree, times, *, key, name, unused):
            doubled = tree["wide"] * times
            return {name: (doubled, None, tree["step"] + 1), "narrow": tree["narrow"],
                    "bits": jax.random.bits(key, (3,)), "key": jax.random.fold_in(key, 1)}

        tree = {"wide": np.arange(6.0), "step": 4,
                "narrow": [jnp.array([-2, 3], t) for t in (jnp.int4, jnp.float8_e4m3fn, bool)]}
        options = {"static_argnames": ("times", "name")}
        named = {"key": jax.random.key(7), "name": "a", "unused": 1.5}
        self.assert_same(tilewright.jit(**options)(f)(tree, 3, **named),
                         jax.jit(f, **options)(tree, 3, **named))

    @needs_grpc
    def test_one_compile_for_each_signature_and_weights_are_placed_once(self):
        with serve() as (address, _), tilewright.Server(address) as server:
            f = tilewright.jit(lambda w, x, n: w * x + n, static_argnums=2, server=server)
            w = jnp.arange(4.0)
            for x, n in [(1.0, 1), (2.0, 1), (2.0, 2), (np.ones(4), 2), (3.0, 1)]:
                np.testing.assert_array_equal(f(w, x, n), w * x + n)
            counters = server.counters()
            compiles, puts, runs = 3, 3, 5
            self.assertEqual((counters["programs"], counters["requests"]),
                             (compiles, compiles + puts + runs))
            del w
            wait_until(lambda: server.counters()["buffers"] == 0)

    @needs_grpc
    def test_goes_on_after_its_server_is_restarted(self):
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            f = tilewright.jit(jnp.negative, server=f"unix:{folder}/socket")
            for _ in range(2):
                with serve(f"--listen=unix:{folder}/socket"):
                    self.assertEqual(f(jnp.int32(2)), -2)

    def test_donation(self):
        step = tilewright.jit(lambda state, x: (x.sum(), state + x), donate_argnums=0,
                              keep_on_device=(False, True))
        first, x = jnp.ones(40), jnp.arange(40.0)
        _, second = step(first, x)
        total, third = step(second, x)
        self.assertEqual([a.is_deleted() for a in (first, second, third, x)],
                         [True, True, False, False])
        self.assertIsInstance(total, jax.Array)
        self.assertIsInstance(third, tilewright.Buffer)
        np.testing.assert_array_equal(third, 1 + 2 * x)

    def test_an_array_over_numpys_memory_changes_with_it(self):
        raw = np.zeros(4096 + 16, np.float32)
        aligned = raw[-raw.ctypes.data % 64 // 4:][:4096]
        view = jax.device_put(aligned).block_until_ready()
        total = tilewright.jit(jnp.sum)
        self.assertEqual(total(view), 0)
        aligned[-1] = 5
        self.assertEqual((total(view), jax.jit(jnp.sum)(view)), (5, 5))

    def test_a_kept_result_keeps_its_weak_type_and_may_be_closed_over(self):
        kept = tilewright.jit(lambda s: s + 1, keep_on_device=True)(2.0)
        x = jnp.ones(2, jnp.bfloat16)
        self.assert_same(tilewright.jit(lambda x, s: x * s)(x, kept), x * 3.0)
        self.assert_same(tilewright.jit(lambda x: x * kept)(x), x * 3.0)

    def test_closures_when_jax_simplifies_constants(self):
        code = ("import jax, numpy, tilewright\n"
                "w, b = jax.numpy.arange(40.0), numpy.ones(40, 'f4')\n"
                "print(tilewright.jit(lambda x: (x * w + b).sum())(2.0))")
        self.assertEqual(python("-c", code, JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS="1"), "1600.0\n")

    def test_the_high_half_of_a_product(self):
        if not hasattr(jax.lax, "mulhi"):
            self.skipTest("this JAX has no mulhi")
        x = jnp.array([-2**31, -7, 2**31 - 1], jnp.int32)
        self.assert_same(tilewright.jit(jax.lax.mulhi)(x, x[::-1]), jax.lax.mulhi(x, x[::-1]))

    def test_weights_are_narrowed_and_inputs_are_not(self):
        def narrowed(f, *arguments):
            options = {"xla_tensix_weight_format": "bfp4"}
            report = tilewright.jit(f, compiler_options=options).estimate(*arguments)
            return [liberty["place"].split(".")[0] for liberty in report.liberties]

        w = jax.random.normal(jax.random.key(0), (64, 64), jnp.bfloat16)
        self.assertEqual(narrowed(lambda x: x @ w, w), ["constant"])
        self.assertEqual(narrowed(lambda w, x: w @ x, w, w), ["w"])
        with self.assertWarnsRegex(UserWarning, r"took %b\b.*--xla_tensix_weights"):
            self.assertEqual(narrowed(lambda a, b: a @ b, w, w), ["b"])

    def test_an_estimate_follows_the_arguments_that_it_is_given(self):
        f = tilewright.jit(lambda x, n: jax.lax.fori_loop(0, n, lambda i, x: jnp.tanh(x), x))
        x = jax.ShapeDtypeStruct((64, 64), jnp.float32)
        self.assertEqual([loop["iterations"] for loop in f.estimate(x, 100).loops], [100])
        unknown = f.estimate(x, jax.ShapeDtypeStruct((), jnp.int32))
        self.assertIsNone(unknown.device_seconds)
        self.assertIn("no total", repr(unknown))
        self.assertRegex(str(unknown), "device time +no total.*\n +loops .* for each iteration")

    def test_nests_in_itself_and_says_when_xla_takes_over(self):
        square = tilewright.jit(lambda x: x * x)
        self.assertEqual(tilewright.jit(jax.grad(square))(3.0), 6)
        with self.assertWarnsRegex(UserWarning, "left to XLA"):
            self.assertEqual(jax.grad(square)(3.0), 6)

    def test_an_error_is_ours_and_names_the_line(self):
        with self.assertRaisesRegex(tilewright.Error, r"(?s)jax_test\.py:\d+.*remedy"):
            tilewright.jit(jnp.fft.fft, compiler_options={"xla_tensix_host_fallback": False})(
                jnp.ones(8, jnp.complex64))

    def test_the_transpose_flag_in_xla_flags_reaches_us_and_not_jaxlib(self):
        code = ("import jax, tilewright\n"
                "f = tilewright.jit(lambda x: jax.numpy.tanh(x.T).T)\n"
                "x = jax.numpy.ones((64, 32))\n"
                "print(jax.device_count(), 'transpose(' in f.program(x).stage('hlo'))")
        # jaxlib exits if it does not know one of those that we leave it.
        shared = " ".join(f"--{name}={'' if name.endswith(('_to', '_re')) else 0}"
                          for name in _library.option_names() if name.startswith("xla_dump_"))
        for flag, printed in [("true", "2 False\n"), ("false", "2 True\n")]:
            flags = (f"--xla_gpu_transpose_to_bitcast={flag} {shared} "
                     "--xla_force_host_platform_device_count=2")
            self.assertEqual(python("-c", code, XLA_FLAGS=flags), printed)

    def test_jax_loads_after_us_in_a_virtual_environment(self):
        with tempfile.TemporaryDirectory() as folder:
            python("-m", "venv", "--system-site-packages", "--without-pip", folder)
            code = "import tilewright, jax; print(jax.numpy.ones(2).sum())"
            printed = subprocess.check_output([f"{folder}/bin/python", "-c", code], text=True)
        self.assertEqual(printed, "2.0\n")

    def test_the_manuals_code_runs(self):
        page = Path("docs/jax.md").read_text().partition("## tilewright.jit")[2]
        blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        names = {}
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            exec("\n".join(blocks), names)
            self.assertTrue(Path("layer.html").exists())
        self.assertEqual(names["commonest"], 9)

    def test_the_example_decoder(self):
        self.assertIn("They match", python("examples/jax_decoder.py"))


if __name__ == "__main__":
    unittest.main()
