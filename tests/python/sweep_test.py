#!/usr/bin/env python3
"""Sweeps, from Python and from the command line."""

import contextlib
import csv
import io
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import tilewright
from tilewright import _sweep_command


def layer(batch, width=1024):
    return f"""HloModule layer
ENTRY main {{
  x = bf16[{batch},{width}] parameter(0)
  w = bf16[{width},{width}] parameter(1)
  ROOT y = bf16[{batch},{width}] dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
}}"""


class SweepTest(unittest.TestCase):
    def command(self, *words):
        out, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            return _sweep_command.main([*map(str, words)]), out.getvalue(), errors.getvalue()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.module = self.folder / "layer.hlo"
        self.module.write_text(layer(2048))

    def test_each_row_is_the_run_with_its_options(self):
        rows = tilewright.sweep(layer(2048), devices=["wormhole", "blackhole"],
                                grids=["2x2", "8x8"], chips=[1, 2])
        self.assertEqual(len({(row.device, row.grid, row.chips) for row in rows}), 8)
        for row in rows:
            alone = tilewright.compile(layer(2048), compiler_options={
                "xla_tensix_device": row.device, "xla_tensix_grid": row.grid,
                "xla_tensix_chips": row.chips}).estimate()
            self.assertEqual(row.device_seconds, alone.device_seconds)

    def test_batches_give_throughput(self):
        one, many = tilewright.sweep(layer, batches=[1, 32])
        self.assertEqual(many.items_per_second, 32 / many.device_seconds)
        self.assertGreater(many.items_per_second, 16 * one.items_per_second)

    def test_a_row_that_cannot_run_says_why(self):
        small, large = tilewright.sweep(layer(32, 98304), chips=[1, 2])
        self.assertIn("GiB of DRAM", small.note)
        self.assertIsNone(small.device_seconds)
        self.assertGreater(large.device_seconds, 0)

    def test_a_fault_of_every_row_is_an_error(self):
        with self.assertRaisesRegex(tilewright.Error, "remedy"):
            tilewright.sweep("HloModule m ENTRY", grids=["1x1", "2x2"])
        with self.assertRaisesRegex(tilewright.Error, "pass both"):
            tilewright.sweep(layer(1), batches=[1])

    def test_the_command_writes_a_table_a_csv_file_and_a_plot(self):
        table, plot = self.folder / "a.csv", self.folder / "a.svg"
        status, out, _ = self.command(self.module, "--devices=wormhole, =1+<b>", "--csv", table,
                                      "--plot", plot, "--xla_tensix_math_fidelity=lofi")
        self.assertEqual(status, 0)
        self.assertEqual(len(out.splitlines()), 3)
        good, bad = csv.DictReader(table.read_text().splitlines())
        wanted = tilewright.compile(self.module, compiler_options="--xla_tensix_math_fidelity=lofi")
        self.assertEqual(float(good["device_seconds"]), wanted.estimate().device_seconds)
        self.assertEqual((bad["device"], bad["device_seconds"]), ("'=1+<b>", ""))
        self.assertIn("=1+<b>", [element.text for element in ElementTree.parse(plot).iter()])

    def test_the_command_never_replaces_the_module(self):
        status, _, errors = self.command(self.module, "--csv", self.module)
        self.assertEqual(status, 2)
        self.assertIn("would replace the module", errors)
        self.assertEqual(self.module.read_text(), layer(2048))


if __name__ == "__main__":
    unittest.main()
