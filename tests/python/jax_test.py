"""tilewright.jit beside real JAX, from the installed wheel. with_jax.sh runs it."""

import contextlib
import inspect
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import tilewright
from serving import python, serve, wait_until
from tilewright import _library


class Model(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.gelu(nn.Dense(96, dtype=jnp.bfloat16, name="hidden")(nn.LayerNorm()(x)))
        return nn.Dense(10, dtype=jnp.bfloat16, name="head")(x)


class JitTest(unittest.TestCase):
    def assert_same(self, ours, theirs):
        self.assertEqual(jax.tree.map(jax.typeof, ours), jax.tree.map(jax.typeof, theirs))
        for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs)):
            self.assertTrue(jnp.array_equal(a, b), (a, b))

    def test_a_flax_model_matches_and_its_report_names_layers(self):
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
        blocks = re.findall(r"```python\n(.*?)```", Path("docs/jax.md").read_text(), re.DOTALL)
        names = {}
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            exec("\n".join(blocks), names)
            self.assertTrue(Path("layer.html").exists())
        self.assertEqual(names["commonest"], 9)

    def test_the_example_decoder(self):
        self.assertIn("They match", python("examples/jax_decoder.py"))


if __name__ == "__main__":
    unittest.main()
