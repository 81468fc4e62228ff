"""JAX programs run unchanged on the plugin, and agree with the CPU."""

import contextlib
import gc
import importlib.util
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import tilewright
from jax.experimental import io_callback, serialize_executable

jax.config.update("jax_platforms", "tensix")
CHIP, CPU = jax.devices()[0], jax.devices("cpu")[0]
X = np.random.default_rng(0).normal(size=(6, 6)).astype(np.float32)


def script(code, folder=None, **variables):
    """Runs in a process of its own, with no import of ours."""
    return subprocess.run([sys.executable, "-c",
                           "import jax, jax.numpy as jnp\n" + textwrap.dedent(code)],
                          env=os.environ | variables, cwd=folder, capture_output=True, text=True)


class AgreementTest(unittest.TestCase):
    def assert_agrees(self, function, bound=1e-4):
        got = jax.tree.leaves(function())
        with jax.default_device(CPU):
            wanted = jax.tree.leaves(function())
        self.assertEqual({device for x in got for device in x.devices()}, {CHIP})
        for a, b in zip(got, wanted, strict=True):
            np.testing.assert_allclose(a, b, rtol=bound, atol=bound)

    def test_eager_operations_and_transformations(self):
        self.assert_agrees(lambda: [
            jnp.tanh(jnp.asarray(X)[1:, ::-2]).sum(0), jnp.argsort(X), jnp.zeros((0, 3)) + 1,
            jax.vmap(jax.grad(lambda v: jnp.sin(v).prod()))(X), jnp.fft.rfft(X),
            jax.lax.scan(lambda c, x: (c * 0.5 + x, c @ x), jnp.ones(6), X)])

    def test_random_numbers(self):
        def draw():
            a, b, c = jax.random.split(jax.random.key(1), 3)
            return (jax.random.normal(a, (40,)), jax.random.randint(b, (9,), 0, 99),
                    jax.random.permutation(c, 20))
        self.assert_agrees(draw)

    def test_linear_algebra(self):
        la = jnp.linalg
        self.assert_agrees(lambda: [
            la.inv(X), la.det(X), la.qr(X), la.svdvals(X), la.eigvalsh(X), la.eigvals(X),
            la.pinv(X), la.cholesky(X @ X.T), la.lstsq(X, X[0])[0],
            jax.vmap(la.eigvals)(X.reshape(4, 3, 3))], 1e-3)

    @unittest.skipUnless(importlib.util.find_spec("flax"), "no Flax installs beside this JAX")
    def test_a_training_loop(self):
        import flax.linen as nn
        import optax

        class Network(nn.Module):
            @nn.compact
            def __call__(self, x):
                x = nn.max_pool(nn.relu(nn.Conv(8, (3, 3))(x)), (2, 2), (2, 2))
                x = nn.LayerNorm()(x.reshape(len(x), -1))
                return nn.Dense(4)(nn.Dropout(0.1, deterministic=False)(x))

        def train():
            key, model, optimizer = jax.random.key(0), Network(), optax.adamw(1e-2, eps=1e-4)
            x, labels = jax.random.normal(key, (8, 8, 8, 3)), jnp.arange(8) % 4
            weights = model.init(key, x)

            @jax.jit
            def step(weights, state, key):
                loss, gradient = jax.value_and_grad(
                    lambda w: optax.softmax_cross_entropy_with_integer_labels(
                        model.apply(w, x, rngs={"dropout": key}), labels).mean())(weights)
                updates, state = optimizer.update(gradient, state, weights)
                return optax.apply_updates(weights, updates), state, loss

            state, losses = optimizer.init(weights), []
            for number in range(5):
                weights, state, loss = step(weights, state, jax.random.fold_in(key, number))
                losses.append(loss)
            self.assertLess(losses[-1], losses[0])
            return weights, losses
        self.assert_agrees(train, 1e-3)

    def test_decoding_with_a_donated_cache(self):
        def step(table, cache, token, position):
            cache = cache.at[position].set(table[token])
            scores = jnp.where(jnp.arange(len(cache)) <= position, cache @ table[token], -jnp.inf)
            return cache, jnp.argmax(jnp.roll(table, 1, 0) @ (jax.nn.softmax(scores) @ cache))

        def decode():
            table, cache, tokens = jax.random.normal(jax.random.key(2),
                                                     (50, 32)), jnp.zeros((64, 32)), [jnp.int32(3)]
            for position in range(8):
                old = cache
                cache, token = jax.jit(step, donate_argnums=1)(table, cache, tokens[-1], position)
                self.assertTrue(old.is_deleted())
                tokens.append(token)
            return cache, tokens
        self.assert_agrees(decode)


class ArraysTest(unittest.TestCase):
    def test_every_type_and_stride_comes_back(self):
        odd = np.zeros(3, [("a", "i1"), ("b", "f4")])
        odd["b"] = 1, 2, 3
        arrays = [X.T, X[::-2, 1], np.broadcast_to(X[0], (3, 6)), odd["b"], np.float32(2), X > 0,
                  X + 1j * X.T]
        arrays += [(X * 2).astype(t)
                   for t in (jnp.bfloat16, jnp.float8_e4m3fn, jnp.int4, np.int8, np.float16)]
        for array in arrays:
            placed = jax.device_put(array)
            for back in (placed, jax.jit(lambda x: x.reshape(-1))(placed),
                         jax.device_put(placed, CPU)):
                self.assertEqual(np.asarray(back).tobytes(), np.asarray(array).tobytes())

    def test_narrowed_weights_keep_their_values(self):
        weights = jax.random.normal(jax.random.key(0), (256, 256), jnp.bfloat16)
        x, wanted = jnp.ones((32, 256), jnp.bfloat16), np.asarray(weights + 0)
        narrow = jax.jit(jnp.matmul, compiler_options={"xla_tensix_weight_format": "bfp4"})
        self.assertFalse(np.array_equal(narrow(x, weights), x @ weights))
        narrow(x, weights)
        np.testing.assert_array_equal(weights + 0, wanted)

    def test_memory_is_counted_and_freed(self):
        gc.collect()
        before = CHIP.memory_stats()["bytes_in_use"]
        make = jax.jit(lambda: jnp.ones((1000, 1000))).lower().compile()
        x, with_padding = make(), make.memory_analysis().output_size_in_bytes
        self.assertGreater(with_padding, x.nbytes)
        self.assertEqual(CHIP.memory_stats()["bytes_in_use"] - before, with_padding)
        x.delete()
        self.assertLessEqual(CHIP.memory_stats()["bytes_in_use"], before)

    def test_running_out_of_memory_says_what_fills_it(self):
        with tilewright.profile(timing_only=True):
            held = [jnp.zeros((1 << 15, 1 << 15)) for _ in range(2)]
            with self.assertRaisesRegex(
                    (jax.errors.JaxRuntimeError, ValueError),
                    r"(?s)RESOURCE_EXHAUSTED.*8.0 GiB in 2 arrays of f32\[32768,32768\]"):
                held[0] + 1
            held.pop().delete()
            held[0] + 1

    def test_an_array_that_is_donated_and_passed_again_is_refused(self):
        x = jnp.ones(4)
        with self.assertRaisesRegex(Exception, "donat"):
            jax.jit(lambda a, b: a + b, donate_argnums=0)(x, x)
        self.assertEqual(x.sum(), 4)


class ProgramsTest(unittest.TestCase):
    def test_ahead_of_time(self):
        shape = jax.ShapeDtypeStruct((96, 128), jnp.float32)
        compiled = jax.jit(lambda x: x + jnp.tanh(x @ x.T) @ x,
                           donate_argnums=0).lower(shape).compile()
        costs, memory = compiled.cost_analysis(), compiled.memory_analysis()
        self.assertEqual((costs["flops"], costs["transcendentals"]),
                         (4 * 96 * 96 * 128 + 96 * 128, 96 * 96))
        self.assertGreater(costs["device_seconds"], costs["optimal_seconds"])
        self.assertEqual({memory.argument_size_in_bytes, memory.alias_size_in_bytes},
                         {4 * 96 * 128})
        self.assertIn("tanh", compiled.as_text())
        again = serialize_executable.deserialize_and_load(*serialize_executable.serialize(compiled))
        np.testing.assert_array_equal(again(jnp.ones(shape.shape)), compiled(jnp.ones(shape.shape)))

    def test_callbacks_run_in_order(self):
        @jax.jit
        def count(x):
            def step(i, x):
                jax.debug.print("{} {}", i, x, ordered=True)
                return jax.pure_callback(lambda v: v * 2, x, x)
            return io_callback(lambda v: v + 1, x, jax.lax.fori_loop(0, 3, step, x))

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertEqual(count(1), 9)
            jax.effects_barrier()
        self.assertEqual(printed.getvalue(), "0 1\n1 2\n2 4\n")
        with self.assertRaisesRegex(Exception, "division by zero"), self.assertLogs():
            jax.jit(lambda x: jax.pure_callback(lambda _: 1 / 0, x, x))(1.0)

    def test_bad_options_and_hazards_are_heard(self):
        with self.assertRaisesRegex(Exception, "did you mean --xla_tensix_grid"):
            jax.jit(jnp.sin, compiler_options={"xla_tensix_gird": "2x2"})(X)
        with self.assertWarnsRegex(RuntimeWarning, "an infinity or a NaN reached the matrix unit"):
            jnp.full((64, 64), jnp.inf, jnp.bfloat16) @ jnp.ones((64, 64), jnp.bfloat16)

    def test_a_profile_adds_every_launch(self):
        x = jnp.ones((64, 64), jnp.bfloat16)
        square = jax.jit(lambda x: x @ x)
        once = square.lower(x).compile().cost_analysis()["cycles"]
        with tilewright.profile() as profile:
            square(square(square(x)))
            self.assertEqual(profile.report.cycles, 3 * once)
            np.asarray(jnp.exp(x))
        square(x)
        report = profile.report
        self.assertEqual({p["module"]: p["runs"] for p in report.programs},
                         {"jit__lambda": 3, "jit_exp": 1})
        self.assertEqual(sum(kernel["cycles"] for kernel in report.kernels), report.cycles)
        self.assertEqual({p["name"]: p["transfers"] for p in report.time_parts if p["transfers"]},
                         {"results": 1})
        self.assertIn("plugin_test.py", report.kernels[0]["python_line"])
        self.assertIn("jit_exp/", report.to_html())

    def test_time_alone_gives_the_same_time_and_follows_counters(self):
        def run(**options):
            with tilewright.profile(**options) as profile, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                trips = jnp.int32(2) + 3
                y = jax.jit(lambda n, x: jax.lax.fori_loop(0, n, lambda _, v: v @ v,
                                                           x))(trips, jnp.eye(64))
                return int(trips), profile.report.cycles, float(y[0, 0])

        (trips, cycles, value), alone = run(), run(timing_only=True)
        self.assertEqual((trips, value), (5, 1))
        self.assertEqual(alone, (5, cycles, 0))


class ProcessTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_the_cpu_stays_the_default(self):
        done = script("print(jnp.ones(2).device.platform, jax.devices('tensix')[0].device_kind)",
                      XLA_FLAGS="--xla_tensix_device=blackhole")
        self.assertEqual((done.stdout, done.stderr), ("cpu blackhole\n", ""))

    def test_a_bad_option_stops_only_the_chip(self):
        done = script("print(jnp.ones(2).sum()); jax.device_put(1, jax.devices('tensix')[0])",
                      XLA_FLAGS="--xla_tensix_grid=99x99")
        self.assertEqual(done.stdout, "2.0\n")
        self.assertIn("99x99 is not a part of", done.stderr)

    def test_a_broken_library_does_not_stop_the_cpu(self):
        shutil.copytree(Path(tilewright.__file__).parent.parent, self.folder / "site")
        (self.folder / "site/tilewright/lib/libtilewright.so").write_bytes(b"broken")
        self.assertEqual(script("print(jnp.ones(2).sum())",
                                PYTHONPATH=str(self.folder / "site")).stdout, "2.0\n")

    def test_a_whole_script_on_time_alone_with_a_lasting_cache(self):
        def run():
            done = script("x = jnp.ones((8192, 8192), jnp.bfloat16); print(float((x @ x).sum()))",
                          self.folder, JAX_PLATFORMS="tensix", TILEWRIGHT_TIMING_ONLY="1",
                          TILEWRIGHT_REPORT="run.json", JAX_COMPILATION_CACHE_DIR="cache")
            self.assertIn("read as zeros", done.stderr)
            entries = {file: file.stat().st_ino
                       for file in (self.folder / "cache").rglob("*") if file.is_file()}
            return json.loads((self.folder / "run.json").read_text())["device_seconds"], entries

        seconds, entries = run()
        self.assertGreater(seconds, 1e-2)
        self.assertTrue(entries)
        self.assertEqual(run(), (seconds, entries))

    def test_a_file_of_options_narrows_a_cache_that_stays_on_the_chip(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "m.options").write_text(
                r"--xla_tensix_kv_cache_format='bfp8:^jit\(step\)/bd\x2cbsd->bs/dot_general$'")
            done = script("""
                import numpy as np, tilewright
                def step(cache, key, position):
                    cache = cache.at[:, position].set(key)
                    return cache, jnp.einsum("bd,bsd->bs", key, cache)
                keys = np.random.default_rng(0).normal(size=(2, 64, 32)).astype(jnp.bfloat16)
                cache, step = jnp.zeros_like(keys), jax.jit(step, donate_argnums=0)
                with tilewright.profile() as profile:
                    for position in range(64):
                        cache, _ = step(cache, keys[:, position], position)
                print({liberty["what"] for liberty in profile.report["liberties"]})
                print(np.abs(np.float32(cache) - np.float32(keys)).max())
                """, folder, XLA_FLAGS="m.options", JAX_PLATFORMS="tensix")
        self.assertEqual(done.returncode, 0, done.stderr)
        liberties, error = done.stdout.splitlines()
        self.assertEqual(liberties, "{'bfp8 KV cache'}")
        self.assertTrue(0 < float(error) <= 2 ** -5, error)

    def test_the_manual(self):
        for page, end in (("README.md", "## Speed"), ("docs/jax.md", "## tilewright.jit")):
            blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text().partition(end)[0],
                                re.DOTALL)
            done = script("".join(blocks), self.folder, JAX_PLATFORMS="tensix")
            self.assertTrue(blocks)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_page_on_sweeps(self):
        page = Path("docs/sweeps.md").read_text()
        command, = re.findall(r"^    hlo-sweep (\S+) (.*)", page, re.MULTILINE)
        block, = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        words = [str(Path(command[0]).resolve()), *command[1].split()]
        done = script(f"""{block}
from importlib.metadata import entry_points
entry_points(group="console_scripts")["hlo-sweep"].load()({words!r})""", self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertLessEqual({"batches.svg", "sweep.csv", "sweep.svg"}, {*os.listdir(self.folder)})


if __name__ == "__main__":
    unittest.main()
