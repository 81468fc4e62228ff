#!/usr/bin/env python3
"""No time or roofline passes a guess off as a fact, or hides what it leaves out."""

import unittest

from harness import DeviceTest, run

CONTRACTED = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def loop(condition, size=64):
    """Multiplies x by w while `condition` holds. Time alone cannot tell `done`."""
    state = f"(s32[], bf16[32,{size}], bf16[{size},{size}], pred[])"
    return f"""
    goes_on {{
      s = {state} parameter(0)
      i = copy(s#0)
      done = copy(s#3)
      {condition}
    }}
    step {{
      s = {state} parameter(0)
      y = bf16[32,{size}] dot(s#1, s#2), {CONTRACTED}
      corner = bf16[1,1] slice(y), slice={{[0:1], [0:1]}}
      done = not(is-finite(bf16[] reshape(corner)))
      ROOT r = tuple(add(s#0, s32[] constant(1)), y, s#2, or(s#3, done))
    }}
    ENTRY main {{
      x = bf16[32,{size}] parameter(0)
      w = bf16[{size},{size}] parameter(1)
      start = tuple(s32[] constant(0), x, w, pred[] constant(false))
      generate = while(start), condition=goes_on, body=step
      ROOT r = copy(generate#1)
    }}"""


def below(bound):
    return f"below = compare(i, s32[] constant({bound})), direction=LT\n"


def estimate(module, *flags):
    return run(module, "--timing_only", *flags)


def share_of_roofline(report):
    return report["roofline_seconds"] / report["device_seconds"]


class LoopsTest(DeviceTest):
    def test_a_counter_bounds_a_loop_that_data_may_end(self):
        for condition in (below(30) + "ROOT r = and(below, not(done))",
                          "last = compare(i, s32[] constant(30)), direction=EQ\n"
                          "ROOT r = not(or(done, last))"):
            with self.subTest(condition):
                real, timed = self.matching(loop(condition)), estimate(loop(condition))
                self.assertEqual((real.report["total"], timed.report["total"]),
                                 ("exact", "at most"))
                self.assertEqual(timed.report["cycles"], real.report["cycles"])
                self.assertRegex(real.summary, r"loops +\S+ runs 30 times")
                self.assertRegex(timed.summary, "cycles, at most\n +loops .* runs at most 30 times")

    def test_without_a_bound_there_is_an_iteration_and_no_total(self):
        for condition in ("ROOT r = not(done)", below(2**31 - 1) + "ROOT r = and(below, not(done))",
                          "begun = compare(i, s32[] constant(0)), direction=GE\n"
                          "ROOT r = and(begun, not(done))"):
            with self.subTest(condition):
                done = estimate(loop(condition))
                self.assertEqual([done.report[field] for field in ("device_seconds", "cycles")],
                                 [None, None])
                self.assertGreater(done.report["loops"][0]["iteration_seconds"], 0)
                self.assertRegex(done.summary, "no total.*\n +loops .* us for each iteration")
                self.assertNotIn("nan", done.summary)

    def test_an_unknown_branch_counts_as_the_slowest(self):
        done = estimate(f"""
          quick {{ x = bf16[512,512] parameter(0)  ROOT r = negate(x) }}
          slow {{ x = bf16[512,512] parameter(0)  ROOT r = bf16[512,512] dot(x, x), {CONTRACTED} }}
          ENTRY main {{
            x = bf16[512,512] parameter(0)
            ROOT r = conditional(pred[] parameter(1), x, x), true_computation=quick,
                false_computation=slow
          }}""")
        quick, slow = done.report["choices"][0]["branch_seconds"]
        self.assertLess(quick, slow)
        self.assertEqual((done.report["total"], done.report["device_seconds"]), ("at most", slow))

    def test_work_on_the_host_is_named_beside_the_time(self):
        done = run("ENTRY e { x = c64[64] parameter(0) ROOT r = fft(x), fft_type=FFT,"
                   " fft_length={64} }", "--xla_tensix_host_fallback=true")
        self.assertRegex(done.summary, "device time .*without 1 instruction on the host")


class RooflineTest(DeviceTest):
    def test_weights_that_l1_cannot_hold_count_in_each_iteration(self):
        def steps(count, size):
            return estimate(loop(below(count) + "ROOT r = copy(below)", size)).report

        self.assertGreater(share_of_roofline(steps(20, 8192)), 0.6)
        self.assertEqual(steps(20, 256)["roofline_limit"], "matrix unit")

    def test_inserted_zeros_are_no_work(self):
        report = estimate("""ENTRY main {
          x = bf16[2,256,64] parameter(0)
          w = bf16[8,64,64] parameter(1)
          ROOT r = bf16[2,1024,64] convolution(x, w), window={size=8 pad=5_5 lhs_dilate=4},
              dim_labels=b0f_0io->b0f
        }""").report
        # Two taps meet each output. The four phases line up only with four outputs more.
        self.assertEqual(sum(kernel["matrix_flops"] for kernel in report["kernels"]),
                         2 * (2 * 1028 * 64) * (2 * 64))

    def test_constants_count_as_arguments_do(self):
        given = "ENTRY e { c = f32[4096] parameter(1)  ROOT r = add(f32[4096] parameter(0), c) }"
        constant = given.replace("parameter(1)", f"constant({{{str(list(range(4096)))[1:-1]}}})")
        self.assertEqual(estimate(constant).report["roofline_seconds"],
                         estimate(given).report["roofline_seconds"])


if __name__ == "__main__":
    unittest.main()
