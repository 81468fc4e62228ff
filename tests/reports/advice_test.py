#!/usr/bin/env python3
"""Follows each piece of advice as it is printed, and holds it to what it promises."""

import re
import shlex
import unittest

from workbench import ATTENTION, FLAX_MODEL, TOO_LARGE, Workbench, loop, product

# No test may depend on the host's speed.
ADVISE = ["--advise", "--advice_seconds=3600"]

RAGGED_IMAGE = """ENTRY e {
  x = bf16[3,20,20,31] parameter(0)
  k = bf16[3,3,31,32] parameter(1)
  ROOT y = bf16[3,20,20,32] convolution(x, k), window={size=3x3 pad=1_1x1_1},
    dim_labels=b01f_01io->b01f
}"""


class AdviceTest(Workbench):
    def advise(self, module, *flags, status=0):
        """Keeps the summary, and gives the report."""
        self.summary = self.run_module(module, "--report=advice.json", *ADVISE, *flags,
                                       status=status)
        return self.load("advice.json")

    def seconds_with(self, *words):
        self.tool("hlo-run", *words, "--report=followed.json")
        return self.load("followed.json")["device_seconds"]

    def follow_all(self, module, *flags):
        """Gives the flags of each experiment, as one string."""
        report = self.advise(module, *flags)
        printed = re.findall(r"^ +-([\d.]+)% .*\n(?:.*\n)??  +add:  (.*)", self.summary, re.M)
        self.assertEqual(len(printed), len(report["experiments"]))
        self.assertEqual(report["advice"]["untried"], [])
        for (percent, added), experiment in zip(printed, report["experiments"]):
            with self.subTest(added):
                self.assertEqual(shlex.split(added), experiment["flags"])
                self.assertEqual(shlex.split(experiment["command"])[-len(experiment["flags"]):],
                                 experiment["flags"])
                seconds = self.seconds_with("m.hlo", *flags, *shlex.split(added))
                self.assertAlmostEqual(seconds / experiment["device_seconds"], 1, delta=1e-9)
                gain = 1 - seconds / experiment["work"] / report["device_seconds"]
                self.assertAlmostEqual(gain, float(percent) / 100, delta=0.001)
                self.assertGreaterEqual(gain, 0.01)
        return [" ".join(experiment["flags"]) for experiment in report["experiments"]]

    def test_advice_on_small_models_gives_its_gain(self):
        for name, module, flags, expected in [
            ("decoding", product(32, 2048, 2048), [], "--xla_tensix_weight_format=bfp8"),
            ("f32", product(512, 512, 512, "f32"), [], "--xla_tensix_f32_matmul=tf32"),
            ("held back", FLAX_MODEL, ["--xla_tensix_grid=2x2"], "--xla_tensix_grid="),
            ("attention", ATTENTION, [], "--xla_tensix_erratum_guard=false"),
            ("image", RAGGED_IMAGE, [], "--resize=arg0:3=32"),
            ("resized", RAGGED_IMAGE, ["--resize=arg0:0=2"], "--resize=arg0:0=2,arg0:0=4"),
            ("loop", loop(20), [], "--xla_tensix_device=blackhole"),
        ]:
            with self.subTest(name):
                self.assertIn(expected, self.follow_all(module, "--timing_only", *flags))

    def test_advice_holds_for_a_run_with_values(self):
        self.assertTrue(self.follow_all(product(32, 256, 256), "--reference=none"))

    def test_pins_are_found_that_beat_the_planner(self):
        advised = self.follow_all(FLAX_MODEL, "--timing_only")
        self.assertTrue(any(flags.startswith("--xla_tensix_pins=") for flags in advised), advised)

    def test_the_whole_command_repeats_the_experiment(self):
        report = self.advise(FLAX_MODEL, "--timing_only", "--xla_tensix_split_fusions=fusion$")
        experiment = report["experiments"][-1]
        tool, *words = shlex.split(experiment["command"])
        self.assertEqual(tool, "hlo-run")
        self.assertEqual(self.seconds_with(*words), experiment["device_seconds"])

    def test_says_when_precision_is_traded(self):
        experiments = self.advise(product(32, 2048, 2048), "--timing_only")["experiments"]
        for experiment in experiments:
            self.seconds_with("m.hlo", "--timing_only", *experiment["flags"])
            has_liberties = bool(self.load("followed.json")["liberties"])
            self.assertEqual("trades away precision" in experiment["caveat"], has_liberties)
            self.assertEqual(experiment["price"] == "precision", has_liberties)
        self.assertRegex(self.summary, "weights in 8 bits.\n +This trades away precision")

    def test_a_loss_leads_to_the_mildest_experiment_that_shortens_it(self):
        report = self.advise(product(32, 2048, 2048), "--timing_only")
        [loss] = report["losses"]
        experiment = report["experiments"][loss["experiment"]]
        self.assertEqual(loss["flag"], "--xla_tensix_weight_format=bfp8")
        self.assertEqual(loss["advice"], experiment["change"])
        self.assertAlmostEqual(loss["saved_seconds"],
                               report["device_seconds"] - experiment["device_seconds"], delta=1e-9)

    def test_no_option_is_advised_that_would_be_ignored(self):
        insisting = product(512, 512, 512, "f32").replace(
            "dot(x, w)", "dot(x, w), operand_precision={highest,highest}")
        report = self.advise(insisting, "--timing_only")
        self.assertIn("tf32", report["advice"]["fruitless"])
        self.assertNotIn("tf32", [flag for each in report["experiments"] for flag in each["flags"]])

    def test_the_batch_is_named_after_the_input(self):
        report = self.advise("""ENTRY e {
          bias = bf16[1,256] parameter(0)
          w = bf16[256,256] parameter(1)
          x = bf16[1,256] parameter(2)
          y = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
          ROOT z = add(y, bias)
        }""", "--timing_only")
        self.assertIn("Use a batch of 2, not 1, in dimension 0 of %x.",
                      [each["change"] for each in report["experiments"]])

    def test_no_batch_is_advised_whose_products_would_not_grow(self):
        report = self.advise("""ENTRY e {
          tokens = bf16[64,512] parameter(0)
          w = bf16[512,512] parameter(1)
          chosen = s32[32,1] parameter(2)
          once = negate(tokens)
          twice = tanh(once)
          thrice = abs(twice)
          rows = bf16[32,512] gather(thrice, chosen), offset_dims={1}, collapsed_slice_dims={0},
            start_index_map={0}, index_vector_dim=1, slice_sizes={1,512}
          ROOT y = dot(rows, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        }""", "--timing_only")
        self.assertIn("a batch of 128", report["advice"]["fruitless"])

    def test_says_what_sets_the_limit_where_nothing_helps(self):
        stream = "ENTRY e { x = s32[4194304] parameter(0)\n ROOT y = not(x) }"
        report = self.advise(stream, "--timing_only")
        self.assertEqual({each["price"] for each in report["experiments"]} - {"hardware"}, set())
        share = round(100 * report["roofline_seconds"] / report["device_seconds"])
        self.assertRegex(self.summary, f"Nothing that was tried .* which DRAM sets, is {share}%")

    def test_names_what_the_budget_left_out_the_likeliest_first(self):
        for module, likeliest in [(product(32, 2048, 2048), "bfp8 weights"),
                                  (product(4096, 4096, 4096), "hifi2")]:
            report = self.advise(module, "--timing_only", "--advice_seconds=0")
            self.assertEqual(report["experiments"], [])
            self.assertEqual(report["advice"]["untried"][0], likeliest)
            self.assertIn(f"Not tried within --advice_seconds=0: {likeliest}; ", self.summary)

    def test_finds_the_ways_to_make_a_module_fit(self):
        (self.folder / "m.hlo").write_text(TOO_LARGE)
        printed = self.tool("hlo-run", "m.hlo", "--timing_only", *ADVISE, status=2, stream="stdout")
        ways = re.findall("add:  (.*)", printed)
        self.assertIn("--xla_tensix_weight_format=bfp8", ways)
        self.assertNotIn("--xla_tensix_weight_format=bfp4", ways)
        for way in ways:
            self.tool("hlo-run", "m.hlo", "--timing_only", *shlex.split(way))

    def test_experiments_write_no_dumps(self):
        self.run_module(loop(2), "--timing_only", "--xla_dump_to=plain")
        self.advise(loop(2), "--timing_only", "--xla_dump_to=advised")
        plain, advised = ({path.name for path in (self.folder / name).iterdir()}
                          for name in ["plain", "advised"])
        self.assertEqual(advised, plain)

    def test_there_is_nothing_to_compare_without_a_total(self):
        endless = loop(5).replace("zero = s32[] constant(0)", "zero = s32[] parameter(1)").replace(
            "direction=LT", "direction=NE")
        report = self.advise(endless, "--timing_only")
        self.assertEqual(report["experiments"], [])
        self.assertIn("No experiment was run, since data decides", self.summary)

    def test_refuses_flags_that_make_no_sense(self):
        for flags, cause in [
            (["--advise", "--advice_seconds=-1"], "is no time"),
            (["--advise", "--advice_seconds=nan"], "is no time"),
            (["--advice_seconds=5"], "no experiments"),
            (["--advise", "--platform=interpreter"], "no time to improve"),
            (["--resize=8"], "is not an argument, a dimension and a size"),
            (["--resize=arg7:0=8"], "has 2 arguments"),
            (["--xla_tensix_pins=kernel {"], "--xla_tensix_pins"),
        ]:
            self.assertRegex(self.run_module(product(32, 32, 32), *flags, status=2),
                             f"{cause}.*\n  remedy")


if __name__ == "__main__":
    unittest.main()
