#!/usr/bin/env python3
"""Holds traces against the reports of the same runs."""

import collections
import unittest

from workbench import FLAX_MODEL, HOSTILE, MARKUP, Workbench, loop

TRACKS = {"reader": "reader", "unpack": "compute: unpack", "math": "compute: math",
          "pack": "compute: pack", "writer": "writer"}


class TraceTest(Workbench):
    def trace(self, module, *flags):
        """Keeps the report, and the slices with their ends in nanoseconds."""
        self.report = self.report_of(module, "--trace=trace.json", *flags)
        events = self.load("trace.json")["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events
                 if event["name"] == "thread_name"}
        self.slices = [{**event, "track": names[event["tid"]], "begin": round(event["ts"] * 1e3),
                        "end": round((event["ts"] + event["dur"]) * 1e3)}
                       for event in events if event["ph"] == "X"]
        self.launches = [each for each in self.slices if each["track"] == "kernels"]
        self.assertAlmostEqual(self.launches[-1]["end"], self.report["device_seconds"] * 1e9,
                               delta=1)
        ends = collections.Counter()
        for each in self.slices:
            if each["cat"] != "totals":
                self.assertGreaterEqual(each["begin"], ends[each["tid"]])
                ends[each["tid"]] = each["end"]

    def during(self, launch):
        return [each for each in self.slices if each["cat"] in ("busy", "stall")
                and launch["begin"] <= each["begin"] and each["end"] <= launch["end"]]

    def assert_agrees(self, kernel):
        [launch] = [each for each in self.launches if each["name"] == kernel["name"]]
        cycles_per_ns = self.report["chip"]["clock_hz"] / 1e9
        self.assertAlmostEqual(launch["dur"] * 1e3 * cycles_per_ns, kernel["cycles"], delta=2)
        slices = self.during(launch)
        self.assertEqual(len({each["pid"] for each in slices}), kernel["cores"])
        traced = collections.Counter()
        for each in slices:
            cycles = (each["end"] - each["begin"]) * cycles_per_ns
            traced[each["track"], each["name"]] += cycles / kernel["cores"]
        reported = collections.Counter()
        for unit in kernel["units"]:
            reported[TRACKS[unit["name"]], "busy"] = unit["busy_cycles"]
            for stall in unit["stalls"]:
                reported[TRACKS[unit["name"]], "stall: " + stall["cause"]] = stall["cycles"]
        for key in traced.keys() | reported.keys():
            # Each end of a slice is rounded to a nanosecond.
            self.assertAlmostEqual(traced[key], reported[key], delta=kernel["cycles"] / 500,
                                   msg=(kernel["name"], key))

    def test_whole_kernels_agree_with_the_report(self):
        for device in ["wormhole", "blackhole"]:
            self.trace(FLAX_MODEL, f"--xla_tensix_device={device}", "--xla_tensix_grid=2x2",
                       "--xla_tensix_f32_matmul=tf32")
            self.assertNotIn("totals", {each["cat"] for each in self.slices})
            for kernel in self.report["kernels"]:
                self.assert_agrees(kernel)

    def test_kernels_that_are_cut_short_keep_their_totals(self):
        self.trace(FLAX_MODEL, "--trace_kernels=Block_1/down", "--trace_slices=5000")
        self.assertLessEqual(len(self.slices), 5000)
        self.assertIn("totals", {each["cat"] for each in self.slices})
        [kernel] = [each for each in self.report["kernels"] if each["layer"].endswith("1/down")]
        self.assert_agrees(kernel)
        self.assertEqual([launch["name"] for launch in self.launches if self.during(launch)],
                         [kernel["name"]])

    def test_a_long_loop_stays_within_the_bound(self):
        self.trace(loop(3000), "--trace_slices=1000")
        self.assertLessEqual(len(self.slices), 1000)
        self.assertRegex(self.launches[-1]["name"], r"^\d+ more launches$")
        self.assertTrue(self.during(next(e for e in self.launches if e["name"] == "dot_fusion")))

    def test_values_do_not_change_the_trace(self):
        self.trace(loop(3))
        self.run_module(loop(3), "--trace=values.json")
        self.assertEqual(self.load("values.json"), self.load("trace.json"))

    def test_metadata_stays_text(self):
        self.trace(HOSTILE)
        self.assertEqual(self.launches[0]["args"]["op_name"], MARKUP)

    def test_refuses_what_would_trace_nothing(self):
        for flags, cause in [
            (["--trace=t.json", "--trace_kernels=nowhere"], "is in no kernel's name"),
            (["--trace=t.json", "--trace_kernels=("], "is not a pattern"),
            (["--trace=t.json", "--trace_slices=0"], "is out of range"),
            (["--trace=t.json", "--platform=interpreter"], "has no cores"),
            (["--trace_kernels=dot"], "needs --trace"),
            (["--trace=t.json", "--html=./t.json"], "names the same file"),
            (["--trace=m.hlo"], "names the same file"),
        ]:
            self.assertRegex(self.run_module(loop(1), *flags, status=2), f"{cause}.*\n  remedy")
            self.assertFalse((self.folder / "t.json").exists())


if __name__ == "__main__":
    unittest.main()
