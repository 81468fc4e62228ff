#!/usr/bin/env python3
"""Block floats in tensors that kernels reach by rows of a face, or with a fill or an edge."""

import itertools
import unittest

from harness import DeviceTest, run

DEVICES = ("--xla_tensix_device=wormhole", "--xla_tensix_device=blackhole")
KV_CACHE = "--xla_tensix_kv_cache_format=bfp8"
ACTIVATIONS = "--xla_tensix_activation_format=bfp8"

TIED = """ENTRY main {
  embedding = bf16[700,96] parameter(0)
  tokens = s32[37,1] parameter(1)
  rows = bf16[37,96] gather(embedding, tokens), offset_dims={1}, collapsed_slice_dims={0},
    start_index_map={0}, index_vector_dim=1, slice_sizes={1,96}
  x = bf16[37,96] parameter(2)
  logits = bf16[37,700] dot(x, embedding), lhs_contracting_dims={1}, rhs_contracting_dims={1}
  ROOT both = tuple(rows, logits)
}"""
SCORES = """scores = bf16[3,4,80] dot(q, keys), lhs_batch_dims={0}, rhs_batch_dims={0},
    lhs_contracting_dims={2}, rhs_contracting_dims={2}"""
DECODING = f"""ENTRY main {{
  old = bf16[3,80,64] parameter(0)
  key = bf16[3,1,64] parameter(1)
  q = bf16[3,4,64] parameter(2)
  position = s32[] parameter(3)
  zero = s32[] constant(0)
  keys = bf16[3,80,64] dynamic-update-slice(old, key, zero, position, zero)
  {SCORES}
  ROOT both = tuple(scores, keys)
}}"""
DONATING = "HloModule m, input_output_alias={ {1}: (0, {}, may-alias) }\n" + DECODING
GROWING = DECODING.replace("old = bf16[3,80", "old = bf16[3,79").replace(
    "dynamic-update-slice(old, key, zero, position, zero)", "concatenate(old, key), dimensions={1}")


def convolutions(batch, last="convolution(kept, w2), window={size=3x3 pad=1_1x1_1}"):
    labels = ", dim_labels=b01f_01io->b01f"
    return f"""greater {{ a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT m = maximum(a, b) }}
    ENTRY main {{
      x = bf16[{batch},9,7,32] parameter(0)
      w1 = bf16[1,1,32,48] parameter(1)
      w2 = bf16[3,3,48,32] parameter(2)
      lowest = bf16[] constant(-inf)
      first = convolution(x, w1), window={{size=1x1}}{labels}
      kept = opt-barrier(first)
      ROOT last = {last}{labels if last.startswith("convolution") else ""}
    }}"""


def narrowed(done):
    return [liberty["what"] for liberty in done.report["liberties"]]


class BlockFloatsTest(DeviceTest):
    def test_a_tied_embedding_is_a_weight(self):
        for device, name in itertools.product(DEVICES, ("bfp8", "bfp4")):
            with self.subTest(device=device, format=name):
                done = self.matching(TIED, f"--xla_tensix_weight_format={name}", device)
                self.assertEqual(narrowed(done), [f"{name} weights"])

    def test_a_gather_gives_exactly_the_rows_that_the_format_holds(self):
        table = [float((row * 5 + column) % 13 - 6) * 2 ** (row % 9 + column // 16)
                 for row in range(700) for column in range(96)]
        tokens = [(7 * i * i + 3) % 700 for i in range(37)]
        module = TIED.replace("s32[37,1] parameter(1)", "s32[37,1] constant(%s)" % (
            "{" + ",".join(f"{{{token}}}" for token in tokens) + "}")).replace("r(2)", "r(1)")
        for name in ("bfp8", "bfp4"):
            done = run(module, f"--xla_tensix_weight_format={name}",
                       arguments=[((700, 96), table), ((37, 96), [1.0] * 37 * 96)])
            self.assertEqual(narrowed(done), [f"{name} weights"])
            self.assertEqual(done.values(), [x for t in tokens for x in table[96 * t:96 * t + 96]])

    def test_a_kv_cache_has_an_option_of_its_own(self):
        for device, module in itertools.product(DEVICES, (DONATING, DECODING, GROWING)):
            with self.subTest(device=device, module=module):
                done = self.matching(module, KV_CACHE, device)
                self.assertEqual(set(narrowed(done)), {"bfp8 KV cache"})
                self.assertLess(done.report["comparison"]["error"], 0.012)
        others = self.matching(DONATING, ACTIVATIONS, "--xla_tensix_weight_format=bfp8")
        self.assertEqual(narrowed(others), [])

    def test_keys_that_are_only_read_are_a_kv_cache_by_their_name(self):
        module = f"""ENTRY main {{
          q = bf16[3,4,64] parameter(0)
          keys = bf16[3,80,64] parameter(1)
          ROOT {SCORES}
        }}"""
        self.assertIn("found no KV cache", self.matching(module, KV_CACHE).errors)
        named = self.matching(module.replace("keys", "key_cache"), KV_CACHE)
        self.assertEqual(narrowed(named), ["bfp8 KV cache"])

    def test_a_named_activation_is_narrowed_at_any_batch(self):
        for device, batch in itertools.product(DEVICES, (1, 3, 10)):
            with self.subTest(device=device, batch=batch):
                done = self.matching(convolutions(batch), f"{ACTIVATIONS}:first", device)
                self.assertEqual(narrowed(done), ["bfp8 activations"])
                self.assertLess(done.report["comparison"]["error"], 0.012)

    def test_a_pool_pads_block_floats_with_minus_infinity(self):
        pool = "reduce-window(kept, lowest), window={size=1x2x2x1 pad=0_0x1_0x1_0x0_0}"
        for batch in (3, 16, 32):
            with self.subTest(batch):
                module = convolutions(batch, f"{pool}, to_apply=greater")
                done = self.matching(module, f"{ACTIVATIONS}:first")
                self.assertEqual(narrowed(done), ["bfp8 activations"])
                self.assertLess(done.report["comparison"]["error"], 0.012)


if __name__ == "__main__":
    unittest.main()
