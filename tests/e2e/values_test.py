#!/usr/bin/env python3
"""Every kind of program runs wholly on the device, and gives the interpreter's results."""

import unittest

from harness import DeviceTest, modules

OPERATIONS = modules("e2e/operations/*.hlo", "e2e/regressions/*.hlo", "golden/device/*.hlo")
MODELS = modules("e2e/models/*.hlo")


class ValuesTest(DeviceTest):
    def assert_all_match(self, cases, *flags):
        self.for_each(cases, lambda module: self.matching(module, *flags))

    def test_by_default(self):
        self.assert_all_match(OPERATIONS | MODELS)

    def test_with_transposes_kept(self):
        cases = {name: text for name, text in (OPERATIONS | MODELS).items() if "transpose(" in text}
        self.assert_all_match(cases, "--xla_gpu_transpose_to_bitcast=false")

    def test_with_every_fusion_split(self):
        self.assert_all_match(OPERATIONS | MODELS, "--xla_tensix_split_fusions=.*")

    def test_streamed_through_two_small_cores(self):
        self.assert_all_match(OPERATIONS, "--xla_tensix_grid=2x1", "--xla_tensix_l1_bytes=262144")

    def test_what_a_concatenation_discards_is_no_hazard(self):
        self.assertEqual(self.matching(OPERATIONS["products_side_by_side"]).report["hazards"], [])

    def test_on_blackhole(self):
        self.assert_all_match(OPERATIONS, "--xla_tensix_device=blackhole")


if __name__ == "__main__":
    unittest.main()
