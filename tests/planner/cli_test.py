#!/usr/bin/env python3
"""Uses the planner's stages, pins and devices through hlo-opt and hlo-run, the arguments."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HLO_OPT = os.path.abspath(sys.argv.pop(1))
HLO_RUN = os.path.abspath(sys.argv.pop(1))
DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def chain(size=256, kind="bf16"):
    """Two kernels, with a tensor between them."""
    matrix = f"{kind}[{size},{size}]"
    return (
        f"e {{ x = {matrix} parameter(0)\n w = {matrix} parameter(1)\n"
        f" h = {matrix} dot(x, w), {DOT}\n y = {matrix} dot(h, h), {DOT} }}"
    )


class PlannerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.module = chain()

    def call(self, tool, *flags, status=0):
        (self.folder / "m.hlo").write_text(self.module)
        done = subprocess.run(
            [tool, "m.hlo", *flags], cwd=self.folder, capture_output=True, text=True, env={}
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def launches(self, *flags):
        return json.loads(self.call(HLO_OPT, "--stage=launch-config", *flags))["kernels"]

    def report(self, *flags):
        self.call(HLO_RUN, "--report=r.json", "--xla_tensix_poison", *flags)
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual(report["comparison"]["verdict"], "match")
        return report

    def pin_file(self, text):
        (self.folder / "pins").write_text(text, encoding="utf-8")
        return "--xla_tensix_pin_file=pins"

    def pin(self, fields):
        """Pins the first kernel. Its fields start on line 3."""
        name = self.launches()[0]["name"]
        return self.pin_file(f'format_version: 1\nkernel {{ name: "{name}"\n{fields} }}')

    def device(self, fields):
        (self.folder / "chip").write_text(f'format_version: 1\nbase: "wormhole"\n{fields}')
        return "--xla_tensix_device=chip"

    def assert_refused(self, flag, cause, remedy=""):
        message = self.call(HLO_OPT, "--stage=plan", flag, status=2)
        self.assertRegex(message.partition("\n")[0], cause)
        self.assertRegex(message, "remedy: .*" + remedy)

    def test_lists_the_stages_in_order(self):
        stages = self.call(HLO_OPT, "--list-stages").split()
        expected = "hlo nest access plan buffer-assignment launch-config kernels".split()
        self.assertEqual([stage for stage in stages if stage in expected], expected)

    def test_a_plan_explains_itself_and_pins_itself(self):
        plan = self.call(HLO_OPT, "--stage=plan")
        self.assertRegex(plan, r"# Stage 0: product over i\d")
        self.assertRegex(plan, r"# Estimate: \d+ cycles on \d+ cores, limited by")
        self.assertRegex(plan, r"# Runner-up on \d+ cores, .*slower: ")
        for text in (plan, "\ufeff" + plan.replace("\n", "\r\n"), plan.replace("\n", "\r")):
            self.assertEqual(self.launches(self.pin_file(text)), self.launches())

    def test_the_buffer_assignment_has_the_peak_of_the_report(self):
        listing = self.call(HLO_OPT, "--stage=buffer-assignment")
        self.assertIn(f"Peak L1: {self.report()['peak_l1_bytes']:.0f} of", listing)
        self.assertRegex(listing, r"DRAM +\d+ +\d+ +start\.\.end +argument +%x")
        self.assertRegex(listing, r"L1 +\d+ +\d+ +0\.\.1 +scratch")

    def test_core_ranges_cover_the_cores_once(self):
        for grid in ("8x8", "5x3", "1x7"):
            for launch in self.launches(f"--xla_tensix_grid={grid}"):
                covered = [
                    [x, y]
                    for box in launch["core_ranges"]
                    for x in range(box["first"][0], box["last"][0] + 1)
                    for y in range(box["first"][1], box["last"][1] + 1)
                ]
                self.assertCountEqual(covered, [core["core"] for core in launch["cores"]])

    def test_symbolic_arguments_can_be_evaluated(self):
        self.module = "e { x = f32[<=4096,64] parameter(0)\n y = f32[<=4096,64] tanh(x) }"
        config = json.loads(self.call(HLO_OPT, "--stage=launch-config"))
        self.assertEqual(config["format_version"], 1)
        size = {"name": "n0", "tensor": "x", "dimension": 0, "bound": 4096}
        self.assertEqual(config["sizes"], [size])
        names = {"n0": 100, "ceildiv": lambda a, b: -(-a // b)}
        steps = [eval(str(axis["steps"]), names) for axis in config["kernels"][0]["axes"]]
        self.assertCountEqual(steps, [4, 2])

    def test_pins_a_grid(self):
        flag = self.pin("grid_x: 3 grid_y: 2")
        cores = [core["core"] for core in self.launches(flag)[0]["cores"]]
        self.assertTrue(len(cores) > 1 and all(x < 3 and y < 2 for x, y in cores), cores)
        self.report(flag)

    def test_a_kernel_on_a_part_of_the_grid_writes_to_l1(self):
        self.report(self.pin("grid_x: 1 result { number: 0 memory: L1 }"))

    def test_pins_a_memory(self):
        in_l1 = self.report(self.pin("result { number: 0 memory: L1 }"))
        in_dram = self.report(self.pin("result { number: 0 memory: DRAM }"))
        self.assertLess(in_l1["dram_bytes"], in_dram["dram_bytes"])

    def test_a_plan_and_a_report_show_a_distribution(self):
        flag = self.pin("result { number: 0 memory: L1 shards { rows: 2 } }")
        shards = "height shards of 2x8 pages on 4 cores"
        self.assertIn(shards, self.call(HLO_OPT, "--stage=plan", flag))
        self.assertIn(shards, self.call(HLO_OPT, "--stage=buffer-assignment", flag))
        self.call(HLO_RUN, "--html=page.html", flag)
        self.assertIn(shards, (self.folder / "page.html").read_text())

    def test_does_without_the_semaphores_that_a_chip_lacks(self):
        self.module = chain(1024)
        self.assertIn("semaphore_wait", self.call(HLO_OPT, "--stage=kernels"))
        flag = self.device("cores { max_semaphores: 1 }")
        self.assertNotIn("semaphore_wait", self.call(HLO_OPT, "--stage=kernels", flag))
        self.report(flag)

    def test_says_what_a_pin_costs(self):
        plan = self.call(HLO_OPT, "--stage=plan", self.pin('split: "none" groups: 1'))
        self.assertIn("on 1 core,", plan)
        self.assertIn("faster, but the pin rules it out", plan)

    def test_a_narrow_dst_is_a_liberty(self):
        exact = self.report()
        narrow = self.report(self.pin("dst_bits: 16"))
        self.assertEqual([liberty["what"] for liberty in narrow["liberties"]], ["16-bit DST"])
        self.assertGreater(narrow["comparison"]["error"], exact["comparison"]["error"])

    def test_refuses_a_narrow_dst_for_words_and_integers(self):
        for self.module in (
            chain(64, "s32"),
            chain(64, "f32"),
            "e { x = bf16[64,64] parameter(0)\n y = pred[64,64] is-finite(x) }",
        ):
            self.assert_refused(self.pin("dst_bits: 16"), "pins:3: .*DST", "dst_bits: 32")

    def test_refuses_blocks_that_overflow_l1(self):
        self.module = chain(2048)
        loops = re.findall(r'loop: "(i\d+)"', self.call(HLO_OPT, "--stage=plan"))[:3]
        blocks = " ".join(f'block {{ loop: "{loop}" steps: 16 }}' for loop in loops)
        self.assert_refused(
            self.pin(f'split: "none" buffer_depth: 4 {blocks}'),
            r"needs \d+ bytes of L1 on each core, and \d+ are free",
            "the nearest that works is (block|buffer_depth)",
        )

    def test_refuses_pins_that_cannot_work(self):
        for fields, cause, remedy in [
            ("grid_x: 9", "9x8 cores, and the grid is 8x8", "grid_x: 8 grid_y: 8"),
            ("grid_y: 0", "pins:3: grid_y is 0", "at least 1"),
            ("members_x: 9", "9x1 cores is larger than the 8x8 grid", "members_x: 8"),
            ("members_x: 8 groups: 9", "room for 8 such groups, not 9", "groups: 8"),
            ('block { loop: "i0" steps: 9 }', "longer than i0, which has 8", "steps: 8"),
            ('block { loop: "j0" steps: 1 }', "pins:3: .* has no loop 'j0'", "did you mean i0"),
            ('split: "i00"', "has no loop 'i00'", "did you mean i0"),
            ('input { name: "in11" promoted: true }', "no input 'in11'", "did you mean in1"),
            ("operand { number: 0 memory: L1 }", "%x cannot stay in L1: arguments", "DRAM"),
            ("operand { number: 2 memory: DRAM }", "has no operand 2", "0 to 1"),
            ("dst_bits: 8", "dst_bits is 8", "16 or 32"),
            ("buffer_dept: 1", "pins:3: .*buffer_dept", "did you mean buffer_depth"),
            ('block { loop: "i0" }', "missing required fields.*steps", "--stage=plan"),
        ]:
            with self.subTest(fields):
                self.assert_refused(self.pin(fields), cause, remedy)

    def test_refuses_two_memories_for_one_tensor(self):
        first, second = (launch["name"] for launch in self.launches())
        flag = self.pin_file(
            f'format_version: 1 kernel {{ name: "{first}" result {{ number: 0 memory: L1 }} }}'
            f' kernel {{ name: "{second}" operand {{ number: 0 memory: DRAM }} }}'
        )
        self.assert_refused(flag, "already pinned, with memory: L1$", "one distribution")

    def test_refuses_a_multicast_that_would_reach_other_members(self):
        pin = self.pin("grid_x: 1 members_y: 2 groups: 2 multicast_across_groups: true")
        self.assert_refused(pin, "one core thick", "the nearest that works is")

    def test_refuses_a_tensor_too_large_for_l1(self):
        in_l1 = "result { number: 0 memory: L1 }"
        self.module = chain(8192)
        self.assert_refused(self.pin(in_l1), r"it takes \d{7} bytes of each core's \d+", "DRAM")

    def test_refuses_a_tensor_that_leaves_its_kernel_no_room(self):
        self.module = chain(1984)
        flags = [self.pin("result { number: 0 memory: L1 }"), "--xla_tensix_l1_bytes=237568"]
        message = self.call(HLO_OPT, "--stage=plan", *flags, status=2)
        self.assertRegex(message, r"pins:3: .* needs \d+ where \d+ are left\n.*memory: DRAM")

    def test_refuses_bad_pin_files(self):
        name = self.launches()[0]["name"]
        kernel = f'kernel {{ name: "{name}" }}\n'
        for text, cause, remedy in [
            (kernel, "no format_version", "format_version: 1"),
            ("format_version: 2 novelty: 1", "format_version is 2", "this release"),
            (f"format_version: 1\n{kernel}{kernel}", "pins:3: .* pinned twice", "merge"),
            (f'format_version: 1 kernel {{ name: "{name}x" }}', "no kernel", f"mean {name}\\?"),
        ]:
            self.assert_refused(self.pin_file(text), cause, remedy)
        self.assert_refused("--xla_tensix_pin_file=absent", "absent")

    def test_refuses_a_model_too_large_for_dram(self):
        self.module = "e { big = f32[50000,40000] parameter(0)\n y = f32[50000,40000] tanh(big) }"
        message = self.call(HLO_RUN, "--timing_only", status=2)
        self.assertRegex(message, r"needs 14\.\d+ GiB of DRAM.*has 12\.00 GiB")
        self.assertRegex(message, r"%big f32\[50000,40000\], 7\.\d+ GiB[^$]*remedy: .*blackhole")
        self.call(HLO_OPT, "--stage=plan", "--xla_tensix_device=blackhole")

    def test_refuses_bad_machines(self):
        self.assert_refused("--xla_tensix_grid=0x8", "xla_tensix_grid.*0x8")
        self.assert_refused("--xla_tensix_grid=9x8", "xla_tensix_grid: 9x8", "8x8")
        self.assert_refused("--xla_tensix_l1_bytes=100000", r"l1_bytes: .*minimum of \d+")
        self.assert_refused(
            self.device("cores { harvested_rows: [1, 2, 3] grid_y: 8 }"), "chip:3: cores.grid_y"
        )

    def test_runs_on_other_chips(self):
        self.module = chain(448)
        harvested = self.device("cores { harvested_rows: [2, 7, 8, 9] harvested_columns: [3] }")
        self.assertRegex(self.report(harvested)["device"], " 7x6$")
        blackhole = self.report("--xla_tensix_device=blackhole")
        self.assertEqual(blackhole["device"], "blackhole 11x10")


if __name__ == "__main__":
    unittest.main()
