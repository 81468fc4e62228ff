#!/usr/bin/env python3
"""Simulated time is repeatable, and the report says what it rests on."""

import math
import re
import unittest
from pathlib import Path

from harness import DeviceTest, modules, run

ALL = modules("e2e/*/*.hlo")
REPEATED = {name: ALL[name] for name in (
    "dot_over_many_cores", "dot_that_is_mostly_contraction", "attention", "unet_block",
    "loop_that_swaps_its_state", "lstm_f32", "branch_out_of_range_takes_the_last")}
KEPT = "--xla_gpu_transpose_to_bitcast=false"


def cycles(done):
    return [(kernel["name"], kernel["launches"], kernel["cycles"])
            for kernel in done.report["kernels"]]


class TimingTest(DeviceTest):
    def test_neither_threads_nor_values_change_the_cycles(self):
        def check(module):
            one, two = (self.matching(module, f"--host_threads={count}") for count in (1, 2))
            self.assertGreater(one.report["cycles"], 0)
            self.assertEqual(one.results, two.results)
            self.assertEqual(cycles(one), cycles(two))
            self.assertEqual(cycles(one), cycles(run(module, "--timing_only")))

        self.for_each(REPEATED, check)

    def test_time_alone_marks_what_it_assumes(self):
        module = ALL["loop_that_swaps_its_state"]
        self.assertNotIn("assumed data", run(module, "--timing_only").summary)
        from_argument = module.replace("zero = s32[] constant(0)", "zero = s32[] parameter(2)")
        done = run(from_argument, "--timing_only")
        self.assertRegex(done.summary, r"assumed data +\w+")
        self.assertEqual([loop["count"] for loop in done.report["loops"]], ["unknown"])

    def test_decoding_reads_the_cache_only_up_to_its_position(self):
        module = """
        add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = add(a, b) }
        max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = maximum(a, b) }
        ENTRY main {
          position = s32[1024] broadcast(s32[] convert(f32[] parameter(0)))
          q = bf16[2,4,32] convert(f32[2,4,32] parameter(1))
          k = bf16[2,1024,32] parameter(2)
          v = bf16[2,1024,32] parameter(3)
          places = s32[1024] iota(), iota_dimension=0
          seen = pred[1024] compare(places, position), direction=LE
          mask = pred[2,4,1024] broadcast(seen), dimensions={2}
          scores = f32[2,4,1024] dot(q, k), lhs_batch_dims={0}, rhs_batch_dims={0},
              lhs_contracting_dims={2}, rhs_contracting_dims={2}
          masked = select(mask, scores, f32[2,4,1024] broadcast(f32[] constant(-1e38)))
          peaks = reduce(masked, f32[] constant(-inf)), dimensions={2}, to_apply=max
          each_peak = f32[2,4,1024] broadcast(peaks), dimensions={0,1}
          powers = exponential(subtract(masked, each_peak))
          sums = reduce(powers, f32[] constant(0)), dimensions={2}, to_apply=add
          each_sum = f32[2,4,1024] broadcast(sums), dimensions={0,1}
          weights = bf16[2,4,1024] convert(divide(powers, each_sum))
          ROOT r = bf16[2,4,32] dot(weights, v), lhs_batch_dims={0}, rhs_batch_dims={0},
              lhs_contracting_dims={2}, rhs_contracting_dims={1}
        }"""
        data = [(shape, [math.sin(i * i) for i in range(math.prod(shape))])
                for shape in [(2, 4, 32), (2, 1024, 32), (2, 1024, 32)]]

        def traffic(done):
            return sum(kernel["dram_bytes"] for kernel in done.report["kernels"])

        whole = traffic(run(module, "--timing_only"))
        # Before the start, all is masked, and so every value has the same weight.
        for position, tiles in [(0, 1), (31, 1), (32, 2), (1023, 32), (5000, 32), (-1, 32)]:
            done = run(module, arguments=[((), [position]), *data])
            self.assertEqual(done.report["comparison"]["verdict"], "match", done.summary)
            self.assertEqual(whole - traffic(done), (32 - tiles) * 4 * 2048)

    def test_a_window_is_quicker_than_a_causal_mask_though_its_places_are_constants(self):
        def attention(window):
            def places(first):
                return f"s32[2048] constant({{{str(list(range(first, first + 2048)))[1:-1]}}})"

            return f"""
            add {{ a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = add(a, b) }}
            max {{ a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = maximum(a, b) }}
            ENTRY main {{
              own = s32[8,2048,2048] broadcast({places(0)}), dimensions={{1}}
              first = s32[8,2048,2048] broadcast({places(-window)}), dimensions={{1}}
              other = s32[8,2048,2048] broadcast({places(0)}), dimensions={{2}}
              earlier = compare(other, own), direction=LE
              near = compare(other, first), direction=GT
              scores = f32[8,2048,2048] dot(bf16[8,2048,64] parameter(0),
                  bf16[8,2048,64] parameter(1)), lhs_batch_dims={{0}}, rhs_batch_dims={{0}},
                  lhs_contracting_dims={{2}}, rhs_contracting_dims={{2}}
              low = f32[8,2048,2048] broadcast(f32[] constant(-1e38))
              masked = select(and(earlier, near), scores, low)
              peaks = reduce(masked, f32[] constant(-inf)), dimensions={{2}}, to_apply=max
              each_peak = f32[8,2048,2048] broadcast(peaks), dimensions={{0,1}}
              powers = exponential(subtract(masked, each_peak))
              sums = reduce(powers, f32[] constant(0)), dimensions={{2}}, to_apply=add
              each_sum = f32[8,2048,2048] broadcast(sums), dimensions={{0,1}}
              weights = bf16[8,2048,2048] convert(divide(powers, each_sum))
              ROOT r = bf16[8,2048,64] dot(weights, bf16[8,2048,64] parameter(2)),
                  lhs_batch_dims={{0}}, rhs_batch_dims={{0}}, lhs_contracting_dims={{2}},
                  rhs_contracting_dims={{1}}
            }}"""

        causal, window = (run(attention(size), "--timing_only").report for size in (2048, 256))
        self.assertEqual([len(causal["kernels"]), len(window["kernels"])], [1, 1])
        self.assertLess(window["cycles"], 0.6 * causal["cycles"])

    def test_a_large_product_fills_the_grid_and_nears_its_roofline(self):
        report = run("""ENTRY main {
          a = bf16[2048,2048] parameter(0)
          b = bf16[2048,2048] parameter(1)
          ROOT r = bf16[2048,2048] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        }""", "--timing_only").report
        self.assertEqual([kernel["cores"] for kernel in report["kernels"]], [64])
        self.assertTrue(1 <= report["device_seconds"] / report["roofline_seconds"] <= 3)

    def test_a_wide_exchange_does_not_hide_a_plan_on_fewer_cores(self):
        # Splitting the rows fills the grid, but its cores then swap a sum for every channel.
        report = run("""
        add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = add(a, b) }
        ENTRY main {
          x = bf16[4,1024,1280] parameter(0)
          groups = f32[4,1024,32,40] convert(bf16[4,1024,32,40] reshape(x))
          zero = f32[] constant(0)
          sums = reduce(groups, zero), dimensions={1,3}, to_apply=add
          squares = reduce(multiply(groups, groups), zero), dimensions={1,3}, to_apply=add
          ROOT r = tuple(sums, squares)
        }""", "--timing_only").report
        self.assertLess(report["device_seconds"] / report["roofline_seconds"], 2)

    def test_overlapping_windows_share_what_they_read(self):
        report = run(ALL["windows_by_pages"], "--timing_only", "--xla_tensix_grid=1x1").report
        tiles_for_each_tap = 9 * 7 * 2
        self.assertLess(report["dram_bytes"], 9 * tiles_for_each_tap * 2048 / 2)

    def test_the_summary_names_limits_and_scalar_code(self):
        done = run("ENTRY main { x = f32[40,50] parameter(0) ROOT r = reverse(x), dimensions={1} }")
        kernel = done.report["kernels"][0]
        self.assertRegex(done.summary, f"{kernel['name']} .* {kernel['limit']} +[0-9]+% busy")
        self.assertRegex(done.summary, f"scalar code +{kernel['name']}")
        self.assertNotIn("scalar code", run(ALL["dot_over_many_cores"]).summary)

    def test_a_transpose_by_hand_is_undone_or_kept(self):
        module = Path("examples/transposed_input.hlo").read_text()
        self.assertIsNone(re.search(r"\]\{", module.partition("ENTRY")[2]), "it has layouts")
        undone, kept = self.matching(module).report, self.matching(module, KEPT).report
        self.assertEqual([change["transpose"] for change in kept["layout_changes"]], ["by_hand"])
        self.assertNotEqual(undone["layout_changes"], kept["layout_changes"])
        self.assertNotEqual(undone["cycles"], kept["cycles"])
        self.assertRegex(run(module, KEPT).summary, "Layout changes.*\n.* cycles.*%by_hand")


if __name__ == "__main__":
    unittest.main()
