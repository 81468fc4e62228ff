"""Sharded JAX programs run on the chips of a system, and agree with NumPy."""

import os
import unittest

import jax
import jax.numpy as jnp
import numpy as np
import tilewright
from jax.experimental import serialize_executable
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

os.environ["TILEWRIGHT_XLA_FLAGS"] = "--xla_tensix_device=t3k"
jax.config.update("jax_platforms", "tensix")
CHIPS = jax.devices()
MESH = Mesh(np.reshape(CHIPS, (2, 4)), ("a", "b"))
X, UP, DOWN = (np.random.default_rng(seed).normal(size=shape).astype(np.float32) / 8
               for seed, shape in enumerate([(64, 32), (32, 128), (128, 32)]))


def put(value, *spec, mesh=MESH):
    return jax.device_put(value, NamedSharding(mesh, P(*spec)))


def mlp(x, up, down):
    return jnp.tanh(x @ up) @ down


def assert_close(got, wanted):
    np.testing.assert_allclose(got, wanted, atol=1e-4, rtol=1e-4)


class MeshPluginTest(unittest.TestCase):
    def test_each_chip_is_a_device_with_its_own_memory(self):
        self.assertEqual([chip.id for chip in CHIPS], list(range(8)))
        before = [chip.memory_stats()["bytes_in_use"] for chip in CHIPS]
        x = jax.device_put(X, CHIPS[5])
        grown = [chip.memory_stats()["bytes_in_use"] - old for chip, old in zip(CHIPS, before)]
        self.assertEqual(grown, [X.nbytes * (chip.id == 5) for chip in CHIPS])
        moved = jax.device_put(x + 1, CHIPS[2]) * 2
        self.assertEqual(moved.devices(), {CHIPS[2]})
        assert_close(moved, (X + 1) * 2)

    def test_named_shardings_share_out_the_work(self):
        with tilewright.profile() as profile:
            y = jax.jit(mlp)(put(X, "a"), put(UP, None, "b"), put(DOWN, "b"))
        assert_close(y, np.tanh(X @ UP) @ DOWN)
        self.assertTrue(y.sharding.is_equivalent_to(NamedSharding(MESH, P("a")), 2))
        self.assertEqual(profile.report.chips, 8)
        self.assertEqual([c["operation"] for c in profile.report.collectives],
                         ["all-reduce f32[32,32]"])

    def test_replicated_and_eager_operations(self):
        assert_close(put(X) + 1, X + 1)
        assert_close(put(X, "b").sum(0)[::2], X.sum(0)[::2])
        assert_close(jax.jit(lambda: jnp.arange(16.0), out_shardings=NamedSharding(MESH, P("b")))(),
                     np.arange(16))

    def test_shard_map_on_chips_in_an_order_of_their_own(self):
        mesh = Mesh(np.array([CHIPS[i] for i in (3, 1, 6, 0)]), ("i",))

        @jax.jit
        @jax.shard_map(mesh=mesh, in_specs=P("i"), out_specs=(P("i"), P()))
        def turn(block):
            ring = [(i, (i + 1) % 4) for i in range(4)]
            return jax.lax.ppermute(block, "i", ring), jax.lax.psum(block, "i")

        turned, total = turn(put(X, "i", mesh=mesh))
        assert_close(turned, np.roll(X, 16, 0))
        assert_close(total, X.reshape(4, 16, 32).sum(0))

    def test_pmap(self):
        assert_close(jax.pmap(lambda v: v - jax.lax.pmean(v, "i"), "i")(X[:8]),
                     X[:8] - X[:8].mean(0))

    def test_a_training_step_donates_its_shards(self):
        def step(up, x):
            return up - 0.1 * jax.grad(lambda w: jnp.square(mlp(x, w, DOWN)).mean())(up)

        old = put(UP, None, "b")
        new = jax.jit(step, donate_argnums=0)(old, put(X, "a"))
        self.assertTrue(old.is_deleted())
        with jax.default_device(jax.devices("cpu")[0]):
            assert_close(new, step(UP, X))

    def test_an_executable_keeps_its_chips_when_it_is_saved(self):
        x = put(X, "i", mesh=Mesh(np.array(CHIPS[6:3:-2]), ("i",)))
        saved = serialize_executable.serialize(jax.jit(lambda v: v.sum(0)).lower(x).compile())
        loaded = serialize_executable.deserialize_and_load(*saved,
                                                           execution_devices=CHIPS[6:3:-2])
        assert_close(loaded(x), X.sum(0))

    def test_time_alone_follows_what_is_whole(self):
        with tilewright.profile(timing_only=True) as profile:
            _, count = jax.jit(lambda x, n: (x @ x.T, n + 1))(put(X, "b"), put(np.int32(4)))
        self.assertEqual(int(count), 5)
        self.assertGreater(profile.report.ethernet_bytes, 0)

    def test_a_callback_is_refused(self):
        with self.assertRaisesRegex(Exception, "cannot call back"):
            jax.jit(lambda x: jax.debug.print("{}", x.sum()))(put(X, "b"))

    def test_chosen_shardings_can_be_pasted(self):
        shapes = [jax.ShapeDtypeStruct(shape, jnp.bfloat16)
                  for shape in [(32, 4096), (4096, 16384), (16384, 4096)]]
        chosen = tilewright.jit(mlp).estimate(*shapes)
        mesh = eval(chosen.chosen_shardings["mesh"])
        shardings = [NamedSharding(mesh, eval(argument["spec"]))
                     for argument in chosen.chosen_shardings["arguments"]]
        costs = jax.jit(mlp, in_shardings=shardings).lower(*shapes).compile().cost_analysis()
        self.assertEqual(chosen.chips, 8)
        self.assertEqual(costs["cycles"], chosen.cycles)


if __name__ == "__main__":
    unittest.main()
